import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/systemd/**', 'test/claude/**'],
    // Each worker loads the sources once, and keeps its process for running the command.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    testTimeout: 30_000,
    hookTimeout: 30_000,
    // Many tests wait on timers and other processes, so more workers than cores pays.
    maxWorkers: 6,
  },
});
