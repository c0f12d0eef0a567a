import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Read by every claude and poller that starts on a session's channel folder, whoever starts it. */
export interface StandInOptions {
  /** A patched plugin, which writes `last_sid` before each poll or only on a message. */
  lastSid?: 'poll' | 'message';
  /** The poller ignores SIGTERM, SIGHUP and the end of its stdin. */
  stubborn?: boolean;
  /** The poller takes `bot.pid` and opens no connection. */
  neverPolls?: boolean;
  /** The poller waits this long before it takes `bot.pid`. */
  pollerDelayMs?: number;
  /** Where the poller polls, in place of the world's Bot API. */
  apiUrl?: string;
  /** claude stays at this start-up dialog, with no registry file and no poller, until the option is removed. */
  dialog?: 'trust' | 'bypass' | 'theme' | 'apiKey';
  /** Dim text in the empty input box. */
  placeholder?: string;
  /** claude starts no plugin until told to reconnect. */
  noPlugin?: boolean;
  /** The MCP log says "Channel notifications skipped". */
  channelSkipped?: boolean;
  /** The MCP log has no "Channel notifications" line. */
  channelUnmentioned?: boolean;
  ignoresReconnect?: boolean;
  /** The poller writes no `bot.pid`, as some drop-in replacements do not. */
  noPidFile?: boolean;
  /** claude overwrites its command line, as older versions do. */
  hidesFlags?: boolean;
  /** claude lingers this long after its registry file and poller have gone, as during a SessionEnd hook. */
  exitDelayMs?: number;
}

export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Writes `<dir>/bin/claude`, which needs nothing from its environment but HOME. `sources` is the stand-in folder. */
export function installStandIns(dir: string, apiUrl: string, sources: string): void {
  const plugin = join(dir, 'plugins', 'telegram');
  mkdirSync(plugin, { recursive: true });
  mkdirSync(join(dir, 'bin'));
  symlinkSync(resolve('dist/mcp-watchdog.cjs'), join(dir, 'bin', 'mcp-watchdog'));
  // The kernel names a process after the file that was run, link or not.
  symlinkSync(process.execPath, join(dir, 'claude'));
  symlinkSync(process.execPath, join(dir, 'bun'));
  symlinkSync(join(sources, 'poller.mjs'), join(plugin, 'server.ts'));
  const wrapper = [
    'printf bun > /proc/$$/comm',
    `npm_package_name=claude-channel-telegram ${quote(join(dir, 'bun'))} server.ts`,
    'exit $?',
  ];
  writeFileSync(join(plugin, 'run'), `${wrapper.join('\n')}\n`);
  const launcher = [
    '#!/bin/bash',
    `export STAND_IN_DIR=${quote(dir)} STAND_IN_API=${quote(apiUrl)}`,
    `export NODE_OPTIONS=${quote(`--import=${pathToFileURL(join(sources, 'claude.mjs'))}`)}`,
    `printf -v argv '%s\\037' claude "$@"`,
    `exec -a "\${argv%?}" ${quote(join(dir, 'claude'))}`,
  ];
  writeFileSync(join(dir, 'bin', 'claude'), `${launcher.join('\n')}\n`, { mode: 0o755 });
}
