import type { Fault } from '../../config/faults.ts';
import type { HostSnapshot, Snapshot } from '../model/snapshot.ts';
import type { Finding, Verdict } from '../model/verdict.ts';
import * as say from './lexicon/general.ts';
import { noQuickAnswer } from './lexicon/link.ts';

export function diagnoseHost(
  { telegram, strays, memory }: HostSnapshot,
  snapshots: Snapshot[],
): Partial<Record<Fault, Verdict>> {
  const verdict = (state: Fault, finding: Finding | false | undefined): Verdict =>
    finding ? { ...finding, state } : { state: 'HEALTHY', detail: '' };
  const largest = (pageBytes: number): { name: string; bytes: number }[] =>
    [
      ...snapshots.map(({ session, claude, poller }) => ({
        name: session.name,
        pages: (claude?.rssPages ?? 0) + (poller?.rssPages ?? 0),
      })),
      ...strays.map(({ pid, rssPages }) => ({ name: say.strayName(pid), pages: rssPages })),
    ]
      .filter(({ pages }) => pages > 0)
      .sort((a, b) => b.pages - a.pages)
      .slice(0, 5)
      .map(({ name, pages }) => ({ name, bytes: pages * pageBytes }));
  return {
    TELEGRAM_DOWN:
      telegram && telegram.down === undefined
        ? noQuickAnswer(telegram.reason)
        : verdict('TELEGRAM_DOWN', telegram?.down && say.telegramDown(telegram.reason)),
    STRAY_POLLERS: verdict('STRAY_POLLERS', strays.length > 0 && say.strayPollers(strays.map(({ pid }) => pid))),
    LOW_MEMORY: memory
      ? verdict('LOW_MEMORY', memory.isLow && say.lowMemory(memory.availablePercent, largest(memory.pageBytes)))
      : { state: 'UNKNOWN', detail: say.lookFailed('/proc/meminfo'), expected: true },
  };
}
