#!/usr/bin/env node
import { enableCompileCache } from './compile-cache.ts';

const [name, ...args] = process.argv.slice(2);

// The two commands that run all day skip the argument parser, which would cost a third of a Node start.
if (name === 'hook' && args.length === 0) {
  void import('./run-hook.ts').then(({ runHook }) => runHook());
} else {
  enableCompileCache();
  if (name === 'tick' && args.every((arg) => arg === '--recheck')) {
    void import('./run-tick.ts').then(({ runTick }) => runTick({ recheck: args.length > 0 }));
  } else {
    void import('./program.ts').then(({ runProgram }) => runProgram(name));
  }
}
