import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/systemd/*.test.ts'],
    globalSetup: 'test/systemd/global-setup.ts',
    testTimeout: 150_000,
    hookTimeout: 90_000,
    maxWorkers: 3,
  },
});
