// Bundles src/ into dist/. Node pays for every byte it loads and more for ES modules, so the output is CommonJS,
// and each import() becomes a file of its own, with its own copy of what it uses, that is read only when it is called.
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, relative } from 'node:path';
import { build } from 'esbuild';

const NATIVE = '@photostructure/sqlite';
const entries = new Map([['main', './src/cli/main.ts']]);
const bundledPackages = new Set();

const splitAtDynamicImports = {
  name: 'split-at-dynamic-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind, path, importer, resolveDir }) => {
      if (kind !== 'dynamic-import' || importer.includes('node_modules') || isBuiltin(path) || path === NATIVE) return;
      const isOurs = path.startsWith('.');
      const entry = isOurs ? join(resolveDir, path) : path;
      const name = (isOurs ? relative('src', entry).slice(0, -3) : `lib-${path}`).replace(/\W+/g, '-');
      entries.set(name, entry);
      return { path: `./${name}.cjs`, external: true };
    });
  },
};

async function bundle(name, entry, define = {}) {
  const isLibrary = name.startsWith('lib-');
  const { metafile } = await build({
    entryPoints: [entry],
    outfile: `dist/${name}.cjs`,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    minify: isLibrary,
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    // An import() of CommonJS takes module.exports itself for the default export.
    footer: isLibrary ? { js: 'module.exports = module.exports.default ?? module.exports;' } : {},
    supported: { 'dynamic-import': false },
    define: { 'import.meta.dirname': '__dirname', ...define },
    external: [NATIVE],
    plugins: [splitAtDynamicImports],
    legalComments: 'none',
    logLevel: 'warning',
    metafile: true,
  });
  for (const input of Object.keys(metafile.inputs)) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) bundledPackages.add(folder);
  }
}

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `== ${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
}

rmSync('dist', { recursive: true, force: true });
for (const [name, entry] of entries) await bundle(name, entry);
const buildId = createHash('sha256');
for (const name of [...entries.keys()].sort()) buildId.update(readFileSync(`dist/${name}.cjs`));
await bundle('mcp-watchdog', './src/cli/launcher.ts', { BUILD_ID: JSON.stringify(buildId.digest('hex').slice(0, 16)) });
chmodSync('dist/mcp-watchdog.cjs', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', [...bundledPackages].sort().map(licenceOf).join('\n'));
