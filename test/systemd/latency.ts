// How soon a poller's end is told and repaired under real systemd. Needs root and a build.
import type { Figure } from '../bench/measure.ts';
import { waitFor } from '../support/wait.ts';
import { Box } from './box.ts';
import { prepareShare } from './share.ts';

const SIGNALS = ['SIGTERM', 'SIGKILL'] as const;
/** A session for each sample, since one is reconnected at most once a minute. */
const NAMES = ['cc', 'cc2', 'cc3', 'cc4', 'cc5'];

function timing(what: string, samples: number[], limit: number): Figure {
  const seconds = samples.map((ms) => ms / 1000).sort((a, b) => a - b);
  const [least, , median, , most] = seconds.map((each) => each.toFixed(2));
  return { what, measured: `${median} s (${least} to ${most})`, target: `${limit} s`, ok: Number(median) <= limit };
}

async function endPoller(box: Box, name: string, how: string): Promise<{ alert: number; polling: number }> {
  await waitFor(async () => (await box.systemctl('show -P ActiveState mcp-watchdog.service')) === 'inactive', 60_000);
  return box.inside(
    async ({ api, sessions, waitFor }, name, how) => {
      const session = sessions[name];
      const old = session.pollerPid;
      const start = Date.now();
      process.kill(old, how);
      await waitFor(() => session.pollerPid !== old && session.bot.isPolled, 90_000);
      const polling = Date.now() - start;
      const find = (part: string) => waitFor(() => api.sent.find(({ text }) => text.includes(`${part} [${name}]`)));
      await find('✅');
      return { alert: (await find('🔴')).at - start, polling };
    },
    name,
    how,
  );
}

async function wakerMemory(box: Box): Promise<Figure> {
  const rollups = await box.root(
    `for pid in $(find /sys/fs/cgroup -path '*/mcp-watchdog-wake-*/cgroup.procs' -exec cat {} +); do cat /proc/$pid/smaps_rollup; done`,
  );
  const total = [...rollups.matchAll(/^Private_\w+: +(\d+)/gm)].reduce((sum, [, kib]) => sum + Number(kib), 0);
  const kib = Math.round(total / NAMES.length);
  return {
    what: 'private memory of a waker, per session',
    measured: `${kib} KiB`,
    target: 'at most 2048 KiB',
    ok: kib > 0 && kib <= 2048,
  };
}

export async function benchLatency(): Promise<Figure[]> {
  const share = await prepareShare();
  const results: Figure[] = [];
  try {
    for (const how of SIGNALS) {
      const box = new Box({ share: share.dir });
      try {
        await box.boot();
        for (const name of NAMES) await box.startSession(name, true);
        await box.install('--action heal');
        const samples = [];
        for (const name of NAMES) samples.push(await endPoller(box, name, how));
        results.push(
          timing(
            `${how} of the poller to the alert`,
            samples.map(({ alert }) => alert),
            3.5,
          ),
          timing(
            `${how} of the poller to polling again`,
            samples.map(({ polling }) => polling),
            4,
          ),
        );
        if (how === 'SIGKILL') results.push(await box.tick().then(() => wakerMemory(box)));
      } finally {
        await box.shutDown();
      }
    }
  } finally {
    share.remove();
  }
  return results;
}
