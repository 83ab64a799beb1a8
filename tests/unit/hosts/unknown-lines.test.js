// In a trial, a line of a new kind is counted, also when it is new only within a family that the reader knows.
import { expect, test } from "vitest";
import { getHost } from "../../../src/hosts/registry.ts";
import { TraceBuilder } from "../../../src/trace/builder.ts";

test.each([
  ["claude", "stream", { type: "novel" }],
  ["claude", "stream", { type: "system", subtype: "novel" }],
  ["claude", "stream", { type: "stream_event", event: { type: "novel" } }],
  ["codex", "stream", { type: "turn.novel" }],
  ["codex", "rollout.jsonl", { type: "event_msg", payload: { type: "novel" } }],
  ["codex", "rollout.jsonl", { type: "response_item", payload: { type: "novel" } }],
  ["opencode", "stream", { type: "novel", sessionID: "s" }],
  ["opencode", "stream", { type: "novel", sessionID: "s", part: { id: "p" } }],
  ["grok", "stream", { type: "novel" }],
  ["grok", "a/b/chat_history.jsonl", { type: "novel" }],
  ["grok", "a/b/events.jsonl", { type: "novel" }],
  ["grok", "a/b/updates.jsonl", { type: "novel" }],
  ["gemini", "stream", { type: "novel" }],
  ["gemini", "chat.jsonl", { type: "novel" }],
  ["copilot", "stream", { type: "novel" }],
  ["copilot", "stream", { type: "tool.novel" }],
])("%s counts a line in its %s such as %j", (host, source, line) => {
  const builder = new TraceBuilder(getHost(host).reader());
  builder.push(JSON.stringify(line), source);
  expect(builder.trace().unknownLines).toBe(1);
});
