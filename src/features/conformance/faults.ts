import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { killSurvivors } from "../../attempt/processes.ts";
import type { RunRecord } from "../../model/record.ts";
import { tokensFor } from "../../stand-in/server.ts";
import type { Reply } from "../../stand-in/wire.ts";
import { TraceBuilder } from "../../trace/builder.ts";
import { sum } from "../../util/lists.ts";
import { SKILL } from "./fixture.ts";
import { KEY, type Rig, type RigCase, type RigResult } from "./harness.ts";

const NEGATIVE: RigCase = { id: "only", should_trigger: false, script: [[{ shell: "ls" }]] };
const POSITIVE: RigCase = { id: "only", script: [[{ load: SKILL }]] };

const refusal = (status: number, headers?: Record<string, string>): Reply => ({
  parts: [],
  refusal: { status, headers },
});

export function only({ records }: RigResult): RunRecord {
  const [record] = records.values();
  assert.ok(record, "no run was recorded");
  return record;
}

function assertError(result: RigResult, ...kinds: string[]): void {
  const { status, trigger, error } = only(result);
  assert.deepEqual({ status, trigger, complete: result.complete }, { status: "error", trigger: null, complete: false });
  assert.ok(kinds.includes(error?.kind ?? ""), `the error is ${JSON.stringify(error)}, not ${kinds.join(" or ")}`);
}

/** No fault may pass for a clean negative or a miss, and no count may be made up. */
export const FAULT_CHECKS: Record<string, (rig: Rig) => Promise<void>> = {
  async "a 401 ends the batch within 15 s, and names the key"(rig) {
    const result = await rig.run({ cases: [NEGATIVE], intercept: () => refusal(401) });
    assertError(result, "auth");
    assert.ok(Date.now() - (result.heard[0]?.at ?? 0) < 15_000);
    assert.ok(result.stops[0]?.message.includes("Check the key in MADE_UP_KEY"));
  },

  async "a 429 is waited out, and the run is made"(rig) {
    let refusedAt = 0;
    const intercept = (): Reply | undefined => {
      refusedAt ||= Date.now();
      return Date.now() < refusedAt + 2000 ? refusal(429, { "retry-after": "3" }) : undefined;
    };
    const result = await rig.run({ cases: [POSITIVE], intercept });
    assert.equal(only(result).trigger, "fired");
    if (rig.host.can.retryAfter)
      assert.ok((result.heard[1]?.at ?? 0) - refusedAt >= 2900, "retry-after was not honoured");
  },

  async "a lasting 429 is a rate-limit error"(rig) {
    assertError(await rig.run({ cases: [NEGATIVE], noRetry: true, intercept: () => refusal(429) }), "rate-limit");
  },

  async "a 500 in the middle of a run is an error, and is tried again"(rig) {
    const result = await rig.run({
      cases: [NEGATIVE],
      noRetry: true,
      intercept: ({ turn }) => (turn > 0 ? refusal(500) : undefined),
    });
    assertError(result, "provider");
    assert.ok(result.progress.some(({ type }) => type === "retry"));
  },

  async "a stream that is cut is an error"(rig) {
    const cut: Reply = { parts: [{ text: "All is well" }, { pause: 50 }, { fault: "cut" }] };
    assertError(await rig.run({ cases: [NEGATIVE], noRetry: true, intercept: () => cut }), "provider");
  },

  async "a model that goes silent gives no verdict"(rig) {
    const hang: Reply = { parts: [{ fault: "hang" }] };
    const within = (timeout: number): Promise<RigResult> =>
      rig.run({ cases: [NEGATIVE], timeout, intercept: ({ turn }) => (turn > 0 ? hang : undefined) });
    const wentSilent = ({ heard }: RigResult): boolean => heard.some(({ turn }) => turn > 0);
    let result = await within(10);
    // On a busy machine a slow host may not get so far.
    if (!wentSilent(result)) result = await within(40);
    assert.ok(wentSilent(result), "the host did not reach its second request");
    const record = only(result);
    assert.ok(record.status !== "ok" && (record.trigger ?? "unknown") === "unknown", JSON.stringify(record));
  },

  async "a host that crashes is an error"(rig) {
    const result = await rig.run({
      cases: [NEGATIVE],
      intercept({ turn, folder }) {
        if (turn > 0) killSurvivors(basename(folder()), folder());
        return undefined;
      },
    });
    assertError(result, "host");
  },

  async "usage is the sum of every request, a sub-agent's too"(rig) {
    const sent: { input: number; cached: number; output: number }[] = [];
    const result = await rig.run({
      cases: [{ id: "only", script: [[{ shell: "ls" }], [{ delegate: [[{ load: SKILL }]] }]] }],
      intercept(request, reply) {
        sent.push(tokensFor(request, reply.parts));
        return undefined;
      },
    });
    const total = (key: "input" | "cached" | "output"): number => sum(sent.map((tokens) => tokens[key]));
    const { usage, trigger, skills, unknown_lines } = only(result);
    assert.deepEqual(usage, { input: total("input"), cached: total("cached"), output: total("output") });
    assert.deepEqual(
      [trigger, skills[0]?.subagent, unknown_lines],
      ["fired", rig.host.dialect.delegate !== undefined, 0],
    );
  },

  async "missing usage is null, and the verdict stands"(rig) {
    const script = [[{ load: SKILL }], [{ shell: "echo x > new.txt" }]];
    const { usage, cost_usd, trigger } = only(
      await rig.run({ cases: [{ id: "only", script }], intercept: (_, reply) => ({ ...reply, usage: false }) }),
    );
    assert.deepEqual({ usage, cost_usd, trigger }, { usage: null, cost_usd: null, trigger: "fired" });
  },

  async "the key is sent, and does not reach the results"(rig) {
    const result = await rig.run({
      cases: [{ ...NEGATIVE, script: [[{ shell: `env; echo ${KEY} | tee leak.txt` }], [{ say: KEY }]] }],
    });
    assert.ok(JSON.stringify(result.heard[0]?.headers).includes(KEY), "the key was not sent");
    assert.equal(only(result).trigger, "clean");
    for (const path of readdirSync(result.folder, { recursive: true, encoding: "utf8" }).map((name) =>
      join(result.folder, name),
    )) {
      assert.ok(!statSync(path).isFile() || !readFileSync(path).includes(KEY), `${path} holds the key`);
    }
  },

  async "lines of an unknown kind are counted, and end no run"({ host }) {
    const builder = new TraceBuilder(host.reader());
    for (const line of ['{"type":"from-a-later-version","data":{}}', '{"kind":7}', "[]", "not JSON"])
      builder.push(line);
    const { unknownLines, end, turns, tokens } = builder.trace();
    assert.deepEqual({ unknownLines, end, turns, tokens }, { unknownLines: 4, end: null, turns: [], tokens: null });
  },
};
