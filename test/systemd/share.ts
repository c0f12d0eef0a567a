import { chmodSync, cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { build } from 'rolldown';

export const BOX_SCRIPT = 'test/systemd/box.sh';

/** Builds the image, and a folder for boxes to share: the packed package as npm installs it, and the resident. */
export async function prepareShare(): Promise<{ dir: string; remove(): void }> {
  await execa('bash', [BOX_SCRIPT, 'build']);
  const dir = mkdtempSync(join(tmpdir(), 'mcp-watchdog-share-'));
  chmodSync(dir, 0o755);
  const { stdout } = await execa('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', dir]);
  await execa('npm', ['install', '--global', '--prefer-offline', '--prefix', join(dir, 'npm'), join(dir, stdout)]);
  cpSync('test/support/stand-in', join(dir, 'stand-in'), { recursive: true });
  await build({ input: 'test/systemd/resident.ts', platform: 'node', output: { file: join(dir, 'resident.mjs') } });
  return { dir, remove: () => rmSync(dir, { recursive: true }) };
}
