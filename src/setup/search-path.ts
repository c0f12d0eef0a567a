import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../system/files.ts';

/** What npm, npx and fnm put on the PATH for one command or one shell. */
const FLEETING = /\/node_modules\/\.bin$|\/node-gyp-bin$|\/fnm_multishells\//;

/** One PATH of the folders that a timer can rely on, first come first. */
export function lastingPath(...paths: (string | undefined)[]): string {
  const folders = paths
    .flatMap((path) => path?.split(':') ?? [])
    .map((folder) => (folder.includes('/fnm_multishells/') && attempt(() => realpathSync(folder))) || folder);
  return [...new Set(folders)].filter((folder) => folder.startsWith('/') && !FLEETING.test(folder)).join(':');
}

export function findOnPath(program: string, path: string): string[] {
  const isProgram = (file: string): boolean => {
    const stats = attempt(() => statSync(file));
    return Boolean(stats?.isFile() && stats.mode & 0o111);
  };
  return path
    .split(':')
    .map((folder) => join(folder, program))
    .filter(isProgram);
}

/** This Node, by its name on the PATH if it has one: such a link outlasts an upgrade, and its target may not. */
export function lastingNode(path: string): string {
  return findOnPath('node', path).find((file) => realpathSync(file) === process.execPath) ?? process.execPath;
}
