export const REPAIR_PROBLEMS = {
  noPane: 'claude does not run in a tmux pane',
  notForeground: 'claude is not in the foreground of its pane',
  keysDiverted: 'its pane is in copy mode, or shares its keys with other panes',
  dialog: 'a dialog is open',
  typing: 'someone has typed in its terminal in the last minute',
  noInputLine: 'its input line is not on the screen',
  draft: 'there is a draft on its input line',
  garbled: 'the command did not appear on its input line as typed',
  noPoller: 'no new poller came up and polled',
  skipped: 'Claude Code skipped the channel when it reconnected',
};
