import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Session } from '../config/sessions.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { watchedFiles } from '../watchdog/act/report/waker.ts';
import { SYSTEM_PATH } from './account.ts';
import { refusals } from './lexicon.ts';

export const TIMER = 'mcp-watchdog.timer';
export const SERVICE = 'mcp-watchdog.service';
export const PATH_UNIT = 'mcp-watchdog.path';
export const GUARD = 'mcp-watchdog-guard.service';
export const BOT = 'mcp-watchdog-bot.service';
export const EXTRA_CA = 'NODE_EXTRA_CA_CERTS';
/** In the order to stop them: a unit comes before those that it starts. */
export const UNITS = [TIMER, PATH_UNIT, SERVICE, GUARD, BOT];

export interface Layout {
  templateDir: string;
  /** Set only for system units. */
  user?: string;
  node: string;
  script: string;
  settings: Pick<Settings, 'configFile' | 'state_dir' | 'metrics_file' | 'path'>;
  sessions: Pick<Session, 'dir'>[];
  /** False where there is no user manager, since a restarted session would then inherit the sandbox. */
  hasSandbox: boolean;
  hasBot: boolean;
  /** A file of certificates to trust besides Node's own. */
  extraCa?: string;
}

function literal(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new UserError(refusals.controlCharacter(text));
  return text.replaceAll('%', '%%');
}

function word(text: string): string {
  return /^[\w/.:=@+-]+$/.test(text) ? text : `"${literal(text).replace(/["\\]/g, '\\$&')}"`;
}

/** Replaces the lines of each named setting, even commented ones, with the given values. */
function fill(template: string, values: Record<string, string[]>): string {
  return template.replace(/^#?(\w+)=.*\n(?:\1=.*\n)*/gm, (lines, name: string) =>
    values[name]?.length ? values[name].map((value) => `${name}=${value}\n`).join('') : lines,
  );
}

/** The files of systemd/, by name, with this user's paths in them. */
export function renderUnits(layout: Layout): Record<string, string> {
  const { user, node, script, settings } = layout;
  const template = (name: string): string => readFileSync(join(layout.templateDir, name), 'utf8');
  const path = [...new Set(`${settings.path ?? ''}:${SYSTEM_PATH}`.split(':'))].filter(Boolean).join(':');
  const trust = layout.extraCa && { [EXTRA_CA]: layout.extraCa };
  const common = (variables = {}): Record<string, string[]> => ({
    User: user ? [literal(user)] : [],
    Environment: Object.entries({ WATCHDOG_CONFIG: settings.configFile, PATH: path, ...trust, ...variables }).map(
      (pair) => word(pair.join('=')),
    ),
  });
  // systemd expands a $ in the arguments, but not in the program's path.
  const command = (args: string): string[] => [`${word(node)} ${word(script).replaceAll('$', '$$$$')} ${args}`];

  const writable = [settings.state_dir, ...(settings.metrics_file ? [dirname(settings.metrics_file)] : [])];
  const systemSandbox = fill(template('system-sandbox.conf'), {
    ReadWritePaths: writable.map((dir) => word(`-${dir}`)),
  });
  const service = fill(template(SERVICE), { ...common(), ExecStart: command('tick --recheck') });
  const bot = { ...common(), ExecStart: command('bot'), WantedBy: user ? ['multi-user.target'] : [] };
  return {
    [TIMER]: template(TIMER),
    [PATH_UNIT]: fill(template(PATH_UNIT), {
      PathChanged: watchedFiles(settings.state_dir, layout.sessions).map(literal),
    }),
    [SERVICE]: layout.hasSandbox
      ? `${service}${user ? `\n${systemSandbox}` : ''}`
      : service.replace(/\n# Sandbox\..*/s, ''),
    [GUARD]: fill(template(GUARD), common({ STATE: settings.state_dir, NODE: node, SCRIPT: script })),
    ...(layout.hasBot && { [BOT]: fill(template(BOT), bot) }),
  };
}
