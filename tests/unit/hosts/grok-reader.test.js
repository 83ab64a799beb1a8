import { expect, test } from "vitest";
import { grok } from "../../../src/hosts/grok/index.ts";
import { createSessionId } from "../../../src/hosts/grok/transcript.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { TraceBuilder } from "../../../src/trace/builder.ts";

const [MAIN, CHILD] = [`work/${createSessionId()}`, "work/child"];
const SYSTEM = { type: "system", content: "" };
const PROMPT = { type: "user", content: "Go." };
const END = { type: "end", stopReason: "end_turn" };
const says = (content, ...calls) => ({
  type: "assistant",
  content,
  tool_calls: calls.map(([id, name]) => ({ id, name, arguments: "{}" })),
});
const gets = (tool_call_id, content) => ({ type: "tool_result", tool_call_id, content });
const at = (ms, type, more) => ({ ts: new Date(ms).toISOString(), type, ...more });
const ran = (ms, tool_call_id, outcome = "success") => at(ms, "tool_completed", { tool_call_id, outcome });
const retry = (update) => ({ params: { update: { sessionUpdate: "retry_state", ...update } } });

/** With a refused call, a failed request, a compaction, and a sub-agent that inherits a history. */
const RUN = {
  stream: [END],
  [`${MAIN}/chat_history.jsonl`]: [
    ...[SYSTEM, PROMPT, says("First.", ["a", "read_file"], ["b", "write"]), gets("b", "Hook denied: no")],
    ...[gets("a", "The body."), SYSTEM, says("First.", ["a", "read_file"], ["b", "write"]), gets("a", "[pruned]")],
    ...[says("", ["a", "spawn_subagent"]), gets("a", "Child done."), says("Done.")],
  ],
  [`${MAIN}/events.jsonl`]: [
    at(1, "turn_started", { conversation_message_count: 1 }),
    ...[at(10, "loop_started"), at(11, "first_token"), at(12, "tool_started"), ran(13, "a")],
    ...[at(20, "loop_started"), at(21, "first_token")],
    ...[at(30, "loop_started"), at(31, "tool_started"), ran(49, "a")],
    ...[at(50, "loop_started"), at(51, "first_token"), at(52, "turn_ended")],
  ],
  [`${CHILD}/chat_history.jsonl`]: [
    ...[SYSTEM, PROMPT, says("Earlier."), PROMPT],
    ...[says("", ["a", "run_terminal_command"]), gets("a", "exit: 1"), says("Child done.")],
  ],
  [`${CHILD}/events.jsonl`]: [
    at(32, "turn_started", { conversation_message_count: 3 }),
    ...[at(33, "loop_started"), at(34, "tool_started"), ran(35, "a", "error")],
    ...[at(40, "loop_started"), at(41, "first_token"), at(42, "turn_ended")],
  ],
};

/** Without `random`, one source after another. */
function traceOf(sources, random = () => 0) {
  const builder = new TraceBuilder(grok.reader());
  let left = Object.entries(sources).map(([source, lines]) => [source, [...lines]]);
  while (left.length > 0) {
    const [source, lines] = left[Math.floor(random() * left.length)];
    builder.push(JSON.stringify(lines.shift()), source);
    left = left.filter(([, rest]) => rest.length > 0);
  }
  return builder.trace();
}

test("each reply is paired with its own times and outputs", () => {
  const { turns, end, unknownLines } = traceOf(RUN);
  const results = (calls) => calls.map(({ outcome, output }) => `${outcome}: ${output}`);
  expect(turns.map((turn) => [turn.agent, turn.startedAt, turn.endedAt, turn.text, results(turn.calls)])).toEqual([
    ["main", 11, 20, "First.", ["ok: The body.", "denied: Hook denied: no"]],
    ["main", 31, 50, "", ["ok: Child done."]],
    ["child", 34, 40, "", ["failed: exit: 1"]],
    ["child", 41, 42, "Child done.", []],
    ["main", 51, 52, "Done.", []],
  ]);
  expect({ end, unknownLines }).toEqual({ end: { fault: null }, unknownLines: 0 });
});

test("the trace is the same however the files are mixed", () => {
  for (let seed = 0; seed < 300; seed++) expect(traceOf(RUN, makeRandom("mix", seed))).toEqual(traceOf(RUN));
});

test("an answer with no first token is a turn, and a last loop that asked nothing is none", () => {
  const [history, events] = [`${MAIN}/chat_history.jsonl`, `${MAIN}/events.jsonl`];
  const ending = (...lines) => [...RUN[events].slice(0, -2), ...lines, at(52, "turn_ended", { outcome: "completed" })];
  const answered = traceOf({ ...RUN, [events]: ending(at(51, "phase_changed", { phase: "waiting_for_model" })) });
  const halted = traceOf({ ...RUN, [events]: ending(), [history]: RUN[history].slice(0, -1) });
  expect([answered.turns.at(-1).text, answered.end]).toEqual(["Done.", { fault: null }]);
  expect([halted.turns.length, halted.end]).toEqual([4, { fault: null }]);
});

test.each(["chat_history", "events"])("a run does not look finished if its %s file stops short", (name) => {
  const source = `${MAIN}/${name}.jsonl`;
  for (let length = 1; length < RUN[source].length; length++)
    expect(traceOf({ ...RUN, [source]: RUN[source].slice(0, length) }).end, `${length} lines`).toBeNull();
});

test.each([
  ["API error (status 429 Too Many Requests): Slow down.", "rate-limit"],
  ["API error (status 429 Too Many Requests): subscription:free-usage-exhausted", "quota"],
  ["API error (status 403 Forbidden): You have run out of credits.", "quota"],
  ["API error (status 404 Not Found): No such model.", "request"],
  ["API error (status 503 Service Unavailable): Later.", "provider"],
])("%s is %s, whichever source is read first", (reason, kind) => {
  const stream = [{ type: "error", message: "No status here." }];
  const updates = { [`${MAIN}/updates.jsonl`]: [retry({ type: "exhausted", reason })] };
  expect(traceOf({ stream, ...updates }).end.fault.kind).toBe(kind);
  expect(traceOf({ ...updates, stream }).end.fault.kind).toBe(kind);
});

test("a listing gives each description, or past its budget only the names", () => {
  const shown = (items) =>
    grok.skills.listed(
      `The following skills are available for use:\n\n${items}\n\nThe following workflows are available:\n\n- flow: No skill\n  Absolute path: /f`,
    );
  expect(shown("- a: One\n- two\n  Use when: now\n  Absolute path: /a\n- b: Two\n  Absolute path: /b")).toEqual([
    { name: "a", description: "One\n- two\n  Use when: now", parts: ["One\n- two", "now"] },
    { name: "b", description: "Two", parts: ["Two"] },
  ]);
  expect(shown("- a\n... and 3 more skills in /x")).toEqual([{ name: "a", description: null }]);
});
