import { realpathSync } from 'node:fs';
import { findOnPath } from '../system/command-line.ts';
import { attempt } from '../system/files.ts';

/** What npm, npx and fnm put on the PATH for one command or one shell. */
const TEMPORARY = /\/node_modules\/\.bin$|\/node-gyp-bin$|\/fnm_multishells\//;

/** Joins PATHs in order, without the folders that will be gone when the timer runs. */
export function lastingPath(...paths: (string | undefined)[]): string {
  const folders = paths
    .flatMap((path) => path?.split(':') ?? [])
    .map((folder) => (folder.includes('/fnm_multishells/') && attempt(() => realpathSync(folder))) || folder);
  return [...new Set(folders)].filter((folder) => folder.startsWith('/') && !TEMPORARY.test(folder)).join(':');
}

/** The path of the running Node. A link to it on the PATH is preferred, because a link survives a Node upgrade. */
export function lastingNode(path: string): string {
  return findOnPath('node', path).find((file) => realpathSync(file) === process.execPath) ?? process.execPath;
}
