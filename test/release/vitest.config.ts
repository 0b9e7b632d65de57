import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/release/**/*.test.ts'],
    globalSetup: 'test/release/install.ts',
    testTimeout: 900_000,
    hookTimeout: 900_000,
    // The tools under test use every core by themselves.
    fileParallelism: false,
  },
});
