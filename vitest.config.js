import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const suite = (name, options) => ({ test: { name, include: [`tests/${name}/**/*.test.js`], ...options } });

export default defineConfig({
  test: {
    globalSetup: ["tests/support/setup.js"],
    // Most of a host test is waiting, on a back-off or a timeout.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      suite("unit", { testTimeout: 30_000 }),
      suite("cli", { testTimeout: 60_000 }),
      suite("hosts", { testTimeout: 300_000, hookTimeout: 300_000 }),
      suite("package", { testTimeout: 300_000 }),
      suite("reference", { testTimeout: 30_000 }),
    ],
  },
});
