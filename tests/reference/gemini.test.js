// Recordings of the real Gemini CLI against a scripted model. Only the stream was kept, and not the chats.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { reference } from "./data.js";
import { testRecordings } from "./recordings.js";

const file = (path) => reference("hosts/other-hosts/traces", path);
const traces = JSON.parse(readFileSync(file("index.json"), "utf8")).traces.filter(({ host }) => host === "gemini-cli");

/** Where the skill was loaded, read off each recording's description. */
const LOADED_IN = { "load-then-edit": "main 1", "mcp-subagent": "child 1" };
/** The description gives this too: the child made more requests than it has calls. */
const CHILD_REQUESTS = 5;

/** What the scripted model reported for each request. 20 of the output are thoughts. */
const tokensOf = (requests) => ({
  input: 1000 * requests,
  cached: 600 * requests,
  cacheWrite: 0,
  output: 50 * requests,
});

const callsOf = (agent, calls) =>
  calls.map(({ turn, tool, args, outcome }) => ({
    agent,
    response: turn + 1,
    name: tool,
    input: args,
    outcome: outcome === "ran, exit 1" ? "failed" : outcome,
  }));

const LIMITS = {
  failures: () => ({ why: "a command's exit code is only in the chat", outcomes: { 3: "ok" } }),
  "mcp-subagent": (calls) => ({
    why: "a sub-agent's calls are only in its chat, though its tokens are in the total",
    shows: {
      calls: callsOf("main", calls),
      replies: calls.length + 1,
      skillBodyReachedModel: false,
      skillSeenBeforeFirstEdit: null,
      loadedIn: null,
      filesChanged: [],
    },
  }),
};

const recordings = traces.map(({ file: path, calls, childCalls = [], changedFiles, apiStatus }) => {
  const name = /([\w-]+)\.jsonl$/.exec(path)[1];
  const loadedIn = LOADED_IN[name] ?? null;
  // One call a reply, and then the answer.
  const replies = apiStatus ? 0 : calls.length + 1 + (childCalls.length > 0 ? CHILD_REQUESTS : 0);
  const truth = {
    calls: [...callsOf("main", calls), ...callsOf("child", childCalls)],
    replies,
    skillBodyReachedModel: loadedIn !== null,
    skillSeenBeforeFirstEdit: changedFiles.length > 0 ? true : null,
    loadedIn,
    filesChanged: changedFiles,
    unfinishedTurns: 0,
    tokens: apiStatus ? null : tokensOf(replies),
    end: apiStatus === 401 ? "auth" : "ok",
  };
  return { name, stream: file(path), truth, limit: LIMITS[name]?.(calls) };
});

test("all 5 recordings are there", () => expect(recordings).toHaveLength(5));

testRecordings("gemini", { name: "greet", text: "GREET-BODY: always say hello.\n" }, recordings);
