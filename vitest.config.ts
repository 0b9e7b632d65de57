import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{packages,apps}/*/test/**/*.test.ts', 'test/**/*.test.ts'],
    // The checks before a release need the registry: `npm run test:release` runs them.
    exclude: ['test/release/**', '**/node_modules/**'],
    // Tests wait for events, so these limits only decide how soon a hang is reported.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    // Built packages load as they do for users, not through Vite's transform.
    server: { deps: { external: [/\/packages\/[^/]+\/dist\//] } },
  },
});
