import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatEvents, PATHS, parseResponse, WIRE_JSON } from "../../support/wire-formats.js";

const TEXT = 'Voilà "}\\ 🙂';
const CALL = { id: "a", name: "read", input: { path: "é" } };
const TOKENS = { input: 100, cached: 60, cacheWrite: 0, output: 30 };

const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
const delta = (index, delta) => ({ type: "content_block_delta", index, delta });
const item = (step, output_index, item) => ({ type: `response.output_item.${step}`, output_index, item });
const chunk = (delta, finish_reason = null) => ({ model: "m", choices: [{ delta, finish_reason }] });
const candidate = (parts, finishReason) => ({ modelVersion: "m", candidates: [{ content: { parts }, finishReason }] });

/** The same reply in each format, with reasoning, and with a tool that the provider runs. */
const STREAMS = {
  messages: [
    { type: "message_start", message: { model: "m", usage: { input_tokens: 40, cache_read_input_tokens: 60 } } },
    start(0, { type: "thinking" }),
    delta(0, { thinking: "Hmm." }),
    start(1, { type: "server_tool_use", id: "s", name: "web_search" }),
    delta(1, { partial_json: "{}" }),
    start(2, { type: "text", text: "" }),
    delta(2, { text: TEXT }),
    start(3, { type: "tool_use", id: "a", name: "read", input: {} }),
    delta(3, { partial_json: '{"path":' }),
    delta(3, { partial_json: '"é"}' }),
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { input_tokens: null, output_tokens: 30 } },
    { type: "message_stop" },
  ],
  responses: [
    { type: "response.created", response: { model: "m", error: null, output: [] } },
    item("done", 0, { type: "reasoning", content: [{ text: "Hmm." }] }),
    item("done", 1, { type: "web_search_call", id: "s" }),
    item("added", 2, { type: "message", content: [] }),
    { type: "response.output_text.delta", output_index: 2, delta: TEXT },
    item("done", 2, { type: "message", content: [{ type: "output_text", text: TEXT }] }),
    item("done", 3, { type: "function_call", id: "fc", call_id: "a", name: "read", arguments: '{"path":"é"}' }),
    {
      type: "response.completed",
      response: {
        output: [],
        usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 30 },
      },
    },
  ],
  chat: [
    chunk({ reasoning_content: "Hmm." }),
    chunk({ content: TEXT }),
    chunk({ tool_calls: [{ index: 0, id: "a", function: { name: "read", arguments: '{"path":' } }] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: '"é"}' } }] }),
    chunk({}, "tool_calls"),
    { choices: [], usage: { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 60 }, completion_tokens: 30 } },
  ],
  gemini: [
    { ...candidate([{ text: "Hmm.", thought: true }, { text: TEXT }]), usageMetadata: { promptTokenCount: 90 } },
    candidate([{ functionCall: { id: "a", name: "read", args: CALL.input } }]),
    {
      ...candidate([], "STOP"),
      usageMetadata: {
        promptTokenCount: 90,
        toolUsePromptTokenCount: 10,
        cachedContentTokenCount: 60,
        candidatesTokenCount: 20,
        thoughtsTokenCount: 10,
      },
    },
  ],
};
const REPLY = { model: "m", text: TEXT, calls: [CALL], tokens: TOKENS, ending: "complete", fault: null };

describe.each(Object.entries(STREAMS))("%s", (format, events) => {
  const stream = formatEvents(...events);
  const bodies = [stream, `\ufeff: hello\n\n${stream}`.replaceAll("\n", "\r\n"), JSON.stringify(events, null, 1)];

  test("the reply is the same however its bytes are split", () => {
    for (const body of bodies) {
      const length = Buffer.byteLength(body);
      const property = fc.property(fc.uniqueArray(fc.nat(length)), (offsets) => {
        const cuts = offsets.toSorted((a, b) => a - b);
        expect(parseResponse(format, body, { cuts })).toEqual({ ...REPLY, retryAfter: null, isOver: true });
      });
      fc.assert(property, { seed: 1, numRuns: 30, examples: [[[...Array(length).keys()]]] });
    }
  });

  test("it is over at its last event, and a stream that is cut before its finish reason has failed", () => {
    const finish = events.findIndex((event) => /stop_reason|completed|"tool_calls"}|STOP/.test(JSON.stringify(event)));
    for (const index of events.keys()) {
      const half = formatEvents(events[index]).slice(0, 20);
      const { isOver, ending, fault } = parseResponse(format, formatEvents(...events.slice(0, index)) + half);
      expect([isOver, ending]).toEqual([false, index > finish ? "complete" : "failed"]);
      if (index <= finish) expect(fault).toEqual({ kind: "provider", message: expect.stringContaining("cut off") });
    }
  });

  test.each(["<html>\n<b>Blocked</b>\u001b[2J", "Hello", '{"ok":true}', "[1]", "data: nonsense\n\n"])(
    "%j is not of the format",
    (body) => {
      const { ending, fault } = parseResponse(format, body);
      expect([ending, fault.kind]).toEqual(["failed", "provider"]);
      expect(fault.message).toMatch(/^[ -~]+is not of the [ -~]+$/);
      expect(fault.message).toContain(body.slice(0, 5));
    },
  );

  test("a reply that has lost an event is not complete", () => {
    const body = formatEvents(events[0], '{"broken', ...events.slice(1));
    expect(parseResponse(format, body)).toMatchObject({ ending: "failed", tokens: TOKENS });
  });
});

const ENDINGS = {
  messages: (stop_reason) => ({ type: "message", content: [], stop_reason }),
  responses: (reason) => ({ status: "incomplete", output: [], incomplete_details: { reason } }),
  chat: (finish_reason) => ({ choices: [{ message: {}, finish_reason }] }),
  gemini: (reason) => candidate([], reason),
};

test.each([
  ["messages", "end_turn pause_turn stop_sequence", "complete", undefined],
  ["messages", "max_tokens model_context_window_exceeded", "capped", "output-cap"],
  ["messages", "refusal", "refused", "refusal"],
  ["responses", "max_output_tokens", "capped", "output-cap"],
  ["responses", "content_filter", "refused", "refusal"],
  ["responses", "interrupted", "failed", "provider"],
  ["chat", "stop eos function_call", "complete", undefined],
  ["chat", "length", "capped", "output-cap"],
  ["chat", "content_filter", "refused", "refusal"],
  ["chat", "error abort", "failed", "provider"],
  ["gemini", "MAX_TOKENS", "capped", "output-cap"],
  ["gemini", "SAFETY PROHIBITED_CONTENT RECITATION", "refused", "refusal"],
  ["gemini", "MALFORMED_FUNCTION_CALL OTHER FINISH_REASON_UNSPECIFIED", "failed", "provider"],
])("%s: %s is %s", (format, reasons, ending, kind) => {
  for (const reason of reasons.split(" ")) {
    const response = parseResponse(format, ENDINGS[format](reason));
    expect([response.ending, response.fault?.kind]).toEqual([ending, kind]);
  }
});

test.each([
  ["responses", { status: "completed", output: [{ type: "message", content: [{ type: "refusal", refusal: "No." }] }] }],
  ["chat", formatEvents(chunk({ refusal: "No." }), chunk({}, "stop"))],
  ["gemini", { response: { promptFeedback: { blockReason: "OTHER", blockReasonMessage: "No." } } }],
])("%s: a refusal that has no finish reason of its own is quoted", (format, body) => {
  expect(parseResponse(format, body).fault).toEqual({ kind: "refusal", message: expect.stringMatching(/: No\.$/) });
});

test("a stream that is cut keeps the text and the usage that had come", () => {
  expect(parseResponse("messages", formatEvents(...STREAMS.messages.slice(0, 7)))).toMatchObject({
    text: TEXT,
    tokens: { ...TOKENS, output: 0 },
  });
  expect(parseResponse("responses", formatEvents(...STREAMS.responses.slice(0, 5))).text).toBe(TEXT);
  expect(parseResponse("gemini", JSON.stringify(STREAMS.gemini).slice(0, -9))).toMatchObject({
    calls: [CALL],
    tokens: { input: 90 },
    ending: "failed",
  });
});

test("a chat stream that is done with no finish reason is over, and has failed", () => {
  const response = parseResponse("chat", formatEvents(chunk({ content: "Hi" }), "[DONE]"));
  expect(response).toMatchObject({ isOver: true, ending: "failed" });
});

test("a Messages reply names its fallback model, and counts the steps that are billed apart", () => {
  const step = (type) => ({ type, input_tokens: 10, cache_creation_input_tokens: 5, output_tokens: 1 });
  const usage = { ...step(), iterations: [step("message"), step("compaction"), step("advisor_message")] };
  const content = [{ type: "fallback", to: { model: "other" } }];
  expect(parseResponse("messages", { model: "m", content, stop_reason: "end_turn", usage })).toMatchObject({
    model: "other",
    tokens: { input: 45, cached: 0, cacheWrite: 15, output: 3 },
  });
});

const usage = {
  prompt_tokens: 100,
  completion_tokens: 30,
  total_tokens: 130,
  prompt_tokens_details: { cached_tokens: 60 },
};
test.each([
  ["OpenAI", { ...usage, completion_tokens_details: { reasoning_tokens: 20 } }, TOKENS],
  ["xAI", { ...usage, completion_tokens: 10, completion_tokens_details: { reasoning_tokens: 20 } }, TOKENS],
  ["DeepSeek", { prompt_tokens: 100, completion_tokens: 30, prompt_cache_hit_tokens: 60 }, TOKENS],
  ["a server that counts the cache apart", { ...usage, prompt_tokens: 40 }, TOKENS],
  ["a server that does not count", { prompt_tokens: 0, completion_tokens: 0 }, null],
])("the chat usage of %s", (_, usage, tokens) => {
  expect(parseResponse("chat", { ...ENDINGS.chat("stop"), usage }).tokens).toEqual(tokens);
});

test("Responses calls are those that the host must answer", () => {
  const output = [
    { type: "custom_tool_call", call_id: "a", name: "exec", namespace: "functions", input: "{}" },
    { type: "tool_search_call", call_id: "b", execution: "client", arguments: { query: "q" } },
    { type: "tool_search_call", execution: "server", arguments: {} },
    { type: "local_shell_call", call_id: "c", action: { command: ["ls"] } },
    { type: "function_call", call_id: "d", name: "read", arguments: '{"pa' },
    { type: "mcp_call", id: "e", name: "remote" },
  ];
  const events = output.map((one) => item("done", undefined, one));
  expect(parseResponse("responses", formatEvents(...events, { type: "response.completed" })).calls).toEqual([
    { id: "a", name: "exec", namespace: "functions", input: "{}" },
    { id: "b", name: "tool_search", input: { query: "q" } },
    { id: "c", name: "local_shell", input: { command: ["ls"] } },
    { id: "d", name: "read", input: '{"pa' },
  ]);
});

test("a compaction has usage, and the history that it kept is no reply", () => {
  const output = [{ type: "message", role: "user", content: [{ text: "Hi" }] }, { type: "compaction" }];
  const body = { object: "response.compaction", output, usage: { input_tokens: 9, output_tokens: 1 } };
  expect(parseResponse("responses", body)).toMatchObject({ ending: "complete", text: "", tokens: { input: 9 } });
});

const piece = (index, id, name, given) => ({ index, id, function: { name, arguments: given } });
const [A, B, _] = ['{"n":1}', '{"n":2}', undefined];
test.each([
  ["interleaved", [piece(0, "a", "f", ""), piece(1, "b", "f", ""), piece(0, _, _, A), piece(1, _, _, B)]],
  ["no index", [piece(_, "a", "f", '{"n"'), piece(_, _, _, ":1}"), piece(_, "b", "f", B)]],
  ["one index for all", [piece(0, "a", "f", A), piece(0, "b", "f", B)]],
  ["one id for all", [piece(0, "a", "f", A), piece(1, "a", "f", B)]],
  ["no index and no id", [piece(_, _, "f", A), piece(_, _, "f", ""), piece(_, _, _, B)]],
  ["objects as arguments", [piece(0, _, "f", { n: 1 }), piece(0, _, "f", { n: 2 })]],
  [
    "the name repeated",
    [piece(0, "a", "f", '{"n"'), piece(0, "", "f", ":1}"), piece(0, "", "f", ""), piece(1, "b", "f", B)],
  ],
  ["a new id in each piece", [piece(0, "a", "f", '{"n"'), piece(0, "x", _, ":1}"), piece(1, "b", "f", B)]],
])("chat calls whose pieces come with %s", (_habit, pieces) => {
  const body = formatEvents(...pieces.map((one) => chunk({ tool_calls: [one] })), chunk({}, "stop"));
  expect(parseResponse("chat", body).calls).toMatchObject([1, 2].map((n) => ({ name: "f", input: { n } })));
});

test("any events give a response, which has a fault unless it is complete", () => {
  const events = fc.array(WIRE_JSON, { maxLength: 3 });
  const property = fc.property(events, fc.constantFrom(200, 429), (given, status) =>
    Object.keys(PATHS).every((format) => {
      const body = formatEvents(...STREAMS[format].slice(0, -2), ...given);
      const { text, ending, fault } = parseResponse(format, body, { status });
      return typeof text === "string" && (ending === "complete") === (fault === null);
    }),
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
