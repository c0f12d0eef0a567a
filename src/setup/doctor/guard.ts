import type { Settings } from '../../config/settings.ts';
import { run } from '../../system/run.ts';
import type { Finding } from './finding.ts';

/** curl's exit codes for a certificate that it does not know, and for having none to go by. */
const DISTRUST = [60, 77];

/** Node brings its own certificates and curl does not, so the tick can reach Telegram where the guard cannot. */
export async function checkGuardTrust(
  { telegram_api, proxy, no_proxy }: Settings,
  extraCa?: string,
): Promise<Finding[]> {
  if (!/^https/i.test(telegram_api)) return [];
  for (const trust of [[], ...(extraCa ? [['--cacert', extraCa]] : [])]) {
    const { exitCode = 0 } = await run('curl', ['-q', '-sI', ...trust, telegram_api], {
      env: { https_proxy: proxy, no_proxy },
    });
    if (!DISTRUST.includes(exitCode)) return [];
  }
  return [
    {
      text: `curl does not trust the certificate of ${new URL(telegram_api).host}, so the guard could not say that the watchdog is down.`,
      fix: 'sudo apt install ca-certificates; for a CA of your own, install again with NODE_EXTRA_CA_CERTS set',
    },
  ];
}
