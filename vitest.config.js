import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const IS_LINUX = process.platform === "linux";
const LINUX = { name: "linux", description: "They need bubblewrap's namespaces, /proc or GNU tar.", skip: !IS_LINUX };
if (!IS_LINUX)
  process.stderr.write(`This is not Linux, so the tests tagged "linux" are skipped. ${LINUX.description}\n`);

const suite = (name, options) => ({
  test: {
    name,
    tags: [LINUX],
    include: [`tests/${name}/**/*.test.js`],
    // Node loads the build itself, as it does for users, and far sooner than Vite would.
    server: { deps: { external: [/\/dist\//] } },
    ...options,
  },
});

/** Files that register no host can share a process, and load the build once. */
const SHARING = { isolate: false };

/** Simulations and searches for bad input that take minutes. `npm test` leaves them to `npm run test:all`. */
const SLOW = [
  "stats/ablation",
  "stats/simulations",
  "stats/sequential",
  "stats/power",
  "features/tune/tune",
  "trial/yaml",
].map((name) => `tests/unit/${name}.test.js`);

/** The tests with a real host that `npm test` runs. They need only Claude Code and Codex. */
const SMOKE = ["tests/hosts/getting-started.test.js"];

const LONGEST = [
  /package\//,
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
      suite("unit", { ...SHARING, testTimeout: 120_000, exclude: SLOW }),
      suite("slow", { ...SHARING, testTimeout: 300_000, include: SLOW }),
      suite("cli", { ...SHARING, testTimeout: 180_000, hookTimeout: 180_000 }),
      suite("contract", { ...SHARING, testTimeout: 300_000 }),
      suite("smoke", { testTimeout: 600_000, include: SMOKE }),
      suite("hosts", { testTimeout: 600_000, hookTimeout: 600_000, exclude: SMOKE }),
      suite("package", { testTimeout: 900_000 }),
      suite("reference", { ...SHARING, testTimeout: 180_000 }),
    ],
  },
});
