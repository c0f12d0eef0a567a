// v1/ holds files as release 0.1.0 wrote them, for a user "alice". Every later release must open them: never edit one.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const V1 = 'test/formats/v1';
const EPOCH_MS = /(?<!\d)1[78]\d{11}(?!\d)/g;

export const readFixture = (path: string) => readFileSync(join(V1, path), 'utf8');

/** Copies a text file, or a folder of them, into a world, with its home and Bot API in place of theirs, and every time moved by `shift`. */
export function restore(world, from: string, to: string, shift = 0) {
  const adapt = (text: string) =>
    text
      .replaceAll('/home/alice', world.home)
      .replaceAll('-home-alice', world.home.replace(/[^a-z\d]/gi, '-'))
      .replaceAll('http://127.0.0.1:8081', world.api.url)
      .replace(EPOCH_MS, (time) => `${Number(time) + shift}`);
  const names = statSync(join(V1, from)).isDirectory() ? readdirSync(join(V1, from)) : [''];
  for (const name of names) world.writeFile(join(to, adapt(name)), adapt(readFixture(join(from, name))));
}

/** `path` is the same in the fixtures and in the state folder. */
export function restoreDatabase(world, path: string) {
  const target = join(world.stateDir, path);
  mkdirSync(dirname(target), { recursive: true });
  copyFileSync(join(V1, path), target);
}
