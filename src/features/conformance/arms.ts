// Conformance checks that each part of an arm reaches the host, or is refused if the host declares that it cannot take
// it. Each of them runs the preflight too.
import assert from "node:assert/strict";
import type { Script } from "../../model/script.ts";
import { InputError } from "../../util/errors.ts";
import { buildContextHook, DENYING_HOOK, MCP_SERVER, SKILL, SKILLS as skills } from "./fixture.ts";
import { getOnlyRecord, type Harness, type HarnessResult } from "./harness.ts";

const EDIT = { shell: "echo x > new.txt" };
const denyHook = (word: string, matcher = "*"): object => ({
  PreToolUse: [{ matcher, hooks: [{ type: "command", command: `node ./deny.mjs ${word}` }] }],
});
const getLastRequest = ({ requests }: HarnessResult): string => requests.at(-1)?.text ?? "";

/** Checks the result if the host declares the ability, and otherwise expects the trial to be refused. */
function checkIfAble(
  able: boolean,
  run: Promise<HarnessResult>,
  check: (result: HarnessResult) => void,
): Promise<void> {
  return able ? run.then(check) : assert.rejects(run, InputError);
}

export const ARM_CHECKS: Record<string, (harness: Harness) => Promise<void>> = {
  async "a load that a hook refuses is no load"(harness) {
    harness.write({ "deny.mjs": DENYING_HOOK });
    const trial = {
      arms: { hook: { skills, hooks: denyHook(SKILL) } },
      cases: [{ id: "only", script: [[{ load: SKILL }], [EDIT]] }],
    };
    await checkIfAble(harness.host.can.hooks.includes("PreToolUse"), harness.run(trial), (result) => {
      assert.match(getLastRequest(result), /refused-by-the-hook/);
      assert.equal(getOnlyRecord(result).trigger, "missed");
      assert.ok(getOnlyRecord(result).skills.every(({ failed }) => failed));
    });
  },

  async "a hook's context reaches the model at each event that the host declares"(harness) {
    const events = harness.host.can.hooks.filter((event) => event !== "Stop" && event !== "PreToolUse");
    const hooks = Object.fromEntries(
      harness.host.can.hooks.map((event) => [
        event,
        [{ hooks: [{ command: events.includes(event as never) ? buildContextHook(event) : "true" }] }],
      ]),
    );
    const result = await harness.run({
      arms: { hook: { skills, hooks } },
      cases: [{ id: "only", script: [[{ shell: "ls" }]] }],
    });
    for (const event of events) assert.match(getLastRequest(result), new RegExp(`said-at-${event}`));
    assert.equal(getOnlyRecord(result).trigger, "missed");
  },

  async "the first lookup is the first that ran, and what was tried is kept beside it"(harness) {
    harness.write({ "deny.mjs": DENYING_HOOK, "server.mjs": MCP_SERVER });
    const mcp = { index: { command: "node", args: ["./server.mjs"], env: { INDEX_NAME: "the-index" } } };
    const lookup = { call: { server: "index", tool: "find_code", input: { query: "greeting" } } };
    const checks = [{ first_lookup: { is: "find_code" } }];
    const scripts: Record<string, Script> = {
      refused: [[{ load: SKILL }], [{ shell: "grep -r Helo ." }], [{ discover: "index" }], [lookup]],
      raw: [[{ read: "app.txt" }], [{ discover: "index" }], [lookup]],
    };
    const cases = Object.entries(scripts).map(([id, script]) => ({ id, script, checks }));
    const trial = { arms: { both: { skills, mcp, hooks: denyHook("grep", "Bash|Grep") } }, cases };
    const isAble = harness.host.can.mcp.includes("stdio") && harness.host.can.hooks.includes("PreToolUse");
    await checkIfAble(isAble, harness.run(trial), (result) => {
      assert.match(getLastRequest(result), /found-by-the-index/);
      const { pass, first, tried } = result.records.get("refused")?.checks[0] ?? {};
      assert.deepEqual({ pass, first, tried }, { pass: true, first: "index.find_code", tried: "grep -r Helo ." });
      assert.equal(result.records.get("raw")?.pass, false);
    });
  },

  async "instructions, a prefix, variables, stubs and an effort arrive, and a command is a moment"(harness) {
    const arm = {
      skills,
      instructions: "Mind the instructions-word.",
      prompt_prefix: 'Mind the "prefix-word".',
      env: { ARM_WORD: "env-word" },
      ...(harness.host.can.effort && { effort: "high" }),
    };
    const script = [
      [{ shell: "git merge-base HEAD HEAD; echo $ARM_WORD" }],
      [{ load: SKILL }],
      [{ shell: "cd . && gh pr create" }],
    ];
    const result = await harness.run({
      arms: { arm },
      stubs: { gh: "stub-word" },
      cases: [
        { id: "came", before: { command: "gh pr create" }, script },
        { id: "never", before: { command: "git merge" }, script },
      ],
    });
    for (const word of ["instructions-word", '"prefix-word"', "env-word", "stub-word"])
      assert.ok(getLastRequest(result).includes(word), `${word} did not arrive`);
    if (harness.host.can.effort) assert.match(JSON.stringify(result.requests[0]?.body), /(effort|level)":"high"/i);
    else
      await assert.rejects(
        harness.run({ arms: { high: { skills, effort: "high" } }, cases: [{ id: "only", script: [] }] }),
        InputError,
      );
    assert.deepEqual(
      [...result.records.values()].map((record) => [record.trigger, record.moment_turn]),
      [
        ["fired", 3],
        ["loaded-no-moment", null],
      ],
    );
  },

  async "a skill that the prompt calls by name is loaded by injection"(harness) {
    const trial = { cases: [{ id: "only", prompt: `/${SKILL} Greet the team.`, script: [[EDIT]] }] };
    await checkIfAble(harness.host.skills.invoke !== undefined, harness.run(trial), (result) => {
      assert.match(getLastRequest(result), /Rule 139/);
      const record = getOnlyRecord(result);
      const [use] = record.skills;
      assert.deepEqual([record.trigger, use?.name, use?.turn, use?.via], ["fired", SKILL, 0, "injection"]);
    });
  },

  async "a plugin's skill loads, and a page beside it can be read"(harness) {
    const script = [[{ load: SKILL }], [{ read: "{skill}/../../docs/style.md" }], [EDIT]];
    const trial = {
      skill: SKILL,
      arms: { plugin: { plugins: ["./kit"] } },
      cases: [{ id: "only", then_reads: "../../docs/*.md", script }],
    };
    await checkIfAble(harness.host.can.plugins, harness.run(trial), (result) => {
      const { trigger, blocked = [] } = getOnlyRecord(result);
      assert.deepEqual([trigger, blocked], ["fired", []]);
    });
  },

  async "a skill in the project is listed, and one that is only present is not"(harness) {
    const arms = { project: { skills, install: "project" }, present: { skills, install: "none" } } as const;
    const { requests, complete } = await harness.run({ arms, cases: [{ id: "only", script: [] }] });
    const { host } = harness;
    const listed = requests.map(({ text }) => host.skills.listed(text).filter(({ name }) => name === SKILL).length);
    assert.deepEqual([complete, listed.sort()], [true, [0, 1]]);
  },
};
