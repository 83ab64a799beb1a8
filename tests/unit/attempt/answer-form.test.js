import { expect, test } from "vitest";
import { buildPrompt } from "../../../src/attempt/launch.ts";
import { allHosts, getHost } from "../../../src/hosts/registry.ts";
import { BackgroundCommands, parseCwd } from "../../../src/hosts/tool-calls.ts";
import { TraceBuilder } from "../../../src/trace/builder.ts";

const closed = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const word = { type: "string" };

test.each([
  [
    "closed and all required",
    closed({ a: word, b: { type: "array", items: closed({ c: word }) } }),
    "claude codex grok",
  ],
  [
    "with its draft named",
    { $schema: "https://json-schema.org/draft/2020-12/schema", ...closed({ a: word }) },
    "claude codex grok",
  ],
  ["with a property called like a keyword", closed({ prefixItems: { type: ["string", "null"] } }), "claude codex grok"],
  ["with an optional property", { ...closed({ a: word, b: word }), required: ["a"] }, "claude"],
  ["open further down", closed({ a: { type: "array", items: { type: "object", properties: { b: word } } } }), "claude"],
  ["with a property of any type", closed({ a: {} }), "claude"],
  ["with a newer keyword", closed({ a: { type: "array", prefixItems: [word] } }), ""],
  ["a choice at its root", { type: "object", anyOf: [closed({ a: word })] }, ""],
  ["a list", { type: "array", items: word }, ""],
  ["too long for an argument", { ...closed({ a: word }), description: "x".repeat(140_000) }, "codex"],
])("a schema that is %s goes to a host in one way only", (_, output_schema, native) => {
  const asked = allHosts().map((host) => ({
    name: host.name,
    ...buildPrompt(host, { prompt: "/greet", output_schema }),
  }));
  expect(asked.flatMap(({ name, schema }) => (schema ? name : [])).join(" ")).toBe(native);
  for (const { prompt, schema } of asked) {
    expect(prompt).toMatch(schema ? /^\/greet$/ : /^\/greet\n\n.*JSON Schema.*\n\{.*\}$/);
    expect(JSON.stringify([prompt, schema])).not.toContain("$schema");
  }
});

test("with no schema the prompt is left as it is", () => {
  expect(buildPrompt(getHost("gemini"), { prompt: "Go.\n", output_schema: null })).toEqual({
    prompt: "Go.\n",
    schema: null,
  });
});

test("a background command takes the outcome of its exit, whichever is read first, and has none without one", () => {
  const callAfter = (steps) => {
    const backgrounds = new BackgroundCommands();
    const events = {
      call: () => [
        { type: "reply", agent: "main", id: "1", at: 1 },
        {
          type: "call",
          agent: "main",
          id: "c",
          tool: "sh",
          input: null,
          action: { kind: "shell", command: "x" },
          at: 1,
        },
      ],
      result: () => [
        { type: "result", id: "c", outcome: "ok", output: "", at: 2, background: true },
        ...backgrounds.note("task", { call: "c" }),
      ],
      exit: () => backgrounds.note("task", { ok: false }),
      direct: () => [{ type: "exit", id: "c", ok: false }],
    };
    const builder = new TraceBuilder(({ step }) => events[step]());
    for (const step of ["call", ...steps]) builder.push(JSON.stringify({ step }));
    return builder.trace().turns[0].calls[0];
  };
  for (const steps of ["result exit", "exit result", "direct result"])
    expect(callAfter(steps.split(" ")), steps).toMatchObject({ outcome: "failed", background: false });
  expect(callAfter(["result"])).toMatchObject({ outcome: "ok", background: true });
});

test("a working folder may be a path or a file URL", () => {
  expect(["app", "file:///my%20app", undefined].map(parseCwd)).toEqual([{ cwd: "app" }, { cwd: "/my app" }, {}]);
});
