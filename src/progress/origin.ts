import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { channelDirOf, claudeDirOf, readAccess, readToken } from '../config/channel.ts';
import { ancestorsOf, type ProcessId, readProcess } from '../system/process.ts';
import { botId } from '../telegram/client.ts';
import { isGroup, type Origin } from './event.ts';

type Address = Pick<Origin, 'chatId' | 'topicId' | 'messageId'>;

/** Only the tag that opens the prompt is Claude Code's own: all that follows is the sender's text. */
export function addressIn(prompt: string): Address | undefined {
  const tag = /^\s*<channel((?:\s+\w+="[^"]*")+)\s*>/.exec(prompt.slice(0, 16_384))?.[1] ?? '';
  const attributes = [...tag.matchAll(/(\w+)="([^"]*)"/g)];
  const read = (name: string): string => attributes.find(([, key]) => key === name)?.[2] ?? '';
  const id = (text: string): number | undefined => (/^[1-9]\d*$/.test(text) ? Number(text) : undefined);
  if (!/telegram/i.test(read('source')) || !/^-?\d+$/.test(read('chat_id'))) return undefined;
  return {
    chatId: read('chat_id'),
    topicId: id(read('message_thread_id') || read('thread_id') || read('topic_id')),
    messageId: id(read('message_id')),
  };
}

/** In the plugin's order: the environment, then the folder. */
export function tokensFor(channelDir: string): string[] {
  return [process.env.TELEGRAM_BOT_TOKEN, readToken(channelDir)].flatMap((token) => token || []);
}

function findClaude(claudeDir: string): ProcessId | undefined {
  // Versions before 2.1.214 do not set CLAUDE_PID.
  const given = Number(process.env.CLAUDE_PID);
  if (given > 0) {
    // No process starts at -1, so a claude that is already gone reads as dead.
    return { pid: given, start: readProcess(given)?.start ?? -1 };
  }
  const self = readProcess(process.pid);
  const found = (self ? ancestorsOf(self, 4) : []).find(
    ({ pid, comm }) => comm === 'claude' || existsSync(join(claudeDir, 'sessions', `${pid}.json`)),
  );
  return found && { pid: found.pid, start: found.start };
}

/** Undefined unless the prompt came from a Telegram chat that this session allows. */
export function originOf(prompt: string, transcript?: string): Origin | undefined {
  const address = addressIn(prompt);
  if (!address) return undefined;
  const channelDir = channelDirOf(process.env);
  const access = readAccess(channelDir);
  const allowed = isGroup(address) ? Object.keys(access?.groups ?? {}) : access?.allowFrom;
  const [token] = tokensFor(channelDir);
  if (!token || !allowed?.includes(address.chatId)) return undefined;
  const claudeDir = resolve(claudeDirOf(process.env));
  return { ...address, botId: botId(token), channelDir, claudeDir, transcript, claude: findClaude(claudeDir) };
}
