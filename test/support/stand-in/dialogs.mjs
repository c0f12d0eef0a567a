// The stand-in claude's dialogs, each a list of steps. `isPlain` options have no numbers.
export const EXIT = 'No, exit';

/** Start-up dialogs by the name in StandInOptions, and the others by the registry's `waitingFor`. */
export const DIALOGS = {
  trust: [{ question: 'Trust this folder?', options: [EXIT, 'Yes, I trust this folder'], isPlain: true }],
  bypass: [
    {
      question: 'WARNING: Claude Code running in Bypass Permissions mode',
      options: [EXIT, 'Yes, I accept'],
      isPlain: true,
    },
  ],
  theme: [
    { question: 'Choose the text style that looks best with your terminal', options: ['Dark mode', 'Light mode'] },
  ],
  apiKey: [{ question: 'Detected a custom API key in your environment', options: ['Yes', 'No'], isPlain: true }],
  'permission prompt': [{ question: 'Bash command\ntouch made.txt\nDo you want to proceed?', options: ['Yes', 'No'] }],
  'input needed': [{ question: 'Which one?', options: ['A', 'B'], textField: 'Type something else' }],
  'dialog open': [
    {
      question: 'Make auto mode your default permission mode?',
      options: ['Yes', 'No, keep manual mode'],
      isPlain: true,
    },
  ],
};
