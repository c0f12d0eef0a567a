import { basename } from 'node:path';

import type { Process } from '../../system/process.ts';

export interface ClaudeProcess extends Process {
  args: string[];
}

const INTERPRETER = /^(node|nodejs|bun|sh|bash|dash|python)[\d.]*(\.exe)?$/;
const CLAUDE = /(^|\/)claude(\.(exe|[cm]?js))?$|\/claude-code\/cli[\w-]*\.c?js$|\/claude\/versions\/[^/]+$/;
const CHANNEL_FLAGS = ['--channels', '--dangerously-load-development-channels'];

/** A restart names its own conversation and stays in the folder that the session had reached. */
const NOT_REPEATED = /^(-[crw]|--(continue|resume|session-id|fork-session|from-pr|teleport|worktree|tmux))(=|$)/;
const TAKES_NO_VALUE =
  /^(-c|--((allow-)?dangerously-skip-permissions|allow-account-switch|continue|fork-session|verbose|bare|brief|(no-)?chrome|ide|tmux|restricted|safe-mode|strict-mcp-config|disable-slash-commands|ax-screen-reader|exclude-dynamic-system-prompt-sections))$/;
const TAKES_MANY =
  /^--(channels|dangerously-load-development-channels|add-dir|(dis)?allowed(T|-t)ools|betas|file|mcp-config|tools)$/;

/** The arguments of a claude, or undefined for any other program, such as a shell or tmux that was told to run one. */
export function claudeArguments(argv: string[], comm: string): string[] | undefined {
  // A program that sets its own title leaves one string, then padding.
  const isTitle = /^claude /.test(argv[0] ?? '') && argv.slice(1).every((arg) => arg === '');
  const [program = '', ...rest] = isTitle ? (argv[0] ?? '').trim().split(/ +/) : argv;
  if (CLAUDE.test(program)) return rest;
  const script = rest.findIndex((arg) => !arg.startsWith('--'));
  if (INTERPRETER.test(basename(program)) && CLAUDE.test(rest[script] ?? '')) return rest.slice(script + 1);
  return comm === 'claude' ? rest : undefined;
}

/** The file that names claude on its command line, where that is a full path. */
export function claudePath(argv: string[]): string | undefined {
  return argv.slice(0, 3).find((arg) => arg.startsWith('/') && CLAUDE.test(arg));
}

/** Older CLIs overwrite their command line with a title, which leaves empty arguments. */
export const hidesFlags = ({ args }: ClaudeProcess): boolean => args.length > 0 && args.every((arg) => arg === '');

/** Such as `claude -p`, `claude mcp list` or a background worker. These start the plugin, but are no session. */
export function isJob({ args }: ClaudeProcess): boolean {
  const hasJobFlag = groupFlags(args).some(([flag]) => /^(-p|--print|--inherit-permission-mode)$/.test(flag ?? ''));
  return hasJobFlag || /^(mcp|plugin|doctor|agents|daemon|bg-[\w-]+)$/.test(args[0] ?? '');
}

/** Started to listen to Telegram. */
export const isListener = (claude: ClaudeProcess): boolean =>
  telegramChannel(claude.args) !== undefined && !isJob(claude);

/** Each flag with its values. A first prompt, which follows them, is left out. */
export function groupFlags(args: string[]): string[][] {
  const groups: string[][] = [];
  let room = 0;
  for (const arg of args) {
    if (arg === '--') break;
    const mustBeValue = room === 1 && /prompt$/.test(groups.at(-1)?.[0] ?? '');
    if (/^--?[a-z]/i.test(arg) && !mustBeValue) {
      groups.push([arg]);
      room = arg.includes('=') || TAKES_NO_VALUE.test(arg) ? 0 : TAKES_MANY.test(arg) ? Infinity : 1;
    } else if (room-- > 0) {
      groups.at(-1)?.push(arg);
    }
  }
  return groups;
}

export const isContinueFlag = (arg: string): boolean => arg === '-c' || arg === '--continue';

export function flagsToRepeat(args: string[]): string[] {
  return groupFlags(args)
    .filter(([flag = '']) => !NOT_REPEATED.test(flag))
    .flat();
}

export function resumedConversation(args: string[]): string | undefined {
  const [flag = '', value] = groupFlags(args).find(([each = '']) => /^(-r|--resume)(=|$)/.test(each)) ?? [];
  return value ?? flag.split('=')[1];
}

/** Such as `plugin:telegram@claude-plugins-official`. */
export function telegramChannel(args: string[]): string | undefined {
  return groupFlags(args)
    .map(([flag = '', ...values]) => [...flag.split('='), ...values])
    .filter(([flag = '']) => CHANNEL_FLAGS.includes(flag))
    .flatMap(([, ...values]) => values.flatMap((value) => value.split(/[, ]/)))
    .find((channel) => /telegram/i.test(channel));
}

/** The name that `/mcp` knows the channel's server by. */
export function serverName(args: string[]): string {
  const [, kind, name = 'telegram'] = /^(plugin|server):([\w.-]+)/.exec(telegramChannel(args) ?? '') ?? [];
  return kind === 'server' ? name : `plugin:${name}:telegram`;
}
