import { onTestFinished } from 'vitest';
import { Box, type BoxOptions } from './box.ts';

export const SCOPES = ['user', 'system'] as const;

/** A box for the present test, with the session cc running. */
export async function bootWithSession(options: BoxOptions & { tmux?: boolean; session?: object } = {}): Promise<Box> {
  const box = new Box(options);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.log(await box.journal('-n 25').catch(String), await box.sent());
    await box.shutDown();
  });
  await box.boot();
  await box.startSession('cc', options.tmux, options.session);
  return box;
}
