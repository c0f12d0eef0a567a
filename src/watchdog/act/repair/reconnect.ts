import { SECOND } from '../../../system/duration.ts';
import { attempt } from '../../../system/files.ts';
import { findAlive, isSame, isStopped, socketInodes } from '../../../system/process.ts';
import { failure, type Result } from '../../../system/result.ts';
import { killProcess } from '../../../system/signal.ts';
import { readSockets } from '../../../system/sockets.ts';
import { countdown, until } from '../../../system/wait.ts';
import { checkKeyboard, checkPrompt } from '../../../terminal/guard.ts';
import { enterCommand } from '../../../terminal/type.ts';
import type { Claude } from '../../model/processes.ts';
import type { Obstacle } from '../../model/repair.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { type ChannelState, readChannelState } from '../../observe/mcp-log.ts';
import { findPollerOf } from '../../observe/poller.ts';
import { isParked } from '../../observe/polling.ts';
import { RECONNECT_REASONS as REASONS } from './reconnect-lexicon.ts';

const REGISTRATION_TIME = 2 * SECOND;
export const RECONNECT_TIME = 12 * SECOND;

function hasNewPoller({ session, poller: old, clock }: Snapshot, claude: Claude): boolean {
  const poller = findPollerOf(session.dir, claude, clock);
  if (!poller || isSame(poller, old)) return false;
  const sockets = readSockets(socketInodes(poller.pid));
  return !sockets.ok || [...sockets.tcp.values()].some(isParked);
}

/** A poller takes messages whether or not Claude Code listens to it, so the channel must be as good as it was. */
async function checkChannel({ channel, mcpLog }: Claude, sinceWall: number): Promise<Result> {
  if (!mcpLog || channel === 'skipped') return { ok: true };
  const read = (): ChannelState['state'] | undefined => attempt(() => readChannelState(mcpLog, sinceWall))?.state;
  if (channel && !(await until(read, REGISTRATION_TIME, 50))) return failure(REASONS.notRegistered);
  return read() === 'skipped' ? failure(REASONS.skipped) : { ok: true };
}

export async function reconnectObstacle({ claude, launch }: Snapshot): Promise<Obstacle | undefined> {
  if (!claude || !launch) return { kind: 'impossible', reason: REASONS.noClaude };
  const screen = await checkKeyboard(claude);
  const prompt = screen.ok ? checkPrompt(claude, screen) : screen;
  return prompt.ok ? undefined : { kind: prompt.kind === 'in-use' ? 'in-use' : 'impossible', reason: prompt.reason };
}

/** Has claude start the channel's server again, which keeps the process and its conversation. */
export async function reconnectChannel(seen: Snapshot): Promise<Result> {
  const { claude } = seen;
  if (!claude) return failure(REASONS.noClaude);
  const timeLeft = countdown(RECONNECT_TIME - REGISTRATION_TIME);
  const startWall = Date.now();
  const typed = await enterCommand(claude, `/mcp reconnect ${claude.server}`);
  if (!typed.ok) return failure(typed.reason);
  const isPolling = await until(() => attempt(() => hasNewPoller(seen, claude)), timeLeft(), 100);
  if (!isPolling) return failure(REASONS.noPoller);
  // A stopped poller cannot act on the SIGTERM that replaces it.
  const old = seen.poller?.thief ? undefined : findAlive(seen.poller);
  if (old && isStopped(old)) killProcess(old);
  return checkChannel(claude, startWall);
}
