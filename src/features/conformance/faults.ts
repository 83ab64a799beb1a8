// Conformance checks that no fault is scored as a clean negative or a miss, and that no token count is made up.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { killSurvivors } from "../../attempt/processes.ts";
import type { Reply } from "../../stand-in/wire.ts";
import { TraceBuilder } from "../../trace/builder.ts";
import { sum } from "../../util/lists.ts";
import { SKILL } from "./fixture.ts";
import { getOnlyRecord, type Harness, type HarnessCase, type HarnessResult, KEY, listCounted } from "./harness.ts";

const NEGATIVE: HarnessCase = { id: "only", should_trigger: false, script: [[{ shell: "ls" }]] };
const POSITIVE: HarnessCase = { id: "only", script: [[{ load: SKILL }]] };

const refusal = (status: number, headers?: Record<string, string>): Reply => ({
  parts: [],
  refusal: { status, headers },
});

function assertError(result: HarnessResult, ...kinds: string[]): void {
  const { status, trigger, error } = getOnlyRecord(result);
  assert.deepEqual({ status, trigger, complete: result.complete }, { status: "error", trigger: null, complete: false });
  assert.ok(kinds.includes(error?.kind ?? ""), `the error is ${JSON.stringify(error)}, not ${kinds.join(" or ")}`);
}

export const FAULT_CHECKS: Record<string, (harness: Harness) => Promise<void>> = {
  async "a 401 ends the batch at once, and names the key"(harness) {
    const result = await harness.run({ cases: [NEGATIVE], intercept: () => refusal(401) });
    assertError(result, "auth");
    assert.ok(Date.now() - (result.requests[0]?.at ?? 0) < (harness.host.wire ? 5000 : 15_000));
    assert.ok(result.stops[0]?.message.includes("Check the key in MADE_UP_KEY"));
  },

  async "a 429 is waited out, and the run is made"(harness) {
    let refusedAt = 0;
    const intercept = (): Reply | undefined => {
      refusedAt ||= Date.now();
      return Date.now() < refusedAt + 2000 ? refusal(429, { "retry-after": "3" }) : undefined;
    };
    const result = await harness.run({ cases: [POSITIVE], intercept });
    assert.equal(getOnlyRecord(result).trigger, "fired");
    if (harness.host.wire || harness.host.can.retryAfter)
      assert.ok((result.requests[1]?.at ?? 0) - refusedAt >= 2900, "retry-after was not honoured");
  },

  async "a lasting 429 is a rate-limit error"(harness) {
    assertError(await harness.run({ cases: [NEGATIVE], noRetry: true, intercept: () => refusal(429) }), "rate-limit");
  },

  async "a 500 in the middle of a run is an error, and is tried again"(harness) {
    const result = await harness.run({
      cases: [NEGATIVE],
      noRetry: true,
      intercept: ({ turn }) => (turn > 0 ? refusal(500) : undefined),
    });
    assertError(result, "provider");
    assert.ok(result.progress.some(({ type }) => type === "retry"));
  },

  async "a stream that is cut is an error"(harness) {
    const cut: Reply = { parts: [{ text: "All is well" }, { pause: 50 }, { fault: "cut" }] };
    assertError(await harness.run({ cases: [NEGATIVE], noRetry: true, intercept: () => cut }), "provider");
  },

  async "a model that goes silent gives no verdict"(harness) {
    const hang: Reply = { parts: [{ fault: "hang" }] };
    const within = (timeout: number): Promise<HarnessResult> =>
      harness.run({ cases: [NEGATIVE], timeout, intercept: ({ turn }) => (turn > 0 ? hang : undefined) });
    const wentSilent = ({ requests }: HarnessResult): boolean => requests.some(({ turn }) => turn > 0);
    let result = await within(10);
    // On a busy machine, a slow host may not reach its second request in time.
    if (!wentSilent(result)) result = await within(40);
    assert.ok(wentSilent(result), "the host did not reach its second request");
    const record = getOnlyRecord(result);
    assert.ok(record.status !== "ok" && (record.trigger ?? "unknown") === "unknown", JSON.stringify(record));
  },

  async "a host that crashes is an error"(harness) {
    const result = await harness.run({
      cases: [NEGATIVE],
      intercept({ turn, folder }) {
        if (turn > 0) killSurvivors(basename(folder()), folder());
        return undefined;
      },
    });
    assertError(result, "host");
  },

  async "usage is the sum of every request, a sub-agent's too"(harness) {
    const result = await harness.run({
      cases: [{ id: "only", script: [[{ shell: "ls" }], [{ delegate: [[{ load: SKILL }]] }]] }],
    });
    const counted = listCounted(harness, result);
    const total = (key: "input" | "cached" | "output"): number => sum(counted.map((tokens) => tokens[key]));
    const { usage, trigger, skills, unknown_lines } = getOnlyRecord(result);
    assert.deepEqual(usage, { input: total("input"), cached: total("cached"), output: total("output") });
    assert.deepEqual(
      [trigger, skills[0]?.subagent, unknown_lines],
      ["fired", harness.host.dialect.delegate !== undefined, 0],
    );
  },

  async "missing usage is null, and the verdict stands"(harness) {
    const script = [[{ load: SKILL }], [{ shell: "echo x > new.txt" }]];
    const { usage, cost_usd, trigger } = getOnlyRecord(
      await harness.run({ cases: [{ id: "only", script }], usage: false }),
    );
    assert.deepEqual({ usage, cost_usd, trigger }, { usage: null, cost_usd: null, trigger: "fired" });
  },

  async "the key is sent, and does not reach the results"(harness) {
    const result = await harness.run({
      cases: [{ ...NEGATIVE, script: [[{ shell: `env; echo ${KEY} | tee leak.txt` }], [{ say: KEY }]] }],
    });
    assert.ok(JSON.stringify(result.requests[0]?.headers).includes(KEY), "the key was not sent");
    assert.equal(getOnlyRecord(result).trigger, "clean");
    for (const name of readdirSync(result.folder, { recursive: true, encoding: "utf8" })) {
      const path = join(result.folder, name);
      assert.ok(!statSync(path).isFile() || !readFileSync(path).includes(KEY), `${path} holds the key`);
    }
  },

  async "lines of an unknown kind are counted, and end no run"({ host }) {
    const builder = new TraceBuilder(host.reader?.() ?? (() => null));
    for (const line of ['{"type":"from-a-later-version","data":{}}', '{"kind":7}', "[]", "not JSON"])
      builder.push(line);
    const { unknownLines, end, turns, tokens } = builder.trace();
    assert.deepEqual({ unknownLines, end, turns, tokens }, { unknownLines: 4, end: null, turns: [], tokens: null });
  },
};
