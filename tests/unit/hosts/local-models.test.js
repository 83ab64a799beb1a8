// What slow and small models need, as far as it shows without starting a host.
import { expect, test } from "vitest";
import { removeThinking } from "../../../src/attempt/ask-model.ts";
import { askJudge } from "../../../src/checks/judge/ask.ts";
import { getHost } from "../../../src/hosts/registry.ts";
import { traceOf } from "../../support/traces.js";

function launchText(host, base_url) {
  const places = { home: "/home", workspace: "/workspace", tmp: "/tmp" };
  const arm = { hooks: [], mcp: {}, plugins: [], settings: {}, proxyEnv: {} };
  const rest = { prompt: "Hello.", login: { key: "made-up" }, user: null, witness: "true", confined: true };
  const { args, env, files } = getHost(host).launch({
    entry: { host, model: "openai/m", base_url },
    places,
    ...arm,
    ...rest,
  });
  return [...args, ...Object.entries(env).map((pair) => pair.join("=")), ...Object.values(files)].join("\n");
}

// Each of these was seen to keep its host waiting on a silent server beyond the host's own limit.
test.each([
  ["claude", ["API_TIMEOUT_MS=86400000", "API_FORCE_IDLE_TIMEOUT=0", "STREAM_WATCHDOG=0", "BYTE_WATCHDOG=0"]],
  ["codex", ['"stream_idle_timeout_ms"=86400000']],
  ["opencode", ['"headerTimeout":86400000', '"chunkTimeout":86400000']],
  ["grok", ["inference_idle_timeout_secs = 86400"]],
  ["gemini", ['"requestTimeoutMs":86400000']],
  ["copilot", ["COPILOT_NATIVE_HTTP_TIMEOUT_MS=86400000"]],
  ["pi", ['"httpIdleTimeoutMs":86400000']],
])("%s is told to wait for a base_url, and keeps its own limits with its own provider", (host, settings) => {
  for (const setting of settings) {
    expect(launchText(host, "http://127.0.0.1:8080")).toContain(setting);
    expect(launchText(host, null)).not.toContain(setting);
  }
});

test.each([
  [60, 600],
  [3000, 3000],
])("where a run has %d s, its judge has %d s", async (timeout, expected) => {
  // The job is handed to the machine before anything is started.
  const machine = { renewals: { waitToStart: (job) => Promise.reject(job) } };
  const asking = { machine, signal: new AbortController().signal, budget: { reached: null } };
  const material = { task: "Say hello.", parts: [], cuts: [] };
  const asked = askJudge("Is it kind?", material, { entry: { host: "claude" }, home: "fresh", timeout }, asking);
  await expect(asked).rejects.toMatchObject({ timeout: expected });
});

const GUESS = '{"verdict": "yes"}';
const QUOTING = '{"verdict": "no", "quote": "<think>Hm.</think>\\n</think>\\nHello."}';

test.each([
  [`<think>\nPerhaps ${GUESS}\n</think>\n\nNo.`, "No."],
  [`\n<thinking>${GUESS}</thinking>${QUOTING}`, QUOTING],
  [`[THINK]${GUESS}[/THINK]No.`, "No."],
  [`Perhaps ${GUESS}\n</think>\nNo.`, "No."],
  [`<think>Perhaps ${GUESS}, but`, ""],
  [QUOTING, QUOTING],
])("the thinking in %j is no part of the answer", (reply, answer) => {
  expect(removeThinking(reply).trim()).toBe(answer);
});

test("Copilot CLI's cut-off reply is a fault, whichever of its two sources is read first", () => {
  const usage = (finishReason) => [
    { type: "session.usage_record", data: { usage: { interactionType: "conversation-agent", finishReason } } },
    "events.jsonl",
  ];
  const result = [{ type: "result", exitCode: 0 }, "stream"];
  const faultOf = (...lines) => {
    const read = getHost("copilot").reader();
    return traceOf(lines.map((line) => read(...line))).end.fault?.kind ?? null;
  };
  expect(faultOf(usage("length"), result)).toBe("request");
  expect(faultOf(result, usage("length"))).toBe("request");
  expect(faultOf(usage("length"), result, usage("stop"))).toBeNull();
});
