// Bundles src/ into dist/. Node pays for every byte it loads and more for ES modules, so the output is CommonJS,
// and an import() of a package or from src/cli/ becomes a file of its own that is read only when it is called.
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const NATIVE = '@photostructure/sqlite';
const entries = new Map([['mcp-watchdog', './src/cli/main.ts']]);
const bundledPackages = new Set();

const splitAtDynamicImports = {
  name: 'split-at-dynamic-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind, path, importer, resolveDir }) => {
      if (kind !== 'dynamic-import' || importer.includes('node_modules') || isBuiltin(path) || path === NATIVE) return;
      const isOurs = path.startsWith('.');
      if (isOurs && !importer.includes('/src/cli/')) return;
      const name = isOurs ? basename(path, '.ts') : `lib-${path.replace(/\W+/g, '-')}`;
      entries.set(name, isOurs ? join(resolveDir, path) : path);
      return { path: `./${name}.cjs`, external: true };
    });
  },
};

async function bundle(name, entry) {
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
    // An import() of CommonJS takes module.exports itself for the default export.
    footer: isLibrary ? { js: 'module.exports = module.exports.default ?? module.exports;' } : {},
    supported: { 'dynamic-import': false },
    define: { 'import.meta.dirname': '__dirname' },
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

if (existsSync('dist')) rmSync('dist', { recursive: true });
for (const [name, entry] of entries) await bundle(name, entry);
chmodSync('dist/mcp-watchdog.cjs', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', [...bundledPackages].sort().map(licenceOf).join('\n'));
