import { SECOND } from '../../../system/duration.ts';
import { attempt } from '../../../system/files.ts';
import { findAlive, isSame, isStopped, socketInodes } from '../../../system/process.ts';
import { failure, type Result } from '../../../system/result.ts';
import { killProcess } from '../../../system/signal.ts';
import { readSockets } from '../../../system/sockets.ts';
import { until } from '../../../system/wait.ts';
import { type Pane, readPane, tmux } from '../../../terminal/pane.ts';
import { readInputLine } from '../../../terminal/screen.ts';
import type { Claude } from '../../model/processes.ts';
import type { Obstacle } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { claudeAbove } from '../../observe/claude.ts';
import { findPoller } from '../../observe/poller.ts';
import { isParked } from '../../observe/polling.ts';
import type { Context } from '../context.ts';
import { observeAgain } from './attempt.ts';
import { REPAIR_PROBLEMS as PROBLEMS } from './reconnect-lexicon.ts';

export const RECONNECT_TIME = 12 * SECOND;

/** The pane, if keys sent to it now would land on claude's empty input line and nowhere else. Otherwise why not. */
async function paneForTyping(claude: Claude): Promise<Pane | string> {
  const pane = await readPane(claude);
  const now = findAlive(claude);
  if (!pane) return PROBLEMS.noPane;
  if (pane.isAttended) return PROBLEMS.typing;
  if (!now || isStopped(now) || now.foregroundGroup !== now.group) return PROBLEMS.notForeground;
  if (pane.divertsKeys) return PROBLEMS.keysDiverted;
  if (claude.status === 'waiting') return PROBLEMS.dialog;
  const input = readInputLine(pane.screen, pane.cursorColumn);
  if (input === undefined) return PROBLEMS.noInputLine;
  return input === '' ? pane : PROBLEMS.draft;
}

function hasNewPoller({ session, poller: old, clock }: Snapshot, claude: Claude): boolean {
  const { poller } = findPoller(session.dir, undefined, clock);
  if (!poller || isSame(poller, old) || !isSame(claudeAbove(poller, session.settings.claude_config_dir), claude))
    return false;
  const sockets = readSockets(socketInodes(poller.pid));
  return typeof sockets === 'string' || [...sockets.tcp.values()].some(isParked);
}

/** Types the command, and Enter only once the screen shows exactly that. Answers with the problem, if there was one. */
async function typeReconnect(seen: Snapshot, claude: Claude, pane: Pane, server: string): Promise<string | undefined> {
  const command = `/mcp reconnect ${server}`;
  const isTyped = async (): Promise<boolean> => readInputLine((await readPane(claude))?.screen ?? '') === command;
  await tmux(pane, 'send-keys', '-l', command);
  if (!(await until(isTyped, 2 * SECOND, 20))) return PROBLEMS.garbled;
  await tmux(pane, 'send-keys', 'Enter');

  const isPolling = await until(() => attempt(() => hasNewPoller(seen, claude)), RECONNECT_TIME - 4 * SECOND, 100);
  // A stopped poller cannot act on the SIGTERM that replaces it.
  const old = seen.poller?.thief ? undefined : findAlive(seen.poller);
  if (isPolling && old && isStopped(old)) killProcess(old);
  return isPolling ? undefined : PROBLEMS.noPoller;
}

export async function reconnectObstacle({ claude, launch }: Snapshot): Promise<Obstacle | undefined> {
  const pane = claude && launch ? await paneForTyping(claude) : PROBLEMS.noPane;
  if (typeof pane !== 'string') return undefined;
  return { kind: pane === PROBLEMS.typing || pane === PROBLEMS.dialog ? 'in-use' : 'impossible', reason: pane };
}

export async function reconnect(context: Context, seen: Snapshot): Promise<Result> {
  const { claude } = seen;
  if (!claude) return failure(PROBLEMS.noPane);
  const pane = await paneForTyping(claude);
  const problem = typeof pane === 'string' ? pane : await typeReconnect(seen, claude, pane, claude.server);
  if (problem) return failure(problem);
  const isSkipped =
    claude.channelSkipped === undefined &&
    (await observeAgain(context, seen.session.name)).claude?.channelSkipped !== undefined;
  return isSkipped ? failure(PROBLEMS.skipped) : { ok: true };
}
