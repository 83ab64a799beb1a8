// Conformance checks for a host that is scored from the wire: the same response must give the same record on all.
import assert from "node:assert/strict";
import { readEvidence } from "../../attempt/evidence.ts";
import type { Script } from "../../model/script.ts";
import { attemptFolder } from "../../results/read.ts";
import type { Reply } from "../../stand-in/wire.ts";
import { sum } from "../../util/lists.ts";
import { SKILL, SKILL_FILES, SKILLS as skills } from "./fixture.ts";
import { getOnlyRecord, type Harness, type HarnessResult, KEY } from "./harness.ts";

const LOAD: Script = [[{ load: SKILL }]];
const SAID = [{ text: "I was about to" }];

const countRequests = ({ requests }: HarnessResult, id: string): number =>
  requests.filter((request) => request.case === id).length;

/** Every token that the stand-in served must be in some record's spend. */
function assertAllCounted({ records, served }: HarnessResult): void {
  const spent = sum([...records.values()].map((record) => record.spent.tokens ?? 0));
  assert.equal(spent, sum(served.map(({ input, output }) => input + output)));
}

export const WIRE_CHECKS: Record<string, (harness: Harness) => Promise<void>> = {
  async "a refusal, an output cap and a loop are errors that are counted and not tried again"(harness) {
    const result = await harness.run({
      max_requests: 6,
      cases: ["filtered", "capped", "loop", "rerouted"].map((id) => ({
        id,
        should_trigger: false,
        script: id === "loop" ? Array.from({ length: 20 }, (_, turn) => [{ shell: `echo ${turn}` }]) : [],
      })),
      intercept({ case: id }, reply) {
        if (id === "rerouted") return { ...reply, model: "another-model" };
        return id === "loop" ? reply : { parts: SAID, [id]: true };
      },
    });
    const summarise = (id: string): unknown[] => {
      const { trigger, error, attempts, evidence } = result.records.get(id) ?? {};
      return [trigger, error?.kind, attempts, evidence];
    };
    assert.deepEqual(summarise("filtered"), [null, "refusal", 1, "wire"]);
    assert.deepEqual(summarise("capped"), [null, "output-cap", 1, "wire"]);
    assert.deepEqual(summarise("loop"), [null, "limit", 1, "wire"]);
    assert.deepEqual(summarise("rerouted"), ["clean", undefined, 1, "wire"]);
    assert.equal(result.records.get("rerouted")?.model, "another-model");
    assert.match(result.records.get("loop")?.error?.message ?? "", /max_requests/);
    assert.equal(countRequests(result, "filtered"), 1);
    assert.ok(countRequests(result, "capped") <= 2 && countRequests(result, "loop") <= 6);
    assertAllCounted(result);
  },

  async "a response that is empty, unfinished or garbage is never taken for the answer"(harness) {
    const broken = new Map<string, Reply>([
      ["empty", { parts: [] }],
      ["unfinished", { parts: [...SAID, { fault: "close" }] }],
      ["garbage", { parts: [{ fault: "garbage" }] }],
    ]);
    const result = await harness.run({
      earlyStop: true,
      cases: [...broken.keys()].map((id) => ({ id, script: [...LOAD, ...LOAD] })),
      intercept({ case: id }) {
        const reply = broken.get(id);
        broken.delete(id);
        return reply;
      },
    });
    const verdicts = [...result.records.values()].map(({ trigger, error }) => trigger ?? error?.message);
    assert.deepEqual(verdicts, ["fired", "fired", "fired"]);
  },

  async "no request is forwarded once the verdict is settled, and the stopped run's usage is whole"(harness) {
    const edit = { shell: "echo x > new.txt" };
    const result = await harness.run({
      earlyStop: true,
      cases: [
        { id: "fired", script: [...LOAD, [edit]] },
        { id: "missed", script: [[edit], ...LOAD] },
        { id: "misfired", should_trigger: false, script: [...LOAD, [edit]] },
      ],
    });
    for (const [id, { trigger, spent }] of result.records)
      assert.deepEqual([trigger, countRequests(result, id), spent.partial], [id, 1, false]);
    assertAllCounted(result);
  },

  async "a spent quota ends the batch within 5 s"(harness) {
    const refusal = { status: 402, error: { type: "insufficient_quota", message: "No credit is left." } };
    const cases = ["one", "two", "three", "four"].map((id) => ({ id, script: LOAD }));
    const result = await harness.run({ cases, intercept: () => ({ parts: [], refusal }) });
    assert.ok(Date.now() - (result.requests[0]?.at ?? 0) < 5000);
    assert.deepEqual([result.stops[0]?.kind, result.requests.length <= 2], ["quota", true]);
  },

  async "the agent finds no key, and a skill that a hook adds is loaded"(harness) {
    const isHooked = harness.host.can.hooks.includes("SessionStart");
    const context = { hookEventName: "SessionStart", additionalContext: SKILL_FILES[`${SKILL}/SKILL.md`] };
    harness.write({ "add.sh": `cat <<'END'\n${JSON.stringify({ hookSpecificOutput: context })}\nEND\n` });
    const hooks = { SessionStart: [{ hooks: [{ command: "sh ./add.sh" }] }] };
    // The pattern must not match itself, in the command line of grep.
    const key = `'[${KEY.slice(0, 1)}]${KEY.slice(1)}'`;
    const search = `{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rIh made-up {home} "$TMPDIR"; } 2>/dev/null`;
    const result = await harness.run({
      arms: { arm: { skills, ...(isHooked && { hooks }) } },
      cases: [{ id: "only", script: [[{ shell: `echo "found-$(${search} | grep -ac ${key})-keys"` }]] }],
    });
    assert.equal(/found-(\d+)-keys/.exec(result.requests.at(-1)?.text ?? "")?.[1], "0");
    const record = getOnlyRecord(result);
    const uses = record.skills.map(({ name, turn, via }) => [name, turn, via]);
    assert.deepEqual([record.trigger, uses], isHooked ? ["fired", [[SKILL, 0, "injection"]]] : ["missed", []]);
  },

  async "the host's own account, where it has a reader, agrees with the wire"(harness) {
    const script: Script = [[{ shell: "ls" }, { shell: "false" }], [{ delegate: LOAD }], [{ say: "All done." }]];
    const result = await harness.run({ cases: [{ id: "only", script }] });
    const folder = attemptFolder(result.folder, getOnlyRecord(result).id, 1);
    const listCalls = (evidence: "wire" | "transcript"): string[] =>
      readEvidence(folder, evidence)
        .trace.turns.flatMap(({ agent, calls }) => calls.map(({ tool, outcome }) => [agent === "main", tool, outcome]))
        .map(String)
        .sort();
    const calls = listCalls("wire");
    assert.ok(calls.some((call) => call.endsWith(",failed")) && calls.length >= 3, calls.join(" "));
    if (harness.host.reader) assert.deepEqual(calls, listCalls("transcript"));
  },
};
