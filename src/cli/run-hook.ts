import { readSync } from 'node:fs';
import { parsePayload } from '../progress/payload.ts';
import { recordEvent } from '../progress/record.ts';
import { plainStateDir } from '../progress/state-dir.ts';
import { toEvent } from '../progress/to-event.ts';

const MOST_BYTES = 64 * 2 ** 20;

/** A payload over the limit is cut there, and then ignored because it is not JSON. */
function readInput(): string {
  let buffer = Buffer.allocUnsafe(MOST_BYTES / 256);
  let length = 0;
  for (;;) {
    const read = readSync(0, buffer, length, buffer.length - length, null);
    length += read;
    if (read === 0 || length === MOST_BYTES) return buffer.toString('utf8', 0, length);
    if (length === buffer.length) buffer = Buffer.concat([buffer], length * 4);
  }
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
