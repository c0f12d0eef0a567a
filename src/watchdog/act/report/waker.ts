import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND } from '../../../system/duration.ts';
import { listFolder } from '../../../system/files.ts';
import { packageRoot } from '../../../system/package.ts';
import { findAlive, type ProcessId } from '../../../system/process.ts';
import { hasUserManager, isTransientLoaded, runTransient } from '../../../system/systemd.ts';
import type { Snapshot } from '../../model/snapshot.ts';

/** Exists while a wake-up is waiting for a tick. See systemd/wake.sh. */
export const WAKE_FILE = 'wake';
/** OnUnitInactiveSec in the timer unit. */
const LONGEST_TIMER_GAP = 90 * SECOND;

/** What should start the next run. Times are on the steady clock. */
export interface WakePlan {
  stateDir: string;
  snapshots: Snapshot[];
  now: number;
  /** Infinity when no look is due. */
  nextRunAt: number;
  /** Milliseconds that may still be spent. */
  timeLeft(): number;
}

/** What the path unit watches. */
export function watchedFiles(stateDir: string, sessions: { dir: string }[]): string[] {
  return [...sessions.map(({ dir }) => `${dir}/bot.pid`), join(stateDir, WAKE_FILE)];
}

export function watchedProcesses(snapshots: Snapshot[]): ProcessId[] {
  return snapshots.flatMap(({ poller, claude }) => [poller, claude].filter((each) => each !== undefined));
}

function wakeCommand(stateDir: string, ...reason: string[]): [string, ...string[]] {
  return ['/bin/sh', join(packageRoot, 'systemd', 'wake.sh'), stateDir, ...reason];
}

/** Loading node:crypto for this would add a fifth of a Node start to every tick. */
function shortHash(text: string): string {
  return Buffer.from(text)
    .reduce((hash, byte) => (Math.imul(hash, 31) + byte) >>> 0, 0)
    .toString(36);
}

/** A folder of Claude's registry, and the command to run when a file in it changes. */
export interface TurnFilter {
  id: string;
  folder: string;
  command: [string, ...string[]];
}

export function turnFilters(stateDir: string, snapshots: Snapshot[]): TurnFilter[] {
  return [...new Set(snapshots.flatMap(({ claude }) => claude?.configDir ?? []))].map((configDir) => {
    const id = shortHash(`${packageRoot}\n${stateDir}\n${configDir}`);
    return { id, folder: join(configDir, 'sessions'), command: wakeCommand(stateDir, 'turns', configDir, id) };
  });
}

/** Starts a transient unit of the user's manager, unless one of that name is there already. */
async function startWaker(name: string, purpose: string, command: string[], options: string[] = []): Promise<void> {
  const unit = `mcp-watchdog-wake-${name}`;
  if (isTransientLoaded(unit)) return;
  const common = [`--description=mcp-watchdog waits for ${purpose}`, '--property=LogLevelMax=notice'];
  const { ok, stderr } = await runTransient(unit, [...common, ...options], command, 2 * SECOND);
  // The name differs from one try to the next, and the journal gets an error only when its text changes.
  if (!ok) throw new Error(stderr.replaceAll(unit, 'the unit'));
}

/**
 * Sets the one alarm, and cancels any other by removing its file.
 * An alarm that is further off than the timer's next tick is left for that tick to set.
 */
async function setAlarm({ stateDir, nextRunAt, now }: WakePlan): Promise<void> {
  const second = Math.ceil(Math.max(nextRunAt, now) / SECOND);
  const file = `wake-at-${second}`;
  for (const name of listFolder(stateDir)) {
    if (name.startsWith('wake-at-') && name !== file) rmSync(join(stateDir, name), { force: true });
  }
  if (nextRunAt - now > LONGEST_TIMER_GAP) return;
  writeFileSync(join(stateDir, file), '');
  const delay = (second - now / SECOND).toFixed(2);
  await startWaker(`at-${second}`, 'the next look to be due', wakeCommand(stateDir, 'after', delay, file));
}

async function armTurnFilters({ stateDir, snapshots }: WakePlan): Promise<void> {
  for (const { id, folder, command } of turnFilters(stateDir, snapshots)) {
    await startWaker(`turns-${id}`, 'a dialog or a failed turn', command, [
      `--path-property=PathChanged=${folder}`,
      '--path-property=PartOf=mcp-watchdog.timer',
      '--path-property=StartLimitIntervalSec=0',
      '--property=StartLimitIntervalSec=0',
    ]);
  }
}

/** An exit may change no file: kill -9 leaves bot.pid behind, and some pollers never write one. */
async function armExitWakers({ stateDir, snapshots, timeLeft }: WakePlan): Promise<void> {
  for (const each of watchedProcesses(snapshots)) {
    if (timeLeft() < 3 * SECOND || !findAlive(each)) continue;
    const { pid, start } = each;
    await startWaker(`${pid}-${start}`, 'a process to exit', wakeCommand(stateDir, 'exit', String(pid)));
  }
}

/** Has systemd start the next run. One kind of waker that fails does not keep the others from being armed. */
export async function armWakers(plan: WakePlan): Promise<void> {
  if (!hasUserManager()) return;
  const results = await Promise.allSettled([setAlarm(plan), armExitWakers(plan), armTurnFilters(plan)]);
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
