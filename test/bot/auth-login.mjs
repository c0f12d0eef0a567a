// Stands in for `claude auth login`, and stores no login. It accepts the code good#code.
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { pid, env } = process;
const helper = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' }).pid;
appendFileSync(`${env.HOME}/logins.jsonl`, `${JSON.stringify({ pids: [pid, helper], env })}\n`);
process.stdout.write('Sign in at:\nhttps://login.example/authorize?id_token=made-up-value&state=1\nCode > ');
for await (const code of createInterface({ input: process.stdin })) {
  if (code === 'good#code') process.exit(0);
  console.error(code.includes('#') ? `The code ${code} was refused.` : 'The code is incomplete.');
  if (code.includes('#')) process.exit(1);
}
