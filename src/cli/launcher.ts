#!/usr/bin/env node
// Loads the bundles beside it through V8's code cache: compiling them anew is a third of a healthy tick.
// Node's own enableCompileCache() would do, but Node 20 lacks it.
import { accessSync, constants, mkdirSync, readFileSync, statSync } from 'node:fs';
import { Script } from 'node:vm';
import { attempt, writeAtomically } from '../system/files.ts';

/** A hash of all the bundles. V8 itself tells one source from another only by length. */
declare const BUILD_ID: string;

const dist = import.meta.dirname;
// Only in a folder of our own: a cache is code, and under sudo root must leave nothing in a user's.
const isOurs = (folder: string): boolean => attempt(() => statSync(folder).uid) === process.geteuid?.();
const { HOME = '/no/home' } = process.env;
const cacheRoot = isOurs(dist) ? `${dist}/cache` : isOurs(HOME) ? `${HOME}/.cache/mcp-watchdog` : '/dev/null';
const cacheDir = `${cacheRoot}/${BUILD_ID}-${process.version}-${process.arch}`;
const loaded = new Map<string, { exports: unknown }>();

function compileAndCache(source: string, filename: string, cacheFile: string): Script {
  mkdirSync(cacheDir, { recursive: true });
  accessSync(cacheDir, constants.W_OK);
  // Without this, the cache would hold only the top level.
  const { setFlagsFromString } = require('node:v8');
  setFlagsFromString('--no-lazy');
  const whole = new Script(source, { filename });
  setFlagsFromString('--lazy');
  writeAtomically(cacheFile, whole.createCachedData(), 0o644);
  return whole;
}

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const [filename, cacheFile] = [`${dist}${name.slice(1)}`, `${cacheDir}${name.slice(1)}.v8`];
  const source = `(function (module, exports, require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  const cachedData = attempt(() => readFileSync(cacheFile));
  const cached = cachedData && new Script(source, { filename, cachedData });
  const compiled =
    cached?.cachedDataRejected === false ? cached : attempt(() => compileAndCache(source, filename, cacheFile));
  const script = compiled ?? new Script(source, { filename });
  const module = { exports: {} };
  loaded.set(name, module);
  script.runInThisContext()(module, module.exports, load, dist);
  return module.exports;
}

load('./main.cjs');
