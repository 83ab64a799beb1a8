// What small models and local servers do, played by the stand-in. None of it may pass for a clean negative.
import { expect, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { judged } from "../support/judged.js";
import { provider, refuse } from "../support/provider.js";
import { negative, positive, trial } from "../support/trial.js";

const DONE = { parts: [{ text: "Done." }] };
/** As llama-server words it. */
const TOO_LARGE = refuse(400, {
  error: {
    code: 400,
    type: "exceed_context_size_error",
    message: "request (9001 tokens) exceeds the available context size (8192 tokens), try increasing it",
  },
});

const listing = (host, { tools }) => ({ parts: [{ call: getHost(host).dialect.shell("ls", tools) }] });

/** Runs the cases on one host, expects this exit code, and returns the records with the model's requests. */
async function runOn(host, decide, code, cases = [negative("one")]) {
  const model = await provider(decide);
  const p = trial({ hosts: [model.entry(host, { model: "small" })], cases });
  await p.run(code, ["--yes"]);
  return { records: p.records(), requests: model.requests };
}

test.each(["claude", "codex", "opencode"])("on %s, an empty last reply gives no verdict", async (host) => {
  const { records } = await runOn(host, (request) => (request.turn === 0 ? listing(host, request) : { parts: [] }), 0, [
    negative("no"),
    positive("yes"),
  ]);
  const expected = { status: "ok", trigger: "unknown", reason: "the model's last reply was empty" };
  expect(records).toMatchObject([expected, expected]);
});

test.each(["claude", "opencode", "copilot", "grok"])(
  "on %s, a reply that is cut off at the output limit is an error, and is not tried again",
  async (host) => {
    const { records } = await runOn(host, () => ({ ...DONE, capped: true }), 0);
    expect(records).toMatchObject([{ status: "error", trigger: null, attempts: 1, error: { kind: "output-cap" } }]);
  },
);

test.each(["grok", "gemini"])("a loop that %s breaks off gives no verdict", async (host) => {
  const { records } = await runOn(host, (request) => listing(host, request), 0);
  expect(records).toMatchObject([
    { trigger: "unknown", reason: expect.stringContaining("still making calls"), usage_complete: true },
  ]);
});

test("a run that OpenCode finishes after a full context has its verdict", async () => {
  let asked = 0;
  const decide = (request) => [listing("opencode", request), TOO_LARGE][asked++] ?? DONE;
  const { records, requests } = await runOn("opencode", decide, 0);
  expect([records, requests.length]).toMatchObject([[{ status: "ok", trigger: "clean" }], 3]);
});

test("a context that cannot hold OpenCode's own prompt is an error at the second refusal", async () => {
  const { records, requests } = await runOn("opencode", () => TOO_LARGE, 3);
  const error = { kind: "provider", message: expect.stringContaining("exceeds the available context size") };
  expect([records, requests.length]).toMatchObject([[{ status: "error", error }], 2]);
});

test("the price that Claude Code guesses for a model that it does not know is no cost", async () => {
  const { records } = await runOn("claude", () => DONE, 0);
  expect(records).toMatchObject([{ trigger: "clean", usage_complete: true, cost_usd: null, cost_source: null }]);
});

test("a verdict that the judge only considered while thinking decides nothing", async () => {
  const guess = JSON.stringify({ verdict: "yes", quote: "Version 0.4.0 is out" });
  const judge = () => ({ parts: [{ text: `<think>\nIt could be ${guess}\n</think>\nNo, it does not.` }] });
  const { p } = await judged({ answers: { good: "Version 0.4.0 is out." }, judge });
  await p.run(0, ["--yes"]);
  expect(p.records()).toMatchObject([{ pass: null, checks: [{ detail: expect.stringContaining("unusable twice") }] }]);
});
