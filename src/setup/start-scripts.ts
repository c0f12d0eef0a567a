import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath } from '../config/channel.ts';
import { scriptKind } from '../config/shipped-script.ts';
import { writeAtomically } from '../system/files.ts';
import { SHIPPED_SCRIPT } from '../system/package.ts';
import { type Account, asAccount } from './account.ts';
import type { Changes } from './changes.ts';
import type { PlannedConfig } from './save-settings.ts';

/** Puts our script where there is none, or an unmodified older one. With `notify` too, `restart` and the bot need it. */
export async function writeStartScripts(
  account: Account,
  { settings, sessions }: PlannedConfig,
  changes: Changes,
): Promise<void> {
  const restartable = [settings, ...sessions.filter(({ hasClaude }) => hasClaude).map((each) => each.settings)];
  const shipped = readFileSync(SHIPPED_SCRIPT);
  for (const script of new Set(restartable.map(({ start_script }) => start_script))) {
    const kind = scriptKind(script);
    if (kind !== 'missing' && kind !== 'outdated') continue;
    await changes.make(
      kind === 'missing' ? `put a start script at ${script}` : `update the start script ${script}`,
      () =>
        asAccount(account, () => {
          mkdirSync(dirname(script), { recursive: true });
          // A new file, since bash may be reading the old one right now.
          writeAtomically(realPath(script), shipped, 0o755);
        }),
    );
  }
}
