import { readEnvFile } from '../config/channel.ts';
import { attempt } from '../system/files.ts';
import type { Properties } from './manager.ts';

export type Variables = Record<string, string | undefined>;

const ESCAPES: Variables = { n: '\n', t: '\t' };

/** A unit's Environment=, then its EnvironmentFile=. systemctl quotes an assignment with special characters. */
export function unitVariables({ Environment = '', EnvironmentFiles = '' }: Properties): Variables {
  const assignments = (Environment.match(/"(?:\\.|[^"\\])*"|\S+/g) ?? []).map((word) =>
    word.startsWith('"') ? word.slice(1, -1).replace(/\\(.)/g, (_, letter) => ESCAPES[letter] ?? letter) : word,
  );
  const files = [...EnvironmentFiles.matchAll(/^(.+) \(ignore_errors=\w+\)$/gm)];
  return Object.assign(
    Object.fromEntries(assignments.map((assignment) => assignment.split(/=(.*)/s))),
    ...files.map(([, file = '']) => attempt(() => readEnvFile(file))),
  );
}
