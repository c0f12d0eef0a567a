const [name, ...args] = process.argv.slice(2);

// What runs all day skips the argument parser, which would cost it a third of a Node start.
if (name === 'hook' && args.length === 0) {
  void import('./run-hook.ts').then(({ runHook }) => runHook());
} else if (name === 'tick' && args.every((arg) => arg === '--recheck')) {
  void import('./run-tick.ts').then(({ runTick }) => runTick({ recheck: args.length > 0 }));
} else {
  void import('./program.ts').then(({ runProgram }) => runProgram(name));
}
