// Recordings of the real Grok Build against a scripted model. They hold its stream, and not its session folders.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { grok } from "../../src/hosts/grok/index.ts";
import { TraceBuilder } from "../../src/trace/builder.ts";
import { reference } from "./data.js";
import { testRecordings } from "./recordings.js";

const file = (path) => reference("hosts/other-hosts/traces", path);
const all = JSON.parse(readFileSync(file("index.json"), "utf8")).traces.filter(({ host }) => host === "grok-build");
const isOtherFormat = (entry) => entry.file.endsWith(".messages.jsonl");

const SKILL = { name: "greet", text: "BODY of greet. Read references/style.md first.\n" };
const FAULTS = { 401: "auth", 429: "rate-limit", 500: "provider" };

/** Where the body first reached the model, and whether that was before the first edit, read off each script. */
const LOADS = {
  "load-then-edit": ["main 1", true],
  denied: ["main 1", true],
  "hook-denied": ["main 1", true],
  "not-approved": ["main 1", null],
  parallel: ["main 1", false],
  "mcp-subagent": ["child 1", true],
  confined: ["main 5", true],
};

const callsOf = (agent, calls = []) =>
  calls
    .filter(({ outcome }) => outcome !== "never requested")
    .map(({ turn, tool, args, outcome }) => ({
      agent,
      response: turn + 1,
      name: tool,
      input: args,
      outcome: outcome === "ran, exit 1" ? "failed" : outcome,
    }));

function recordingOf(entry) {
  const name = basename(entry.file, ".jsonl");
  const [main, child] = [callsOf("main", entry.calls), callsOf("child", entry.childCalls)];
  const end = FAULTS[entry.apiStatus] ?? (name === "not-approved" ? "host" : "ok");
  const answers = Number(end === "ok") + Number(child.length > 0);
  const replies = (main.at(-1)?.response ?? 0) + (child.at(-1)?.response ?? 0) + answers;
  const [loadedIn = null, skillSeenBeforeFirstEdit = null] = LOADS[name] ?? [];
  const truth = {
    calls: [...main, ...child],
    replies,
    skillBodyReachedModel: loadedIn !== null,
    skillSeenBeforeFirstEdit,
    loadedIn,
    filesChanged: entry.changedFiles,
    // The model never got the results of the turn that was cancelled.
    unfinishedTurns: Number(end === "host"),
    tokens: replies ? { input: 1000 * replies, cached: 600 * replies, cacheWrite: 0, output: 50 * replies } : null,
    end,
  };
  return { name, stream: file(entry.file), truth, lacksTranscripts: true };
}

test("all 12 recordings are there", () => {
  expect(all).toHaveLength(12);
});

testRecordings("grok", SKILL, all.filter((entry) => !isOtherFormat(entry)).map(recordingOf));

test("the output format that we never ask for is counted as unknown, and shows no turn and no end", () => {
  const lines = readFileSync(file(all.find(isOtherFormat).file), "utf8")
    .trimEnd()
    .split("\n");
  const builder = new TraceBuilder(grok.reader());
  for (const line of lines) builder.push(line);
  expect(builder.trace()).toMatchObject({ unknownLines: lines.length, turns: [], end: null, tokens: null });
});
