// Builds the package. For `npm install --global <git URL>`, npm runs this in a temporary clone. It first runs
// `npm install` there, but with --global inherited, so the build tools are missing and a link to the clone stands where
// the package is to be installed. This script corrects both.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const {
  npm_config_global: isGlobal,
  npm_config_global_prefix: prefix = '',
  _PACOTE_NO_PREPARE_: isClone,
} = process.env;

if (isGlobal && !existsSync('node_modules/rolldown')) {
  execFileSync('npm', ['ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts'], {
    stdio: 'inherit',
  });
}

const installed = join(prefix, 'lib/node_modules/mcp-watchdog');
const isLinkedHere =
  existsSync(installed) && lstatSync(installed).isSymbolicLink() && realpathSync(installed) === process.cwd();
if (isGlobal && isClone && isLinkedHere) {
  unlinkSync(installed);
  // The link took the place of the dependencies that npm had already unpacked.
  for (const name of ['@photostructure/sqlite', 'node-addon-api', 'node-gyp-build']) {
    cpSync(join('node_modules', name), join(installed, 'node_modules', name), { recursive: true });
  }
}

await import('./build.mjs');
