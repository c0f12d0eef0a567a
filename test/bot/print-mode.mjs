// Stands in for `claude -p`: notes how it was started, then plays the steps in ~/steps.json.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const inHome = (name) => `${process.env.HOME}/${name}`;
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const note = (file, entry) => appendFileSync(inHome(file), `${JSON.stringify(entry)}\n`);
const args = process.argv.slice(2);
const [mcp, settings] = ['--mcp-config', '--settings'].map((flag) => readJson(args[args.indexOf(flag) + 1]));
const script = readJson(inHome('steps.json'));
const { pid, env } = process;
note('runs.jsonl', { pid, args, env, cwd: process.cwd(), mcp, settings, prompt: await text(process.stdin) });

async function connect() {
  const [{ command, args: serverArgs }] = Object.values(mcp.mcpServers);
  const server = spawn(command, serverArgs, { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: server.stdout });
  const write = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  const ask = async (method, params) => {
    write({ id: ++id, method, params });
    return JSON.parse(await once(lines, 'line')).result;
  };
  await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'x', version: '1' } });
  write({ method: 'notifications/initialized' });
  return ask;
}

let ask;
for (const step of script) {
  if (step.send) {
    ask ??= await connect();
    note('answers.jsonl', await ask('tools/call', { name: 'send_to_telegram', arguments: step.send }));
  }
  if (step.shell) note('children.jsonl', spawn('sh', ['-c', step.shell], { detached: true, stdio: 'inherit' }).pid);
  if (step.ignore) process.on(step.ignore, () => {});
  if (step.print) console.log(JSON.stringify(step.print));
  if (step.stderr) console.error(step.stderr);
  while (step.until && !existsSync(inHome(step.until))) await sleep(20);
  if (step.exit) process.exit(step.exit);
}
process.exit(0);
