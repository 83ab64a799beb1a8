// Recordings of the real Copilot CLI against a scripted model. Only the stream was kept, and it holds no token counts.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { reference } from "./data.js";
import { testRecordings } from "./recordings.js";

const file = (path) => reference("hosts/other-hosts/traces", path);
const traces = JSON.parse(readFileSync(file("index.json"), "utf8")).traces.filter(({ host }) => host === "copilot-cli");

/** Where the skill was loaded, read off each recording's description. */
const LOADED_IN = { "load-then-edit": "main 1", denied: "main 1", "mcp-subagent": "child 1" };

const callsOf = (agent, calls) =>
  calls.map(({ turn, tool, args, outcome }) => ({
    agent,
    response: turn + 1,
    name: tool,
    input: args,
    outcome: outcome === "ran, exit 1" ? "failed" : outcome,
  }));

const recordings = traces.map(({ file: path, calls, childCalls = [], changedFiles, apiStatus, exitCode }) => {
  const name = /([\w-]+)\.jsonl$/.exec(path)[1];
  const loadedIn = LOADED_IN[name] ?? null;
  // One call a reply, and then each agent's answer.
  const replies = [calls, childCalls].reduce((sum, own) => sum + (own.length > 0 ? own.length + 1 : 0), 0);
  const truth = {
    calls: [...callsOf("main", calls), ...callsOf("child", childCalls)],
    replies,
    skillBodyReachedModel: loadedIn !== null,
    skillSeenBeforeFirstEdit: changedFiles.length > 0 ? true : null,
    loadedIn,
    filesChanged: changedFiles,
    unfinishedTurns: 0,
    tokens: null,
    end: exitCode === 0 ? "ok" : "auth",
    firstNotice: apiStatus === 401 ? "auth" : null,
  };
  return { name, stream: file(path), truth };
});

test("all 5 recordings are there", () => expect(recordings).toHaveLength(5));

testRecordings("copilot", { name: "greet", text: "GREET-BODY: always say hello.\n" }, recordings);
