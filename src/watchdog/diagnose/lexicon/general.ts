import type { Session } from '../../../config/sessions.ts';
import { formatDuration } from '../../../system/time.ts';
import { plural } from '../../../system/words.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Finding } from '../../model/verdict.ts';
import { pathToType } from './advice.ts';

export const lookFailed = (reason: string): string => `Cannot examine it: ${reason}.`;
export const strayName = (pid: number): string => `stray poller ${pid}`;

export function healthy({ claude, poller, clock }: Snapshot): string {
  const link = poller?.link;
  const heard = link?.hasSockets ? `, heard from Telegram ${formatDuration(clock.now - link.heardAt)} ago` : '';
  const parts = [
    claude && `claude ${claude.pid}${claude.status ? ` ${claude.status}` : ''}`,
    poller && `poller ${poller.pid}${heard}`,
  ];
  return parts.filter(Boolean).join(', ');
}

export const accessLost = (session: Session): Finding => ({
  detail: 'The plugin found access.json corrupt and moved it aside, so your messages are no longer let in.',
  advice: `To fix: mend access.json.corrupt-* in ${pathToType(session.dir, session)} and move it back, or pair again.`,
});

export const telegramDown = (reason = ''): Finding => ({
  detail: `The Bot API cannot be reached from this host (${reason}).`,
  advice: 'Check the host’s network. Telegram keeps messages for 24 hours.',
});

export const strayPollers = (pids: number[]): Finding => ({
  detail: `${plural(pids.length, 'Telegram poller')} outlived claude, and can take messages and burn CPU.`,
  advice: `To fix: kill -9 ${pids.join(' ')}`,
});

export function lowMemory(percent: number, largest: { name: string; bytes: number }[]): Finding {
  const sizes = largest.map(({ name, bytes }) => `${name} ${Math.round(bytes / 2 ** 20)} MiB`).join(', ');
  return {
    detail: `Only ${Math.floor(percent)}% of memory is available.${sizes && ` Largest: ${sizes}.`}`,
    advice: 'Free some before the kernel kills a session.',
  };
}

export const ACCESS_IS_BACK = 'You are allowed in again. Resend what you wrote meanwhile.';
