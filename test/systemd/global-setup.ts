import { prepareShare } from './share.ts';

export default async function setup(): Promise<() => void> {
  const { dir, remove } = await prepareShare();
  process.env.BOX_SHARE = dir;
  return remove;
}
