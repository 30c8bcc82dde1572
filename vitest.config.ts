import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Many tests wait for processes and servers, so no core is kept free.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Tests import `mortise` as users do: the built package, untransformed.
    server: { deps: { external: [/\/dist\//] } },
  },
})
