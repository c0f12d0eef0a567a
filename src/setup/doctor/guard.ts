import type { Settings } from '../../config/settings.ts';
import { run } from '../../system/run.ts';
import { type Check, problem } from './check.ts';
import { telegram as say } from './lexicon.ts';

/** curl's exit codes for an untrusted certificate, and for a missing CA file. */
const DISTRUST = [60, 77];

/** Node brings its own certificates and curl does not, so the tick can reach Telegram where the guard cannot. */
export async function checkGuardTrust({ telegram_api, proxy, no_proxy }: Settings, extraCa?: string): Promise<Check[]> {
  if (!/^https/i.test(telegram_api)) return [];
  for (const trust of [[], ...(extraCa ? [['--cacert', extraCa]] : [])]) {
    const { exitCode = 0 } = await run('curl', ['-q', '-sI', ...trust, telegram_api], {
      env: { https_proxy: proxy, no_proxy },
    });
    if (!DISTRUST.includes(exitCode)) return [];
  }
  return [problem(say.untrusted(new URL(telegram_api).host))];
}
