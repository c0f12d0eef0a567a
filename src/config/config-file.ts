import { parse, TomlError } from 'smol-toml';
import type * as z from 'zod/mini';
import { describeError, UserError } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import { failure, type Result } from '../system/result.ts';
import { findNearest } from './nearest.ts';
import { ALL_KEYS, ConfigFile } from './schema.ts';
import { splitStatements } from './toml-statements.ts';
import { parseSettings } from './values.ts';

export type ConfigValues = z.infer<typeof ConfigFile>;

interface ConfigReading {
  /** What is valid in the file. Absent when it is not safe to go on without the rest. */
  values?: ConfigValues;
  /** Each mistake, with the file and line. */
  problem?: string;
}

/** With the default in place of one of these, data would go to the wrong place or the wrong script would run. */
const ESSENTIAL_KEYS = [
  'version',
  'state_dir',
  'claude_config_dir',
  'dir',
  'start_script',
  'chat_id',
  'telegram_api',
  'proxy',
];
/** A file with more mistakes than this is in another format, and none of it is trusted. */
const MOST_MISTAKES = 5;

/** Keys ignore letter case; session names keep theirs. */
function lowerKeys(table: unknown, holdsNames = false): unknown {
  if (typeof table !== 'object' || table === null || Array.isArray(table) || table instanceof Date) return table;
  const lowered = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(table)) {
    const key = holdsNames ? typed : typed.toLowerCase();
    if (lowered.has(key)) throw new UserError(`"${key}" is there twice, in different letter case; keep one spelling.`);
    lowered.set(key, lowerKeys(value, !holdsNames && key === 'sessions'));
  }
  return Object.fromEntries(lowered);
}

export function parseConfig(toml: string): Result<{ values: ConfigValues }> {
  try {
    const values = parseSettings(ConfigFile, lowerKeys(parse(toml)), (key) => key, ALL_KEYS);
    const [badName] =
      Object.entries(values.sessions ?? {}).find(([name, { dir }]) => dir && !/^\w[\w.-]*$/.test(name)) ?? [];
    if (badName !== undefined)
      return failure(`"${badName}" cannot name a session: use letters, digits, "_", "." and "-".`);
    return { ok: true, values };
  } catch (error) {
    if (!(error instanceof TomlError)) return failure(describeError(error));
    // The rest of the parser's message quotes the file, which may hold a token.
    return failure(`${error.message.split('\n')[0]}. A setting looks like: action = "heal"`);
  }
}

/** Whether a statement was meant to set an essential key, however that is spelled. */
function isEssential(statement: string): boolean {
  const key = /^\W*(?:export\s+)?(?:[\w"'-]+\.)*(?:watchdog_)?([\w-]*)/i.exec(statement)?.[1] ?? '';
  return ESSENTIAL_KEYS.includes(findNearest(key, ALL_KEYS) ?? '');
}

/** Adds one statement at a time and leaves out each that is refused, which also gives every mistake its line. */
function readValidLines(path: string, toml: string): ConfigReading {
  const mistakes: string[] = [];
  let values: ConfigValues = {};
  let kept = '';
  let isSafe = true;
  let isInBadTable = false;
  for (const { text, line, isHeader } of splitStatements(toml)) {
    if (/^[ \t]*(#[\P{Cc}\t]*)?\r?\n?$/u.test(text)) continue;
    // The keys under a refused header would otherwise join the table above it.
    const result: ReturnType<typeof parseConfig> | undefined =
      isInBadTable && !isHeader ? undefined : parseConfig(kept + text);
    if (isHeader) isInBadTable = !result?.ok;
    if (result?.ok) {
      kept += text;
      values = result.values;
      continue;
    }
    if (result) mistakes.push(`${path}, line ${line}: ${result.reason}`);
    isSafe &&= !text.split(/\r(?!\n)/).some(isEssential) && mistakes.length <= MOST_MISTAKES;
    if (mistakes.length > MOST_MISTAKES) break;
  }
  return { values: isSafe ? values : undefined, problem: mistakes.slice(0, MOST_MISTAKES).join('\n') };
}

/** A missing file is valid and empty. */
export function readConfigFile(path: string): ConfigReading {
  let toml: string;
  try {
    toml = readText(path) ?? '';
  } catch (error) {
    return { problem: `Cannot read ${path}: ${describeError(error)}` };
  }
  if (toml.includes('\0')) return { problem: `${path} is not UTF-8 text. Save it as UTF-8.` };
  const whole = parseConfig(toml);
  return whole.ok ? { values: whole.values } : readValidLines(path, toml);
}
