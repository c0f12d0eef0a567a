import { basename } from 'node:path';
import type { Clock } from '../../system/clock.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { attempt } from '../../system/files.ts';
import { ancestorsOf, findAlive, type Process, readArgv } from '../../system/process.ts';
import { descendantsOf } from '../../system/process-search.ts';
import { type Service, serviceOf, showService } from '../../system/systemd.ts';
import type { Launch } from '../model/launch.ts';
import type { ProcessFacts, Supervisor } from '../model/processes.ts';
import { startedAt } from './clock.ts';

const USUAL_WAIT = MINUTE;
const LONGEST_WAIT = 15 * MINUTE;
/** From the end of a supervisor's pause until its claude can be seen. */
const TIME_TO_START = 15 * SECOND;
const MOST_PARENTS = 8;
/** These stay alive whatever becomes of claude, and never start it again. */
const NO_SUPERVISOR = /^(tmux|sshd|mosh-server|login$|systemd$|init$|cron$|crond$)/;
/** One of these that leaves claude down was told to, or has given up, and can still be told to start it. */
const PROCESS_MANAGER = /^(PM2|supervisord|runsv|s6-supervise)\b/;
const SHELL = /^-?(ba|da|z|k|mk|a|fi|t?c)?sh$/;
const SLEEP_UNITS: Record<string, number> = { '': SECOND, s: SECOND, m: MINUTE, h: 60 * MINUTE };

function isInteractiveShell({ pid, tty }: Process): boolean {
  const [program = '', ...args] = attempt(() => readArgv(pid)) ?? [];
  const hasNoScript = args.every((arg, index) => arg.startsWith('-') || /file$/.test(args[index - 1] ?? ''));
  return tty !== 0 && SHELL.test(basename(program)) && hasNoScript;
}

/** Who could start this claude again. Whatever is above an interactive shell belongs to the terminal. */
export function findOrigin(claude: Process): Pick<Launch, 'parents' | 'unit'> {
  const ancestors = ancestorsOf(claude, MOST_PARENTS).filter(({ pid }) => pid !== 1);
  const parents: Launch['parents'] = [];
  for (const ancestor of ancestors) {
    if (NO_SUPERVISOR.test(ancestor.comm)) break;
    parents.push({ pid: ancestor.pid, start: ancestor.start });
    if (isInteractiveShell(ancestor)) return { parents };
  }
  // tmux may move each pane to a scope of its own, and then only its server is in the service.
  const unit = [claude, ...ancestors.slice(0, parents.length + 1)].map(({ pid }) => serviceOf(pid)).find(Boolean);
  return { parents, unit: unit?.name.startsWith('mcp-watchdog') ? undefined : unit };
}

/** When the `sleep` that a loop is running ends. */
function pauseEnd(parent: Process, clock: Clock): number {
  const ends = descendantsOf(parent, 2).map((child) => {
    const [, amount, unit = ''] = (child.comm === 'sleep' && /^([\d.]+)([smh]?)$/.exec(child.argv[1] ?? '')) || [];
    return amount ? startedAt(child, clock) + Number(amount) * (SLEEP_UNITS[unit] ?? 0) : 0;
  });
  return Math.max(0, ...ends);
}

/** A loop typed at a prompt cannot be seen while claude runs. Afterwards it shows: the shell has not returned to its prompt. */
function findActiveParent({ parents = [] }: Launch, clock: Clock): Supervisor | undefined {
  const parent = parents.map(findAlive).find(Boolean);
  if (!parent) return undefined;
  if (isInteractiveShell(parent) && parent.foregroundGroup === parent.group) return undefined;
  const name = PROCESS_MANAGER.exec(parent.comm)?.[1] ?? parent.comm;
  return { name: `${name} (pid ${parent.pid})`, until: pauseEnd(parent, clock) + TIME_TO_START };
}

/** The name of the process manager that started this claude, while that still runs. */
export function findProcessManager({ parents = [] }: Launch): string | undefined {
  return parents.map((parent) => PROCESS_MANAGER.exec(findAlive(parent)?.comm ?? '')?.[1]).find(Boolean);
}

async function askSystemd(unit: Service, clock: Clock): Promise<Pick<ProcessFacts, 'supervisor' | 'isUnitStopped'>> {
  const shown = await showService(unit, ['ActiveState', 'Restart', 'ExecMainStartTimestampMonotonic']);
  const { ActiveState: state = '', Restart: policy } = shown;
  const hasJustStarted = clock.awake - Number(shown.ExecMainStartTimestampMonotonic) / 1000 < TIME_TO_START;
  // A service that waits to be restarted counts as activating.
  if (state.endsWith('activating') || (state === 'active' && policy !== 'no' && hasJustStarted)) {
    return { supervisor: { name: unit.name, until: clock.now + TIME_TO_START } };
  }
  return { isUnitStopped: state === 'inactive' && policy === 'always' };
}

/** What is about to start the session again, now that its claude has been gone since `goneAt`. */
export async function findSupervisor(
  launch: Launch,
  goneAt: number,
  clock: Clock,
): Promise<Pick<ProcessFacts, 'supervisor' | 'isUnitStopped'>> {
  const bySystemd = launch.unit && (await askSystemd(launch.unit, clock));
  const found = bySystemd?.supervisor ?? findActiveParent(launch, clock);
  if (!found) return { isUnitStopped: bySystemd?.isUnitStopped };
  const until = Math.min(Math.max(found.until, goneAt + USUAL_WAIT), goneAt + LONGEST_WAIT);
  return { supervisor: until > clock.now ? { ...found, until } : undefined };
}
