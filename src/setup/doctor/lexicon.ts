import { commandLine } from '../../system/command-line.ts';
import { shellQuote } from '../../system/quote.ts';
import { plural } from '../../system/words.ts';
import { NOBODY_TO_TELL } from '../../watchdog/act/notify/lexicon.ts';
import type { CheckText } from './check.ts';

const quoted = (words: string[]): string => words.map(shellQuote).join(' ');

/** Phrases for the one line that sums up what is in order. */
export const inOrder = {
  lastTick: (age: string): string => `last tick ${age} ago`,
  units: (scope: string): string => `${scope} units`,
  noSystemd: 'no systemd to check',
  guard: 'guard',
  sessions: (names: string, state: string): string => `${names} ${state}`,
  tokens: (count: number): string => `${plural(count, 'token')} accepted`,
  alerts: (chatId: string): string => `alerts go to chat ${chatId}`,
  programs: 'programs',
  modes: 'file modes',
  hooks: 'progress hooks',
};

export const ticks = {
  cannotRun: (cause: string, file: string): CheckText => ({
    text: `No tick can run: ${cause}`,
    fix: `correct that; the settings are in ${file}`,
  }),
  never: (fix: string): CheckText => ({ text: 'No tick has run yet, so nothing is being watched.', fix }),
  overdue: (age: string, fix: string): CheckText => ({ text: `The last tick is overdue: it ran ${age} ago.`, fix }),
  undelivered: (count: number): CheckText => ({
    text: `${plural(count, 'notice')} could not be delivered. The test alert says why.`,
    fix: commandLine('test-alert'),
  }),
  trouble: (source: string, cause: string): CheckText => ({
    text: `The tick has trouble with ${source}: ${cause}`,
    fix: 'remove that cause; the next tick tries again',
  }),
};

export const sessions = {
  host: 'The host',
  inState: (names: string, state: string, detail: string): string => `${names}: ${state}. ${detail}`,
  runAsOwner: 'run the watchdog as the user who runs the session, with access to what is named here',
  noneFix: (file: string): string => `set claude_config_dir, or dir under [sessions.NAME], in ${file}`,
};

export const starts = {
  effects: { fails: 'would fail', differs: 'is not tried unasked', asks: 'would wait at a dialog' },
  problem: (names: string, effect: string, reason: string, fix: string): CheckText => ({
    text: `A restart of ${names} ${effect}, because ${reason}.`,
    fix,
  }),
  outdated: (script: string, shipped: string): CheckText => ({
    text: `The start script ${script} is that of an earlier release.`,
    fix: `cp ${quoted([shipped, script])}`,
  }),
  unreadable: (script: string): CheckText => ({
    text: `The start script ${script} cannot be read.`,
    fix: `chmod u+r ${shellQuote(script)}`,
  }),
  crlf: (script: string): CheckText => ({
    text: `The start script ${script} has CRLF line ends, on which bash fails.`,
    fix: `sed -i 's/\\r$//' ${shellQuote(script)}`,
  }),
};

export const host = {
  withoutProgram: {
    ss: 'a poller that hangs cannot be seen',
    ps: 'a claude that has no poller cannot be found',
    tmux: 'no pane can be read and no plugin reconnected',
    curl: 'the guard cannot say that the watchdog is down',
  },
  programMissing: (program: string, loss: string, debian: string): CheckText => ({
    text: `${program} is not installed, so ${loss}.`,
    fix: `sudo apt install ${debian}`,
  }),
  openToOthers: (can: 'open' | 'change', files: string[], change: string): CheckText => ({
    text: `Other users can ${can} ${files.join(', ')}.`,
    fix: `chmod ${change} ${quoted(files)}`,
  }),
};

export const channels = {
  slips: { crlf: 'CRLF line ends', bom: 'a byte order mark', export: '"export"', quotes: 'quotes' },
  otherSlip: 'spaces or a comment on its line',
  misread: (files: string[], slips: string[], sedScript: string): CheckText => ({
    text: `The plugin misreads the token in ${files.join(', ')}, because of ${slips.join(' and ')}.`,
    fix: `sed -i -E ${quoted([sedScript, ...files])}`,
  }),
  setTwice: (files: string[]): CheckText => ({
    text: `The token is set twice in ${files.join(', ')}: the plugin takes the first, and the watchdog the last.`,
    fix: 'delete one of those lines',
  }),
  theft: (file: string, plugin: string, name: string, scripts: string[]): CheckText => ({
    text: `${file} enables ${plugin} for every claude, so any other one, even "claude mcp list", steals the poller of ${name}.`,
    fix: `add --settings ${shellQuote(JSON.stringify({ enabledPlugins: { [plugin]: true } }))} to the claude command ${scripts.map((script) => `in ${script} and `).join('')}wherever you start a session, and start each again; only then set ${plugin} to false in ${file}`,
  }),
};

export const telegram = {
  alertBot: (id: string): string => `alert bot ${id}`,
  botTokenIn: (file: string): string => `bot_token in ${file}`,
  missing: (names: string, places: string): CheckText => ({
    text: `No token can be read for ${names}.`,
    fix: `put TELEGRAM_BOT_TOKEN=<the token from BotFather> in ${places}`,
  }),
  rejected: (names: string, places: string): CheckText => ({
    text: `Telegram rejects the token of ${names}.`,
    fix: `get the present one from BotFather with /token, and put it in ${places}`,
  }),
  launcherOf: (name: string): string => `whatever exports it for ${name}`,
  unchecked: (names: string, cause: string, file: string): CheckText => ({
    text: `The token of ${names} could not be checked: ${cause}`,
    fix: `check the network, and proxy and telegram_api in ${file}`,
  }),
  shared: (names: string): CheckText => ({
    text: `${names} have the same token, so they take each other's messages when they run together.`,
    fix: 'give each a bot of its own from BotFather, or set ignore = true under [sessions.NAME] for a copy',
  }),
  unknownChat: (names: string, chatId: string, cause: string, file: string): CheckText => ({
    text: `Alerts for ${names} cannot reach chat ${chatId}. ${cause}`,
    fix: `send /start to the bot from that chat, or correct chat_id in ${file}`,
  }),
  noOwner: (names: string, file: string): CheckText => ({
    text: `For ${names} there is ${NOBODY_TO_TELL}.`,
    fix: `set chat_id to your Telegram user id in ${file}`,
  }),
  untrusted: (hostName: string): CheckText => ({
    text: `curl does not trust the certificate of ${hostName}, so the guard could not say that the watchdog is down.`,
    fix: 'sudo apt install ca-certificates; for a CA of your own, install again with NODE_EXTRA_CA_CERTS set',
  }),
};

export const units = {
  notInstalled: (unit: string): string => `${unit} is not installed.`,
  notLoaded: (names: string): string => `systemd has not loaded ${names}.`,
  filesGone: (files: string[]): string => `The units run ${files.join(' and ')}, which is gone.`,
  notEnabled: (unit: string): string => `${unit} is not enabled.`,
  notRunning: (unit: string): string => `${unit} is not running.`,
  failed: (unit: string, result?: string): CheckText => ({
    text: `The last run of ${unit} failed (${result}).`,
    fix: 'remove the cause that this shows: journalctl -t mcp-watchdog -n 20',
  }),
  noGuard: (unit: string): string => `${unit} calls no guard when it fails.`,
  notWatching: (unit: string, files: string[]): string =>
    `${unit} does not watch ${files.join(', ')}, so a dead poller is noticed later.`,
  otherConfig: (theirs: string, ours: string, install: string): CheckText => ({
    text: `The timer reads ${theirs}, but this command reads ${ours}.`,
    fix: `export WATCHDOG_CONFIG=${shellQuote(theirs)}, or ${install}`,
  }),
  otherVersion: (installed: string, own: string): string => `The timer runs version ${installed}, and this is ${own}.`,
  noCredentials: (file: string): string =>
    `The guard has no ${file}, so it could not say that the watchdog is down. A good tick with an owner to tell writes it.`,
  noLinger: (user: string): string =>
    `${user} does not linger: their timers and restarted sessions end when they log out.`,
  noUserManager: (user: string): string => `The systemd of ${user} is not running.`,
  inBothScopes: (user: string, unit: string): string => `Both the system and ${user} run an ${unit}.`,
};
