import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { scriptKind } from '../../../config/shipped-script.ts';
import { readClock } from '../../../system/clock.ts';
import { SECOND } from '../../../system/duration.ts';
import { SHIPPED_SCRIPT } from '../../../system/package.ts';
import { findAlive, isSame, isStopped } from '../../../system/process.ts';
import { failure, type Result } from '../../../system/result.ts';
import { run } from '../../../system/run.ts';
import { endProcess } from '../../../system/signal.ts';
import { showService, systemctl } from '../../../system/systemd.ts';
import { until } from '../../../system/wait.ts';
import { isAttended, tmux } from '../../../terminal/pane.ts';
import type { Launch } from '../../model/launch.ts';
import type { Obstacle, RestartReport } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { flagsToRepeat } from '../../observe/claude-argv.ts';
import { findProcessManager, findSupervisor } from '../../observe/supervisor.ts';
import { readLaunch } from '../../store/launches.ts';
import type { Context } from '../context.ts';
import { findUse } from './in-use.ts';
import { flagsForLastMode } from './permission-mode.ts';
import { IN_USE, REMARKS, REPAIR_PROBLEMS as say } from './restart-lexicon.ts';
import { savePane } from './save-pane.ts';
import { findClaude, findStartProblem } from './start-check.ts';
import { lastLineOf, runStartScript } from './start-script.ts';
import type { Start } from './start-variables.ts';

/** Kept back for telling the owner how it went. */
const TELLING_TIME = 3 * SECOND;

const launchOf = ({ launch, session }: Snapshot): Launch | undefined => launch ?? readLaunch(session);
const impossible = (problem: Omit<Obstacle, 'kind'>): Obstacle => ({ ...problem, kind: 'impossible' });
const inUse = (reason: string | false | undefined): Obstacle | undefined =>
  reason ? { kind: 'in-use', reason } : undefined;

/** The claude that a restart ends. One that merely started the plugin is not the session's to end. */
function claudeToEnd(seen: Snapshot, launch: Launch | undefined): Start['claude'] {
  // A restart can be forced on a session that cannot be examined, and must not leave it with two claudes.
  if (seen.failure !== undefined) return findAlive(launch?.claude);
  const { claude } = seen;
  return claude?.lacksChannelFlag || claude?.worker || isSame(claude, launch?.claude) ? claude : undefined;
}

function startObstacle(seen: Snapshot): Obstacle | undefined {
  const { session, claude, copyOf, double } = seen;
  const kind = scriptKind(session.settings.start_script);
  if (copyOf) return impossible({ reason: say.copy(copyOf) });
  if (kind === 'missing') return impossible(say.scriptMissing(session.settings.start_script));
  if (kind === 'own') return undefined;
  if (seen.isInContainer) return impossible({ reason: say.inContainer });
  if (double) return impossible({ reason: say.doubled });
  const launch = launchOf(seen);
  const problem = findStartProblem(session, launch);
  const manager = !claude && launch && findProcessManager(launch);
  if (!problem) return inUse(manager && say.managedBy(manager));
  if (claude || problem.effect === 'fails') return impossible({ reason: problem.reason, advice: problem.advice });
  // With no claude to lose, a start that waits at a dialog is worth making, and the owner may force one that differs.
  return inUse(problem.effect === 'differs' && problem.reason);
}

export async function restartObstacle(seen: Snapshot): Promise<Obstacle | undefined> {
  const { claude, poller, exit } = seen;
  const obstacle = startObstacle(seen);
  if (obstacle) return obstacle;
  const pane = launchOf(seen)?.pane;
  if (pane && exit?.how !== 'quit' && (await isAttended(pane))) return inUse(IN_USE.typing);
  // A frozen claude's status is whatever it was when it froze.
  const isFrozen = poller?.link?.outputUnread && !poller.thief && !(claude && isStopped(claude));
  if (!claude || isFrozen) return undefined;
  if (claude.dialog) return inUse(IN_USE.waiting);
  return inUse((await findUse(claude)) ?? (claude.failureCachedUntil !== undefined && IN_USE.failureCached));
}

/** The name of whatever is starting claude again, now that it has been ended. */
async function waitForSupervisor(launch: Launch): Promise<string | undefined> {
  if (!launch.parents?.length && !launch.unit) return undefined;
  let name: string | undefined;
  const isUnsupervised = async (): Promise<boolean> => {
    const clock = readClock();
    name = (await findSupervisor(launch, clock.now, clock)).supervisor?.name;
    return name === undefined;
  };
  // A loop or a unit needs a moment to notice, and a wrapper that runs claude only once needs one to exit.
  await sleep(launch.unit ? SECOND : 100);
  await until(isUnsupervised, 2 * SECOND, 100);
  return name;
}

/** Starts the user's own service that ran claude, if it has stopped. */
async function startUnit({ unit }: Launch): Promise<Result<RestartReport> | undefined> {
  if (!unit?.isUser) return undefined;
  const { ActiveState: state = '', LoadState: load } = await showService(unit, ['ActiveState', 'LoadState']);
  if (load !== 'loaded' || !['inactive', 'failed'].includes(state)) return undefined;
  await systemctl(unit, 'reset-failed');
  const { ok, stderr } = await systemctl(unit, 'start', '--no-block');
  return ok ? { ok, remarks: [REMARKS.leftTo(unit.name)] } : failure(say.unitFailed(unit.name, lastLineOf(stderr)));
}

/** Ends the broken claude and lets its supervisor act. The shipped script starts one only where there is none. */
async function restartAsLaunched(start: Start, waitMs: () => number): Promise<Result<RestartReport>> {
  const { session, launch, claude } = start;
  if (claude && launch) {
    // --version starts no plugin. An update can break the installed claude long after the running one was started.
    const executable = findClaude(session, launch) ?? 'claude';
    const tried = await run(executable, ['--version'], {
      env: launch.environment,
      stdin: 'ignore',
      timeout: 5 * SECOND,
    });
    if (!tried.ok && !tried.timedOut) return failure(say.claudeFails(executable, lastLineOf(tried.stderr)));
    for (const each of claude.worker ? [claude, claude.worker] : [claude]) {
      if (!(await endProcess(each))) return failure(say.wouldNotEnd(each.pid));
    }
    const supervisor = isSame(claude, launch.claude) && (await waitForSupervisor(launch));
    if (supervisor) return { ok: true, remarks: [REMARKS.leftTo(supervisor)] };
  }
  return (launch && (await startUnit(launch))) ?? runStartScript(SHIPPED_SCRIPT, start, waitMs());
}

/** The owner may have renamed the tmux session or moved the window. A new server reuses pane ids, so the pid must match. */
async function currentTmuxSession({ pane, claude, parents = [], tmuxSession }: Launch): Promise<string | undefined> {
  const shown = pane && (await tmux(pane, 'display-message', '-p', '#{pane_pid} #{session_name}'));
  const [, pid, name] = /^(\d+) (.+)/.exec(shown?.stdout ?? '') ?? [];
  return [claude, ...parents].some((each) => each?.pid === Number(pid)) ? name : tmuxSession;
}

/** Brings the session back as it was started. `isNew` starts a new conversation. */
export async function restart(context: Context, seen: Snapshot, isNew = false): Promise<Result<RestartReport>> {
  const { session } = seen;
  const last = launchOf(seen);
  const saved = await savePane(context.store.dir, seen, last);
  const conversation = last?.transcript && !existsSync(last.transcript) ? undefined : last?.conversation;
  const launch = last && {
    ...last,
    flags: flagsForLastMode(isNew ? { ...last, flags: flagsToRepeat(last.flags) } : last, saved.screen),
    conversation: isNew ? undefined : conversation,
    tmuxSession: await currentTmuxSession(last),
  };
  const start = { session, launch, claude: claudeToEnd(seen, last) };
  const waitMs = (): number => Math.max(SECOND, context.timeLeft() - TELLING_TIME);

  const script = session.settings.start_script;
  const isOwnScript = scriptKind(script) === 'own';
  const result = await (isOwnScript ? runStartScript(script, start, waitMs()) : restartAsLaunched(start, waitMs));
  if (!result.ok) return failure([result.reason, ...saved.remarks].join('. ').replace(/\.$/, ''));
  const remarks = [
    ...(result.remarks ?? []),
    ...saved.remarks,
    ...(isOwnScript && isNew ? [REMARKS.scriptChooses] : []),
  ];
  return { ...result, conversation, remarks };
}
