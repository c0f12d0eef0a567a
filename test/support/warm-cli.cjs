// Runs the built command once for each message from warm-cli.ts, and answers with its result.
const { ftruncateSync, readFileSync } = require('node:fs');
const Module = require('node:module');
const { inspect } = require('node:util');

const [node, , entry] = process.argv;
let isRunning = false;

// Node would write this cache when the process ends, into a home that has been removed by then.
Module.enableCompileCache = undefined;

function finish(code) {
  if (!isRunning) return;
  isRunning = false;
  const [stdout, stderr] = [1, 2].map((fd) => readFileSync(`/proc/self/fd/${fd}`, 'utf8'));
  // Two turns of the event loop let the handles that are closing go.
  setImmediate(setImmediate, () => {
    const hasWorkLeft = process.getActiveResourcesInfo().length > 0;
    process.channel.ref();
    process.send({ result: { code, signal: null, stdout, stderr }, hasWorkLeft });
  });
}

function crash(error) {
  if (!isRunning) return;
  process.stderr.write(`${inspect(error)}\n`);
  finish(1);
}

process.exit = (code) => {
  finish(code ?? process.exitCode ?? 0);
  throw new Error('The command has exited');
};
process.on('beforeExit', () => finish(process.exitCode ?? 0));
process.on('unhandledRejection', crash);
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.on('message', ({ args, env, cwd }) => {
  for (const event of ['uncaughtException', 'SIGHUP']) process.removeAllListeners(event);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  Object.assign(process, { argv: [node, entry, ...args], exitCode: undefined });
  process.chdir(cwd);
  for (const fd of [1, 2]) ftruncateSync(fd);
  process.channel.unref();
  isRunning = true;
  delete require.cache[entry];
  require(entry);
});
