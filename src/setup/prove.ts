import { statSync } from 'node:fs';
import { join } from 'node:path';
import { botFolder } from '../config/bot-session.ts';
import type { Settings } from '../config/settings.ts';
import { UserError } from '../system/errors.ts';
import { attempt } from '../system/files.ts';
import { run } from '../system/run.ts';
import { until } from '../system/wait.ts';
import { peekState } from '../watchdog/store/store.ts';
import type { Manager } from './manager.ts';
import { BOT, SERVICE } from './units.ts';

async function failure(what: string, tag: string, since: number): Promise<UserError> {
  const { stdout } = await run('journalctl', [
    '-q',
    '-t',
    tag,
    '-o',
    'cat',
    '-n',
    '5',
    `--since=@${Math.floor(since / 1000)}`,
  ]);
  return new UserError([what, stdout, `To see more: journalctl -t ${tag}`].filter(Boolean).join('\n'));
}

/** A tick that exits well but keeps its state elsewhere, as a drop-in can make it, is a failure too. */
export async function proveTick(manager: Manager, { state_dir }: Settings): Promise<void> {
  const since = Date.now();
  const lastTickAt = (): number | undefined => attempt(() => peekState(state_dir).state.lastTickAt);
  const before = lastTickAt();
  const tick = async (): Promise<boolean> => {
    if (!(await manager.ask('start', SERVICE)).ok)
      throw await failure('The tick failed under systemd.', 'mcp-watchdog', since);
    return lastTickAt() !== before;
  };
  // The first start may only have joined a tick that was ending.
  if ((await tick()) || (await tick())) return;
  throw new UserError(`The tick ran, but left no state in ${state_dir}. To see why: ${manager.typed('cat', SERVICE)}`);
}

export async function proveBot(manager: Manager, settings: Settings): Promise<void> {
  const since = Date.now();
  await manager.tell('enable', BOT);
  await manager.tell('restart', BOT);
  const isUp = (): boolean => (attempt(() => statSync(join(botFolder(settings), 'bot.pid')).mtimeMs) ?? 0) >= since;
  const hasFailed = async (): Promise<boolean> => (await manager.show(BOT)).ActiveState !== 'active';
  await until(async () => isUp() || (await hasFailed()), 20_000, 200);
  if (!isUp() || (await hasFailed())) throw await failure('The bot did not start.', 'mcp-watchdog-bot', since);
}
