import { existsSync, mkdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { installCommandLine } from '../system/command-line.ts';
import { describeError, UserError } from '../system/errors.ts';
import { attempt, unlessMissing, writeAtomically } from '../system/files.ts';
import { shellQuote } from '../system/quote.ts';
import { hooks as say } from './lexicon.ts';

const EVENTS = [
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'PermissionRequest',
  'Notification',
  'SubagentStart',
  'SubagentStop',
  'Stop',
  'StopFailure',
  'SessionEnd',
];
const MARK = '# mcp-watchdog progress card';

const HookHandler = z.looseObject({ command: z.optional(z.unknown()) });
const Group = z.looseObject({ hooks: z.optional(z.array(HookHandler)) });
const ClaudeSettings = z.looseObject({ hooks: z.optional(z.record(z.string(), z.array(Group))) });
type HookHandler = z.infer<typeof HookHandler>;
type ClaudeSettings = z.infer<typeof ClaudeSettings>;

export interface HookCheck {
  installed: boolean;
  problems: { problem: string; fix: string }[];
}

/** Prints nothing and exits 0, even when Node or the package is gone. `cat` then reads the event that claude writes. */
function commandFor(argv: string[]): string {
  return `{ ${argv.map(shellQuote).join(' ')} hook || cat; } >/dev/null 2>&1; exit 0 ${MARK}`;
}

function pathsIn(command: string): string[] {
  const words = command.slice(0, command.lastIndexOf(' hook ')).match(/(?:'[^']*'|\\'|[^\s'])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(')/g, '$1$2')).filter((word) => word.startsWith('/'));
}

const isOurs = ({ command }: HookHandler): boolean => typeof command === 'string' && command.endsWith(MARK);
const fileIn = (claudeDir: string): string => join(claudeDir, 'settings.json');
const backupOf = (path: string): string => `${path}.mcp-watchdog.bak`;

function ourHandlers(settings: ClaudeSettings, event: string): HookHandler[] {
  return (settings.hooks?.[event] ?? []).flatMap((group) => group.hooks ?? []).filter(isOurs);
}

function load(path: string): { text?: string; settings: ClaudeSettings } {
  const refuse = (why: string): never => {
    throw new UserError(say.refused(path, why));
  };
  let text: string | undefined;
  let settings: unknown;
  try {
    text = unlessMissing(() => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(path)));
    settings = JSON.parse(text?.trim() || '{}');
  } catch (error) {
    if (!(error instanceof SyntaxError)) refuse(say.unreadable(describeError(error)));
    // The parser's message may quote the file, which may hold credentials.
    const position = /position (\d+)/.exec(String(error))?.[1];
    refuse(say.notJson(position ? text?.slice(0, Number(position)).split('\n').length : undefined));
  }
  const issue = ClaudeSettings.safeParse(settings).error?.issues[0];
  if (issue) refuse(say.unexpected(issue.path.join('.')));
  // zod's parsed copy would reorder the keys.
  return { text, settings: settings as ClaudeSettings };
}

/** Drops our handlers, and each group or event that is empty without them. */
function withoutOurs(settings: ClaudeSettings): ClaudeSettings {
  const events = Object.entries(settings.hooks ?? {});
  const kept = events.flatMap(([event, groups]) => {
    const rest = groups.flatMap((group) => {
      if (!group.hooks?.some(isOurs)) return [group];
      return group.hooks.every(isOurs) ? [] : [{ ...group, hooks: group.hooks.filter((each) => !isOurs(each)) }];
    });
    return rest.length === 0 && groups.length > 0 ? [] : [[event, rest] as const];
  });
  if (kept.length > 0) return { ...settings, hooks: Object.fromEntries(kept) };
  const { hooks: _, ...others } = settings;
  return events.length > 0 ? others : settings;
}

function formatLike(original: string | undefined, settings: ClaudeSettings): string {
  const indent = /^[ \t]+(?=")/m.exec(original ?? '')?.[0] ?? '  ';
  const text = `${original?.startsWith('\uFEFF') ? '\uFEFF' : ''}${JSON.stringify(settings, null, indent)}\n`;
  return original?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}

/** Writes through a symbolic link, as dotfile managers make, and keeps the mode. */
function save(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const target =
      unlessMissing(() => realpathSync(path)) ?? resolve(dirname(path), attempt(() => readlinkSync(path)) ?? path);
    const mode = (unlessMissing(() => statSync(target).mode) ?? 0o600) & 0o777;
    writeAtomically(target, text, mode);
  } catch (error) {
    throw new UserError(say.unwritable(path, describeError(error)));
  }
}

/** `argv` starts this package: Node, then the entry file. Throws a UserError for a file that it cannot merge into. */
export function installHooks(claudeDir: string, argv: string[], { dryRun = false } = {}): string[] {
  const path = fileIn(claudeDir);
  const { text, settings } = load(path);
  const handler = { type: 'command', command: commandFor(argv), async: true };
  if (EVENTS.every((event) => isDeepStrictEqual(ourHandlers(settings, event), [handler]))) {
    return [say.present(path)];
  }
  if (dryRun) return [say.wouldAdd(path, handler.command)];

  const theirs = withoutOurs(settings);
  const hooks = { ...theirs.hooks };
  for (const event of EVENTS) hooks[event] = [...(hooks[event] ?? []), { hooks: [handler] }];
  if (text !== undefined) save(backupOf(path), text);
  save(path, formatLike(text, { ...settings, hooks }));
  return [say.added(path, text === undefined ? undefined : backupOf(path))];
}

export function uninstallHooks(claudeDir: string, { dryRun = false } = {}): string[] {
  const path = fileIn(claudeDir);
  // A file without our hooks is not parsed, so that an invalid one does not stop the uninstall.
  if (!hasOurMark(path)) return [];
  const { text, settings } = load(path);
  if (dryRun) return [say.removed(path, true)];

  const theirs = withoutOurs(settings);
  const backup = attempt(() => load(backupOf(path)));
  // When nothing else has changed since, the backup is restored byte for byte.
  const original = isDeepStrictEqual(backup?.settings, theirs) ? backup?.text : undefined;
  save(path, original ?? formatLike(text, theirs));
  return [say.removed(path, false)];
}

/** The hook commands in a settings file that are not ours. */
export function otherCommandsIn(path: string): string[] {
  const groups = Object.values(attempt(() => load(path))?.settings.hooks ?? {}).flat();
  const others = groups.flatMap((group) => group.hooks ?? []).filter((each) => !isOurs(each));
  return others.flatMap(({ command }) => (typeof command === 'string' ? command : []));
}

function hasOurMark(path: string): boolean {
  return attempt(() => readFileSync(path).includes(MARK)) ?? false;
}

export function checkHooks(claudeDir: string): HookCheck {
  const path = fileIn(claudeDir);
  if (!hasOurMark(path)) return { installed: false, problems: [] };
  const problems: HookCheck['problems'] = [];
  try {
    const { settings } = load(path);
    const report = (problem: string, fix = installCommandLine('--hooks')): number => problems.push({ problem, fix });
    const handlers = EVENTS.flatMap((event) => ourHandlers(settings, event));
    const missing = EVENTS.filter((event) => ourHandlers(settings, event).length === 0);
    if (missing.length > 0) report(say.missing(path, missing));
    if (handlers.some((each) => each.async !== true)) report(say.notAsync(path));
    for (const file of new Set(handlers.flatMap(({ command }) => pathsIn(String(command))))) {
      if (!existsSync(file)) report(say.programGone(file));
    }
    if (settings.disableAllHooks === true) report(say.disabled, say.enable(path));
  } catch (error) {
    problems.push({ problem: describeError(error), fix: say.correct(path) });
  }
  return { installed: true, problems };
}
