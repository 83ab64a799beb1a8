// Recordings of the real OpenCode against a scripted model. They are of its plain stream, without our plugin's lines.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { reference } from "./data.js";
import { testRecordings } from "./recordings.js";

const file = (path) => reference("hosts/other-hosts/traces", path);
const traces = JSON.parse(readFileSync(file("index.json"), "utf8")).traces.filter(({ host }) => host === "opencode");

const SKILL = { name: "greet", text: "BODY of greet. Read references/style.md first.\n" };
const FAULTS = { 401: "auth", 429: "rate-limit" };
/** A command that was killed has no outcome. */
const OUTCOMES = { "ran, exit 1": "failed", "ran, killed": null };
/** What the scripted model reported for each reply. */
const tokensOf = (replies) => ({ input: 1000 * replies, cached: 600 * replies, cacheWrite: 0, output: 50 * replies });

/** Where the body first reached the model, and whether that was before the first edit, read off each script. */
const LOADS = {
  "load-then-edit": ["main 1", true],
  parallel: ["main 1", false],
  confined: ["main 5", true],
  "mcp-subagent": ["child 1", true],
};

const callsOf = (agent, calls = []) =>
  calls
    .filter(({ outcome }) => outcome !== "never requested")
    .map(({ turn, tool, args, outcome }) => ({
      agent,
      response: turn + 1,
      name: tool,
      input: args,
      outcome: outcome in OUTCOMES ? OUTCOMES[outcome] : outcome,
    }));

const UNSEEN = { skillBodyReachedModel: false, skillSeenBeforeFirstEdit: null, loadedIn: null, filesChanged: [] };

const LIMITS = {
  parallel: ({ calls }) => ({ why: "calls come in the order in which they end", shows: { calls: calls.toReversed() } }),
  failures: ({ calls }) => ({
    why: "the host's own complaint takes the place of an unknown tool's input",
    shows: { calls: calls.with(4, { ...calls[4], input: { tool: "no_such_tool", error: expect.any(String) } }) },
  }),
  "mcp-subagent": ({ calls }) => ({
    why: "only our plugin shows a sub-agent's replies, calls and tokens",
    shows: { ...UNSEEN, calls: calls.filter(({ agent }) => agent === "main"), replies: 4, tokens: tokensOf(4) },
  }),
  killed: () => ({ why: "only our plugin shows a call before it ends", shows: { ...UNSEEN, calls: [] } }),
};

function recordingOf(trace) {
  const name = basename(trace.file, ".jsonl");
  const fault = FAULTS[trace.apiStatus] ?? null;
  const isAnswered = !fault && name !== "killed" && name !== "ask-auto-rejected";
  const [own, child] = [callsOf("main", trace.calls), callsOf("child", trace.childCalls)];
  const repliesOf = (calls) => (calls.length > 0 ? calls.at(-1).response + Number(isAnswered) : 0);
  const replies = repliesOf(own) + repliesOf(child);
  const [loadedIn = null, isInTime = false] = LOADS[name] ?? [];
  const truth = {
    calls: [...own, ...child],
    replies,
    skillBodyReachedModel: loadedIn !== null,
    skillSeenBeforeFirstEdit: trace.changedFiles.length > 0 ? isInTime : null,
    loadedIn,
    filesChanged: trace.changedFiles,
    tokens: fault || name === "killed" ? null : tokensOf(replies),
    end: fault ?? (isAnswered ? "ok" : null),
    firstNotice: fault,
  };
  return { name, stream: file(trace.file), truth, limit: LIMITS[name]?.(truth) };
}

test("all 11 recordings are there", () => {
  expect(traces).toHaveLength(11);
});

testRecordings("opencode", SKILL, traces.map(recordingOf));
