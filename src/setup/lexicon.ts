import { commandLine, installCommandLine } from '../system/command-line.ts';

export const DRY_RUN = '\nDry run: nothing was changed.';

export const refusals = {
  needsRoot: (why: string, command: string): string => `${why} Run: ${command}`,
  systemOption: '--system needs root.',
  installedAsSystem: 'The watchdog is installed as system units.',
  otherUser: (name: string): string => `Only root can act for ${name}.`,
  noSuchUser: (name: string): string => `There is no user "${name}".`,
  ownSystemTimer: (timer: string, replace: string, disable: string): string =>
    `The system already has an ${timer}, and two would alert and restart twice. Nothing was installed.\nTo replace it: ${replace}\nOr first: ${disable}`,
  takenTimer: (timer: string, user: string): string =>
    `The system's ${timer} watches the sessions of ${user}. Install without --system.`,
  nodeNotRunnable: (user: string, node: string): string =>
    `${user} cannot run ${node}. Run install with a Node that they can.`,
  noSystemd: (): string => `systemd is not running here. To watch without it: ${commandLine('watch')}`,
  noUserManager: (user: string, fix: string): string =>
    `The systemd of ${user} is not running, so nothing was installed. To fix: ${fix}`,
  noLinger: (user: string, fix: string): string => `The watchdog runs, but only until ${user} logs out. To fix: ${fix}`,
  botNameTaken: (file: string): string => `The bot needs [sessions.bot] in ${file}. Give that session another name.`,
  inlineTable: (path: string[], file: string): string =>
    `Cannot add ${path.join('.')} to ${file}. Write [${path.slice(0, -1).join('.')}] as a table of its own, not within { }.`,
  controlCharacter: (text: string): string =>
    `${JSON.stringify(text)} has a control character, which a unit file cannot hold.`,
};

export const startFailures = {
  tick: 'The tick failed under systemd.',
  bot: 'The bot did not start.',
  seeJournal: 'To see more: journalctl -t mcp-watchdog',
  noState: (dir: string, command: string): string =>
    `The tick ran, but left no state in ${dir}. To see why: ${command}`,
};

export const notes = {
  secretsSaved: (keys: string[], file: string): string =>
    `Saved ${keys.join(', ')} in ${file}, to keep secrets out of sudo's log.`,
  carriedOver: (names: string[]): string => `Carried over from your own unit: ${names.join(', ')}.`,
  outranked: (names: string[]): string =>
    `Your own unit also set ${names.join(', ')}, but this command or config.toml has a value of its own, which is used.`,
  notCarriedOver: (names: string[], script: string): string =>
    `Your own unit also set ${names.join(', ')}, which the watchdog does not use. Export in ${script} whatever claude needs of that.`,
  unusableProxy: (forms: string, file: string): string =>
    `The proxy in your environment is not saved, because it is not ${forms}. If Telegram cannot be reached without one, set proxy in ${file}`,
  otherConfig: (file: string): string =>
    `Note: the timer will not read ${file}, which a shell without the same variables does.`,
  sessionAdded: (name: string, dir: string): string => `A claude is running on ${dir}. It is watched as ${name}.`,
  addedWithoutRepairs: (script: string): string =>
    `It has action = "notify" in config.toml, since ${script} may not know how to start it.`,
  notOnPath:
    'Your shell will not find mcp-watchdog yet. Run this, and add it to your profile: export PATH="$HOME/.local/bin:$PATH"',
  withoutBot: (): string =>
    `With the command bot you could answer dialogs, log in and restart from Telegram: ${installCommandLine('--bot')}`,
  notInstalled: (what: string, user: string): string => `No ${what} that install added for ${user} was found.`,
  settingsLeft: (why: string): string => `The configuration and the state folder are left alone: ${why}`,
  botTableLeft: (problem: string): string => `Remove [sessions.bot] yourself, since the file has a mistake. ${problem}`,
  kept: (paths: string[]): string => `Kept: ${paths.join(', ')}`,
};

export const summary = {
  noSessionsYet: 'A session is watched from the minute that it appears.',
  heading: (user: string): string => `Sessions of ${user}:`,
  notRunning: 'not running (CLAUDE_DEAD)',
  alertsGoTo: (route: string): string => `alerts go to ${route}`,
  howToIgnore: (name: string, file: string): string =>
    `To leave out one that you no longer use, put "ignore = true" under [sessions.${name}] in ${file}`,
  nextSteps: (program: string): string =>
    `To see an alert arrive: ${program} test-alert\nTo see what is wrong or at risk, and how to fix it: ${program} doctor`,
};

export const hooks = {
  refused: (file: string, why: string): string => `${file} ${why}, so it was left as it is.`,
  unreadable: (cause: string): string => `cannot be read (${cause})`,
  notJson: (line?: number): string =>
    `is not valid JSON${line ? ` on line ${line}` : ''} (comments and trailing commas are not allowed)`,
  unexpected: (path: string): string => `has an unexpected value at ${path || 'the top level'}`,
  unwritable: (file: string, cause: string): string => `Cannot write ${file}: ${cause}`,
  present: (file: string): string => `The progress card's hooks are already in ${file}`,
  wouldAdd: (file: string, command: string): string => `Would add the progress card's hooks to ${file}: ${command}`,
  added: (file: string, backup?: string): string =>
    `Added the progress card's hooks to ${file}${backup ? ` (backup: ${backup})` : ''}`,
  removed: (file: string, isDry: boolean): string =>
    `${isDry ? 'Would remove' : 'Removed'} the progress card's hooks from ${file}`,
  missing: (file: string, events: string[]): string => `${file} has no progress hook for ${events.join(', ')}.`,
  notAsync: (file: string): string => `A progress hook in ${file} is not async.`,
  programGone: (program: string): string => `The progress hooks run ${program}, which is gone.`,
  disabled: 'All hooks are turned off.',
  enable: (file: string): string => `Remove disableAllHooks from ${file}`,
  correct: (file: string): string => `Correct ${file}`,
  handWritten: (programs: string[]): string =>
    `Hooks of your own seem to write to Telegram too: ${programs.join(', ')}. If they show progress, each message gets two cards.`,
  removeHandWritten: (files: string[]): string =>
    `remove them from ${files.join(' and ')}, or keep yours and run: ${commandLine('uninstall', '--hooks')}`,
};
