import fc from "fast-check";
import { expect, test } from "vitest";
import { findFormat } from "../../../src/wire/formats.ts";
import { PATHS, WIRE_JSON } from "../../support/wire-formats.js";

const parse = (path, body) => findFormat(path).parseRequest(body, path);
const system = (text) => ({ kind: "text", role: "system", text });
const user = (text) => ({ kind: "text", role: "user", text });
const base64 = (text) => Buffer.from(text).toString("base64");
const VERTEX = "/v1/projects/p/locations/global/publishers";

test.each([
  ["/v1/messages", "anthropic-messages", ""],
  [`${VERTEX}/anthropic/models/claude-x@2025:streamRawPredict`, "anthropic-messages", "claude-x@2025"],
  [`${VERTEX}/anthropic/models/claude-x:rawPredict`, "anthropic-messages", "claude-x"],
  ["/backend-api/codex/responses", "openai-responses", ""],
  ["/v1/responses/compact", "openai-responses", ""],
  ["/openai/deployments/mine/chat/completions", "openai-chat", "mine"],
  ["/v1beta/models/gemini-x:generateContent", "gemini", "gemini-x"],
  [`${VERTEX}/google/models/gemini-x:streamGenerateContent`, "gemini", "gemini-x"],
  ["/v1internal:streamGenerateContent", "gemini", ""],
])("%s asks a model", (path, name, model) => {
  expect([findFormat(path).name, parse(path, {}).model]).toEqual([name, model]);
});

test.each([
  "/v1/messages/count_tokens",
  `${VERTEX}/anthropic/models/count-tokens:rawPredict`,
  "/v1/responses/input_tokens",
  "/v1beta/models/gemini-x:countTokens",
  "/v1internal:loadCodeAssist",
  "/model/anthropic.claude-x/invoke-with-response-stream",
])("%s is not parsed", (path) => {
  expect(findFormat(path)).toBeNull();
});

test("a Messages request gives all that the model is told, and none of its own words", () => {
  const document = (source) => ({ type: "document", source });
  const page = { type: "web_fetch_result", content: document({ type: "text", data: "page" }) };
  const nested = document({ type: "content", content: [{ type: "text", text: "two" }] });
  const request = parse(PATHS.messages, {
    model: "m",
    stream: true,
    system: [{ type: "text", text: "rules" }],
    tools: [{ name: "Read" }, { type: "bash_20250124", name: "bash" }, { type: "web_search_20250305", name: "web" }],
    tool_choice: { type: "tool", name: "Read" },
    output_config: { format: { type: "json_schema" } },
    messages: [
      { role: "user", content: [document({ type: "text", data: "attached" })] },
      { role: "user", content: [document({ type: "base64", media_type: "application/pdf", data: base64("%PDF") })] },
      { role: "system", content: "hook" },
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "own" },
          { type: "text", text: "own" },
          { type: "server_tool_use", id: "s", name: "web_fetch" },
          { type: "web_fetch_tool_result", tool_use_id: "s", content: page },
          { type: "tool_use", id: "a", name: "Read" },
        ],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "a", is_error: true, content: [{ text: "one" }, nested] }],
      },
    ],
  });
  expect(request).toEqual({
    model: "m",
    tools: ["Read", "bash"],
    forcesTool: true,
    wantsJson: true,
    streams: true,
    items: [
      system("rules"),
      user("attached"),
      system("hook"),
      system("page"),
      { kind: "call", id: "a", name: "Read" },
      { kind: "result", id: "a", output: "one\ntwo", isError: true },
    ],
  });
});

test("a Responses request gives Codex's own items, and the tools of its code mode", () => {
  const request = parse(PATHS.responses, {
    instructions: "rules",
    tools: [{ type: "web_search" }, { type: "tool_search", execution: "client" }, { type: "local_shell" }],
    tool_choice: { type: "allowed_tools", mode: "auto" },
    text: { format: { type: "json_schema" } },
    input: [
      {
        type: "additional_tools",
        tools: [{ type: "namespace", name: "n", tools: [{ type: "custom", name: "exec" }] }],
      },
      { role: "developer", content: "skills" },
      { role: "user", content: [{ type: "input_file", file_data: `data:text/markdown;base64,${base64("é")}` }] },
      { type: "agent_message", content: [{ text: "task" }, { encrypted_content: "payload" }] },
      { type: "reasoning", content: [{ text: "own" }] },
      { role: "assistant", content: [{ type: "output_text", text: "own" }] },
      { type: "web_search_call", id: "w" },
      { type: "custom_tool_call", call_id: "a", name: "exec", input: "own" },
      { type: "custom_tool_call_output", call_id: "a", output: [{ text: "one" }, { image_url: "x" }, { text: "two" }] },
      { type: "tool_search_call", call_id: "b", execution: "client" },
      { type: "tool_search_output", call_id: "b", tools: [{ name: "found", description: "Finds." }] },
    ],
  });
  expect(request).toMatchObject({
    tools: ["tool_search", "local_shell", "exec", "found"],
    forcesTool: false,
    wantsJson: true,
    items: [
      system("rules"),
      system("skills"),
      user("é"),
      user("task"),
      user("payload"),
      { kind: "call", id: "a", name: "exec" },
      { kind: "result", id: "a", output: "one\ntwo" },
      { kind: "call", id: "b", name: "tool_search" },
      { kind: "result", id: "b", output: "found\nFinds." },
    ],
  });
});

test("a compaction offers no tools", () => {
  const body = { tools: [{ type: "function", name: "a" }], input: [{ role: "user", content: "Hi" }] };
  const expected = { tools: [], items: [user("Hi")] };
  expect(parse("/responses/compact", body)).toMatchObject(expected);
  expect(parse("/responses", { ...body, input: [...body.input, { type: "compaction_trigger" }] })).toMatchObject(
    expected,
  );
});

test("a chat request gives its texts, calls and results", () => {
  const request = parse(PATHS.chat, {
    tools: [{ function: { name: "a" } }, { custom: { name: "b" } }, { type: "web_search" }],
    tool_choice: "required",
    response_format: { type: "json_object" },
    messages: [
      { role: "developer", content: [{ type: "text", text: "rules" }] },
      { role: "user", content: "Hi" },
      { role: "assistant", content: "own", tool_calls: [{ id: "1", function: { name: "a" } }] },
      { role: "tool", tool_call_id: "1", content: [{ text: "one" }, { text: "two" }] },
    ],
  });
  expect(request).toMatchObject({
    tools: ["a", "b"],
    forcesTool: true,
    wantsJson: true,
    streams: false,
    items: [system("rules"), user("Hi"), { kind: "call", id: "1", name: "a" }, { id: "1", output: "one\ntwo" }],
  });
});

test("a Gemini request reads the same inside Code Assist's wrapper", () => {
  const result = (response) => ({ functionResponse: { name: "a", response } });
  const body = {
    system_instruction: { parts: { text: "rules" } },
    tools: [{ functionDeclarations: [{ name: "a" }] }, { googleSearch: {} }],
    toolConfig: { functionCallingConfig: { mode: "ANY" } },
    generationConfig: { responseMimeType: "application/json" },
    contents: [
      { parts: [{ inlineData: { mimeType: "text/plain", data: base64("attached") } }] },
      { role: "model", parts: [{ text: "own" }, { functionCall: { name: "a" } }] },
      { role: "user", parts: [result({ output: "one", more: [{ text: "two" }] }), result({ error: "No." })] },
    ],
  };
  const request = parse(PATHS.gemini, body);
  expect(request).toEqual({
    model: "m",
    tools: ["a"],
    forcesTool: true,
    wantsJson: true,
    streams: true,
    items: [
      system("rules"),
      user("attached"),
      { kind: "call", id: "", name: "a" },
      { kind: "result", id: "", name: "a", output: "one\ntwo" },
      { kind: "result", id: "", name: "a", output: "No.", isError: true },
    ],
  });
  expect(parse("/v1internal:streamGenerateContent", { model: "m", request: body })).toEqual(request);
});

test("any JSON is parsed into strings, however deep it is", () => {
  const deep = JSON.parse(`${'{"content":'.repeat(50_000)}1${"}".repeat(50_000)}`);
  const example = { messages: [deep], contents: [{ parts: [{ functionResponse: { response: deep } }] }] };
  const property = fc.property(WIRE_JSON, (body) =>
    Object.values(PATHS).every((path) => {
      const { model, tools, items } = parse(path, body);
      const values = items.flatMap(({ isError, ...item }) => Object.values(item));
      return [model, ...tools, ...values].every((value) => typeof value === "string");
    }),
  );
  fc.assert(property, { seed: 1, numRuns: 300, examples: [[example]] });
});
