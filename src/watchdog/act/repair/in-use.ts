import { isStopped, type Process } from '../../../system/process.ts';
import { readScreen, registryOf } from '../../../terminal/read.ts';
import { IN_USE } from './restart-lexicon.ts';

/** What ending this claude now would interrupt, as a clause. Undefined when it is idle. */
export async function findUse(
  claude: Process & { configDir: string; worker?: Process },
  { countsDraft = false } = {},
): Promise<string | undefined> {
  if (isStopped(claude)) return IN_USE.suspended;
  const read = await readScreen(claude);
  const screen = read.ok ? read : undefined;
  if (screen?.isAttended) return IN_USE.typing;
  const status = registryOf(claude)?.status ?? screen?.status;
  if (status === 'busy' || status === 'shell') return IN_USE.busy;
  if (status === 'waiting') return IN_USE.waiting;
  return countsDraft && screen?.input ? IN_USE.draft : undefined;
}
