import * as z from 'zod/mini';
import { setting } from '../../config/values.ts';
import { startUp as say } from '../lexicon.ts';

export const SERVER_NAME = 'watchdog';
export const SEND_TOOL = 'send_to_telegram';

/** What each tool's bare name allows. Claude may read in its folder unasked; a bare rule would open the whole disk. */
const BARE_RULES: Record<string, string[]> = {
  WebSearch: ['WebSearch'],
  WebFetch: ['WebFetch'],
  Read: [],
  Glob: [],
  Grep: [],
  Edit: ['Edit(./**)'],
  Write: ['Edit(./**)'],
  NotebookEdit: ['Edit(./**)'],
  Bash: ['Bash'],
};
const NAMES = Object.keys(BARE_RULES);

// Claude ignores a tool name that it does not know, so a typo is refused here.
const Tool = setting(say.tools(NAMES), (text) => {
  const [, typed, rule = ''] = /^(\w+)(\(.+\))?$/.exec(text) ?? [];
  const name = NAMES.find((each) => each.toLowerCase() === typed?.toLowerCase());
  return name && name + rule;
});

export const ToolList: z.ZodMiniType<string[]> = z.pipe(
  z.transform((value: unknown): unknown[] =>
    Array.isArray(value) ? value : (String(value).match(/(?:\([^)]*\)|[^\s,])+/g) ?? []),
  ),
  z.array(Tool),
);

/** `--tools` says what exists, `--allowedTools` what may run, and dontAsk refuses the rest. */
export function toolArguments(tools: string[]): string[] {
  const names = new Set(tools.map((tool) => tool.replace(/\(.*/, '')));
  const rules = new Set([`mcp__${SERVER_NAME}__${SEND_TOOL}`, ...tools.flatMap((tool) => BARE_RULES[tool] ?? tool)]);
  return ['--tools', [...names].join(), '--allowedTools', ...rules, '--permission-mode', 'dontAsk'];
}
