import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/systemd/**', 'test/claude/**'],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    // The tests mostly wait on other processes, so more workers than cores pays.
    maxWorkers: 4,
  },
});
