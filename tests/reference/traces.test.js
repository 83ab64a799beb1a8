// Recordings of the real Claude Code and Codex against a scripted model, each with its ground truth.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { reference } from "./data.js";
import { testRecordings } from "./recordings.js";

const file = (path) => reference("hosts/claude-codex/traces", path);
const { hosts } = JSON.parse(readFileSync(file("index.json"), "utf8"));

const SKILL = { name: "greet", text: "GREET-BODY: always say hello.\n" };
/** What the scripted model reported for each reply. */
const tokensOf = (replies) => ({
  input: 1000 * replies,
  cached: 700 * replies,
  cacheWrite: 200 * replies,
  output: 50 * replies,
});
const FAULTS = { "api-401": "auth", "api-429": "rate-limit", "api-500": "provider" };
const NO_LOAD = { skillBodyReachedModel: false, skillSeenBeforeFirstEdit: false, loadedIn: null };

/** Where the body first reached the model, read off each script. The rest load it in the first reply, or not at all. */
const LOADED_IN = {
  "claude-code": { explicit: "prompt", "mcp-hook": "main 4", subagent: "child 1", "subagent-background": "child 1" },
  codex: { explicit: "prompt", "mcp-hook": "main 3", subagent: "child 1" },
};

const LIMITS = {
  "claude-code": {
    explicit: {
      why: "only the replayed prompt shows that /name was expanded, and it was not recorded",
      shows: NO_LOAD,
    },
    failed: { why: "a grep that finds nothing exits 1, though the host calls it no error", outcomes: { 8: "failed" } },
    schema: { why: "the structured answer is no call", shows: { calls: [] } },
    killed: {
      why: "the killed call is answered as a failure, and without partial messages no reply ends or is counted",
      outcomes: { 2: "failed" },
      shows: { tokens: null, unfinishedTurns: 1 },
    },
  },
  codex: {
    "direct-tools": {
      why: "a write that Codex's own sandbox refuses is a command that fails",
      outcomes: { 4: "failed" },
    },
    denied: {
      why: "Codex's own sandbox refuses a write as a read-only disk does, and leaves no record of the first command",
      outcomes: { 2: "ok", 5: "ok", 6: "failed" },
    },
    killed: { why: "the killed command is answered as a failure", outcomes: { 2: "failed" } },
    schema: {
      why: "turns and tokens are read from the rollout, which was not recorded",
      shows: { replies: 0, tokens: null, tokensComplete: false },
    },
  },
};

/** Claude Code fills in this default before it prints the call. */
const withDefaults = ({ name, input }) => (name === "Edit" ? { ...input, replace_all: false } : input);

function recordingsOf(host) {
  return Object.entries(hosts[host].scenarios).map(([name, scenario]) => {
    const { modelRequests, skillBodyReachedModel, skillSeenBeforeFirstEdit, filesChanged, calls = [] } = scenario;
    const fault = FAULTS[name] ?? null;
    const isKilled = calls.some(({ outcome }) => outcome === "killed");
    const truth = {
      calls: calls.map(({ namespace, ...call }) => ({ ...call, input: withDefaults(call) })),
      replies: fault ? 0 : modelRequests,
      skillBodyReachedModel,
      skillSeenBeforeFirstEdit,
      loadedIn: skillBodyReachedModel ? (LOADED_IN[host][name] ?? "main 1") : null,
      filesChanged,
      unfinishedTurns: 0,
      tokens: fault ? null : tokensOf(modelRequests),
      tokensComplete: !fault && !isKilled,
      end: isKilled ? null : (fault ?? "ok"),
      firstNotice: fault,
    };
    const transcripts = scenario.rollouts?.map(file);
    return { name, stream: file(scenario.stream), transcripts, truth, limit: LIMITS[host][name] };
  });
}

test("all 28 recordings are there", () => {
  expect([...recordingsOf("claude-code"), ...recordingsOf("codex")]).toHaveLength(28);
});

testRecordings("claude", SKILL, recordingsOf("claude-code"));
testRecordings("codex", SKILL, recordingsOf("codex"));
