import { basename, join } from 'node:path';
import type { Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { expandHome } from '../config/values.ts';
import { attempt, readText } from '../system/files.ts';
import { readLaunch } from '../watchdog/store/launches.ts';
import { otherCommandsIn } from './hooks.ts';
import { hooks as say } from './lexicon.ts';

const NAMED_FOR_TELEGRAM = /telegram|(^|[\W_])tg[\W_]/i;
const CALLS_BOT_API = /api\.telegram\.org|sendChatAction|editMessageText|TELEGRAM_BOT_TOKEN/;

/** The name of the command's script, if it seems to write to Telegram. The command itself may hold a token. */
function telegramScriptIn(command: string, project: string): string | undefined {
  const words = command.replace(/["']/g, '').replace(/\$\{?CLAUDE_PROJECT_DIR\}?/g, () => project);
  const files = words
    .split(/[\s;&|]+/)
    .map(expandHome)
    .filter((word) => /^\/|^[\w./-]+\.(sh|py|[cm]?[jt]s)$/.test(word));
  const script = files.find(
    (file) => NAMED_FOR_TELEGRAM.test(basename(file)) || CALLS_BOT_API.test(attempt(() => readText(file)) ?? ''),
  );
  return script ? basename(script) : CALLS_BOT_API.test(command) ? 'a command that calls the Bot API' : undefined;
}

/** Hooks of the user's own that may draw a second progress card, in their settings or those of a session's project. */
export function findHandWrittenHooks(
  { claude_config_dir, home }: Settings,
  sessions: Session[],
): { text: string; fix: string } | undefined {
  const projects = sessions.flatMap((session) => readLaunch(session)?.cwd ?? []);
  const files = new Map([
    [join(claude_config_dir, 'settings.json'), home],
    ...projects.flatMap((project) =>
      ['settings.json', 'settings.local.json'].map((name) => [join(project, '.claude', name), project] as const),
    ),
  ]);
  const found = [...files].flatMap(([file, project]) =>
    otherCommandsIn(file).flatMap((command) => {
      const script = telegramScriptIn(command, project);
      return script ? { file, script } : [];
    }),
  );
  const distinct = (field: 'file' | 'script'): string[] => [...new Set(found.map((each) => each[field]))];
  if (found.length === 0) return undefined;
  return { text: say.handWritten(distinct('script')), fix: say.removeHandWritten(distinct('file')) };
}
