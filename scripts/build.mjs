// Bundles src/ into dist/. The output is CommonJS, which Node loads faster than ES modules.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'rolldown';

/** A chunk of the module and all that it imports statically. Node pays for each file that it loads. */
const chunkFor = (name, file, priority) => ({ name, priority, test: (id) => id === resolve(file) });

/** The MCP SDK uses all of zod. It gets a copy of its own, so that a tick loads only the third that zod/mini needs. */
const fullZodApart = {
  name: 'full-zod-apart',
  async resolveId(source, importer) {
    if (!importer?.endsWith('?full') && !/^zod(\/v4)?$/.test(source)) return null;
    const found = await this.resolve(source, importer.replace('?full', ''));
    return { ...found, id: `${found.id}?full` };
  },
  load: { filter: { id: /\?full$/ }, handler: (id) => readFileSync(id.replace('?full', ''), 'utf8') },
};

const { output } = await build({
  input: { 'mcp-watchdog': 'src/cli/main.ts' },
  platform: 'node',
  external: ['@photostructure/sqlite'],
  transform: { target: 'node20' },
  plugins: [fullZodApart],
  output: {
    dir: 'dist',
    cleanDir: true,
    format: 'cjs',
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name].cjs',
    dynamicImportInCjs: false,
    comments: false,
    // Names stay, so that a stack trace can be read. Node decodes an ASCII file faster.
    minify: { mangle: { keepNames: true }, codegen: { asciiOnly: true } },
    codeSplitting: {
      // Each chunk adds to those before it: every hook, a hook for a Telegram message, and a tick.
      groups: [
        chunkFor('hook', 'src/cli/run-hook.ts', 3),
        chunkFor('channel', 'src/progress/origin.ts', 2),
        chunkFor('core', 'src/cli/run-tick.ts', 1),
      ],
    },
  },
});

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `== ${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
}

const modules = output.flatMap(({ moduleIds = [] }) => moduleIds);
const packages = new Set(modules.flatMap((id) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', [...packages].sort().map(licenceOf).join('\n'));
chmodSync('dist/mcp-watchdog.cjs', 0o755);
