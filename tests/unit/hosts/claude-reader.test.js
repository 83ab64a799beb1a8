// The lines have the shape that Claude Code 2.1.358 gave them in front of a scripted model.
import { expect, test } from "vitest";
import { reader } from "../../../src/hosts/claude/reader.ts";
import { decideTrigger } from "../../../src/score/trigger.ts";
import { TraceBuilder } from "../../../src/trace/builder.ts";
import { findExposures } from "../../../src/trace/exposure.ts";
import { buildTextIndex } from "../../../src/trace/text-index.ts";
import { lastLook } from "../../support/traces.js";

const BODY = "Greet everyone by their first name.\nNever use more than one exclamation mark.";
const INIT = { type: "system", subtype: "init", model: "m" };
const RESULT = { type: "result", subtype: "success" };
const user = (content) => ({ type: "user", uuid: "u", message: { content } });
const event = (type, rest) => ({ type: "stream_event", event: { type, ...rest } });

function reply(id, call) {
  const block = call
    ? { type: "tool_use", id: call.id, name: call.tool ?? "Bash", input: {} }
    : { type: "text", text: "Done." };
  return [
    { type: "system", subtype: "status", status: "requesting" },
    event("message_start", { message: { id } }),
    { type: "assistant", message: { id, content: [block] } },
    event("message_stop"),
    call ? user([{ type: "tool_result", tool_use_id: call.id, content: call.output ?? "" }]) : [],
  ];
}

function judged(should_trigger, ...lines) {
  const builder = new TraceBuilder(reader());
  for (const line of [INIT, lines].flat(Number.POSITIVE_INFINITY)) builder.push(JSON.stringify(line));
  const trace = builder.trace();
  const exposures = findExposures(trace, buildTextIndex([{ kind: "skill", name: "greet", text: BODY }], []));
  const run = { trace, exposures, looks: [lastLook(1)], subjects: ["greet"], required: new Set() };
  return decideTrigger({ should_trigger, before: "default", then_reads: [] }, run).verdict;
}

test("an advisor's tokens count in a run that was stopped before its result", () => {
  const iterations = [
    { type: "message", input_tokens: 100, output_tokens: 5 },
    { type: "advisor_message", input_tokens: 900, cache_read_input_tokens: 50, output_tokens: 70 },
  ];
  const builder = new TraceBuilder(reader());
  builder.push(JSON.stringify(event("message_start", { message: { id: "a", usage: { input_tokens: 100 } } })));
  builder.push(JSON.stringify(event("message_delta", { usage: { output_tokens: 5, iterations } })));
  expect(builder.trace().tokens).toMatchObject({ input: 1050, cached: 50, output: 75 });
});

test("replies that share an id are turns of their own", () => {
  expect(judged(true, reply("a", { id: "1", output: BODY }), reply("a"), RESULT)).toBe("fired");
});

test("the output of a call whose id was used before never reaches the model", () => {
  const calls = [reply("a", { id: "1" }), reply("b", { id: "1", output: BODY })];
  expect(judged(true, calls, reply("c"), RESULT)).toBe("missed");
});

test("a monitor's output is a load, and one that is not reported leaves the verdict unknown", () => {
  const monitor = reply("a", { id: "1", tool: "Monitor" });
  const notice = user(`<task-notification>\n<event>${BODY}</event>\n</task-notification>`);
  expect(judged(false, monitor, reply("b"), RESULT)).toBe("clean");
  expect(judged(false, monitor, notice, reply("b"), RESULT)).toBe("misfired");
  expect(judged(false, monitor, reply("b"), RESULT, INIT, reply("c"), RESULT)).toBe("unknown");
});

test("an agent that a background task woke is not clean until it has ended again", () => {
  const woken = [reply("a", { id: "1" }), reply("b"), RESULT, INIT];
  expect(judged(false, woken)).toBe("unknown");
  expect(judged(false, woken, reply("c"), RESULT)).toBe("clean");
});
