import { readSync } from 'node:fs';
import { parsePayload } from '../progress/payload.ts';
import { recordEvent } from '../progress/record.ts';
import { plainStateDir } from '../progress/state-dir.ts';
import { toEvent } from '../progress/to-event.ts';

const MOST_BYTES = 64 * 2 ** 20;

/** A longer payload is cut, and then ignored because it is not JSON. Only the pages that are filled cost memory. */
function readInput(): string {
  const buffer = Buffer.allocUnsafe(MOST_BYTES);
  let length = 0;
  for (let read = 1; read > 0 && length < MOST_BYTES; length += read) {
    read = readSync(0, buffer, length, MOST_BYTES - length, null);
  }
  return buffer.toString('utf8', 0, length);
}

async function handle(input: string, at: number): Promise<void> {
  const payload = parsePayload(input);
  if (!payload) return;
  const { hook_event_name, prompt = '', session_id, transcript_path } = payload;
  const isTagged = hook_event_name === 'UserPromptSubmit' && /^\s*<channel/.test(prompt);
  const origin = isTagged ? (await import('../progress/origin.ts')).originOf(prompt, transcript_path) : undefined;
  const event = toEvent(payload, at, origin);
  if (!event) return;
  const stateDir = plainStateDir(process.env) ?? (await import('../config/settings.ts')).loadSettings().state_dir;
  await recordEvent(stateDir, session_id, event);
}

/** Output would enter Claude's context and exit code 2 would block it, so every failure ends in silence and 0. */
export async function runHook(): Promise<void> {
  process.on('uncaughtException', () => process.exit(0));
  const startedAt = Date.now() - Math.round(process.uptime() * 1000);
  try {
    await handle(readInput(), startedAt);
  } finally {
    process.exit(0);
  }
}
