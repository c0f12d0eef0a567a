import { chmodSync, cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';

export const BOX_SCRIPT = 'test/systemd/box.sh';

/** Builds the image, and a folder for boxes to share: the packed package as npm installs it, and the resident. */
export async function prepareShare(): Promise<{ dir: string; remove(): void }> {
  await execa('bash', [BOX_SCRIPT, 'build']);
  const dir = mkdtempSync(join(tmpdir(), 'mcp-watchdog-share-'));
  chmodSync(dir, 0o755);
  const { stdout } = await execa('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', dir]);
  await execa('npm', ['install', '--global', '--prefer-offline', '--prefix', join(dir, 'npm'), join(dir, stdout)]);
  cpSync('test/support/stand-in', join(dir, 'stand-in'), { recursive: true });
  const outfile = join(dir, 'resident.mjs');
  await build({ entryPoints: ['test/systemd/resident.ts'], outfile, bundle: true, platform: 'node', format: 'esm' });
  return { dir, remove: () => rmSync(dir, { recursive: true }) };
}
