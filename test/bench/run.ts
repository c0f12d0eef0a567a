// Usage: npm run bench [-- part...]. Prints a Markdown table, and exits 1 when a target is missed.
import { cpus } from 'node:os';

const PARTS = {
  tick: async () => (await import('./tick.ts')).benchTick(),
  commands: async () => (await import('./tick.ts')).benchCommands(),
  scale: async () => (await import('./tick.ts')).benchScale(),
  monit: async () => (await import('./monit.ts')).benchMonit(),
  hook: async () => (await import('./hook.ts')).benchHook(),
  mcp: async () => (await import('./mcp.ts')).benchMcp(),
  bot: async () => (await import('./bot.ts')).benchBot(),
  latency: async () => (await import('../systemd/latency.ts')).benchLatency(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (names.some((name) => !(name in PARTS))) throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}`);
console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}\n\n| what | measured | target |\n| --- | --- | --- |`,
);
for (const name of names) {
  const start = performance.now();
  for (const { what, measured, target, ok } of await PARTS[name]()) {
    console.log(`| ${what} | ${measured} | ${target}${ok ? '' : ' **missed**'} |`);
    if (!ok) process.exitCode = 1;
  }
  console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`);
}
