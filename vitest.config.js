import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const suite = (name, options) => ({
  test: {
    name,
    include: [`tests/${name}/**/*.test.js`],
    // Node loads the build itself, as it does for users, and far sooner than Vite would.
    server: { deps: { external: [/\/dist\//] } },
    ...options,
  },
});

/** Files that register no host can share a process, and load the build once. */
const SHARING = { isolate: false };

const SIGNALS = "tests/hosts/interruption.test.js";

const LONGEST = [
  /conformance\/(opencode|gemini|copilot)/,
  /conformance\//,
  /hosts\/(gemini|examples|retries)/,
  /hosts\//,
];

/** A long file that starts last would leave the other cores idle. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => [...LONGEST, /./].findIndex((pattern) => pattern.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: ["tests/support/setup.js"],
    // Much of a host test is waiting, on a back-off or a timeout.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      suite("unit", { ...SHARING, testTimeout: 120_000 }),
      suite("cli", { ...SHARING, testTimeout: 180_000, hookTimeout: 180_000 }),
      suite("contract", { ...SHARING, testTimeout: 180_000 }),
      suite("hosts", { testTimeout: 600_000, hookTimeout: 600_000, exclude: [SIGNALS] }),
      // Last and alone: it holds the times within which a batch must end, which a starved machine would miss.
      suite("signals", { testTimeout: 300_000, include: [SIGNALS], sequence: { groupOrder: 1 } }),
      suite("package", { testTimeout: 900_000 }),
      suite("reference", { ...SHARING, testTimeout: 180_000 }),
    ],
  },
});
