import { statSync } from 'node:fs';
import { join } from 'node:path';
import { botFolder } from '../config/bot-session.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { run } from '../system/run.ts';
import { until } from '../system/wait.ts';
import { peekState } from '../watchdog/store/store.ts';
import { startFailures as say } from './lexicon.ts';
import type { Manager } from './manager.ts';
import { BOT, SERVICE } from './units.ts';

async function errorWithJournal(what: string, since: number): Promise<UserError> {
  const filter = ['-t', 'mcp-watchdog', `--since=@${Math.floor(since / 1000)}`];
  const { stdout } = await run('journalctl', ['-q', '-o', 'cat', '-n', '5', ...filter]);
  return new UserError([what, stdout, say.seeJournal].filter(Boolean).join('\n'));
}

/** Throws unless a tick under systemd succeeds and writes the expected state. A drop-in can send it elsewhere. */
export async function verifyTick(manager: Manager, { state_dir }: Settings): Promise<void> {
  const since = Date.now();
  const lastTickAt = (): number | undefined => attempt(() => peekState(state_dir).state.lastTickAt);
  const before = lastTickAt();
  const tick = async (): Promise<boolean> => {
    if (!(await manager.run('start', SERVICE)).ok) throw await errorWithJournal(say.tick, since);
    return lastTickAt() !== before;
  };
  // The first start may only have joined a tick that was ending.
  if ((await tick()) || (await tick())) return;
  throw new UserError(say.noState(state_dir, manager.commandLine('cat', SERVICE)));
}

export async function verifyBot(manager: Manager, settings: Settings): Promise<void> {
  const since = Date.now();
  await manager.runOrThrow('enable', BOT);
  await manager.runOrThrow('restart', BOT);
  const isUp = (): boolean => (attempt(() => statSync(join(botFolder(settings), 'bot.pid')).mtimeMs) ?? 0) >= since;
  const hasFailed = async (): Promise<boolean> => (await manager.show(BOT)).ActiveState !== 'active';
  await until(async () => isUp() || (await hasFailed()), 20_000, 200);
  if (!isUp() || (await hasFailed())) throw await errorWithJournal(say.bot, since);
}
