import assert from "node:assert/strict";
import type { Script } from "../../model/script.ts";
import type { Hook } from "../../model/trial.ts";
import { InputError } from "../../util/errors.ts";
import { only } from "./faults.ts";
import { DENYING_HOOK, MCP_SERVER, SKILL, SKILLS as skills } from "./fixture.ts";
import type { Rig, RigResult, RigTrial } from "./harness.ts";

const EDIT = { shell: "echo x > new.txt" };
const denying = (word: string, matcher = "*"): object => ({
  PreToolUse: [{ matcher, hooks: [{ type: "command", command: `node ./deny.mjs ${word}` }] }],
});
const shown = ({ heard }: RigResult): string => heard.at(-1)?.text ?? "";

/** Runs the trial if the host says that it can, and else checks that the trial is refused. */
async function ifAble(isAble: boolean, rig: Rig, trial: RigTrial, check: (result: RigResult) => void): Promise<void> {
  if (isAble) check(await rig.run(trial));
  else await assert.rejects(rig.run(trial), InputError);
}

/** Each part of an arm arrives, or is declared impossible and refused. Preflight runs in each of these too. */
export const ARM_CHECKS: Record<string, (rig: Rig) => Promise<void>> = {
  async "a load that a hook refuses is no load"(rig) {
    rig.write({ "deny.mjs": DENYING_HOOK });
    const trial = {
      arms: { hook: { skills, hooks: denying(SKILL) } },
      cases: [{ id: "only", script: [[{ load: SKILL }], [EDIT]] }],
    };
    await ifAble(rig.host.can.hooks.includes("PreToolUse"), rig, trial, (result) => {
      assert.match(shown(result), /refused-by-the-hook/);
      assert.equal(only(result).trigger, "missed");
      assert.ok(only(result).skills.every(({ failed }) => failed));
    });
  },

  async "a hook's context reaches the model at each event that the host declares"(rig) {
    const events = rig.host.can.hooks.filter((event) => event !== "Stop" && event !== "PreToolUse");
    const say = (event: Hook["event"]): string =>
      `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext: `said-at-${event}` } })}'`;
    const hooks = Object.fromEntries(
      rig.host.can.hooks.map((event) => [
        event,
        [{ hooks: [{ command: events.includes(event as never) ? say(event) : "true" }] }],
      ]),
    );
    const result = await rig.run({
      arms: { hook: { skills, hooks } },
      cases: [{ id: "only", script: [[{ shell: "ls" }]] }],
    });
    for (const event of events) assert.match(shown(result), new RegExp(`said-at-${event}`));
    assert.equal(only(result).trigger, "missed");
  },

  async "the first lookup is the first that ran, and what was tried is kept beside it"(rig) {
    rig.write({ "deny.mjs": DENYING_HOOK, "server.mjs": MCP_SERVER });
    const mcp = { index: { command: "node", args: ["./server.mjs"], env: { INDEX_NAME: "the-index" } } };
    const lookup = { call: { server: "index", tool: "find_code", input: { query: "greeting" } } };
    const checks = [{ first_lookup: { is: "find_code" } }];
    const scripts: Record<string, Script> = {
      refused: [[{ load: SKILL }], [{ shell: "grep -r Helo ." }], [{ discover: "index" }], [lookup]],
      raw: [[{ read: "app.txt" }], [{ discover: "index" }], [lookup]],
    };
    const cases = Object.entries(scripts).map(([id, script]) => ({ id, script, checks }));
    const trial = { arms: { both: { skills, mcp, hooks: denying("grep", "Bash|Grep") } }, cases };
    await ifAble(
      rig.host.can.mcp.includes("stdio") && rig.host.can.hooks.includes("PreToolUse"),
      rig,
      trial,
      (result) => {
        assert.match(shown(result), /found-by-the-index/);
        const { pass, first, tried } = result.records.get("refused")?.checks[0] ?? {};
        assert.deepEqual({ pass, first, tried }, { pass: true, first: "index.find_code", tried: "grep -r Helo ." });
        assert.equal(result.records.get("raw")?.pass, false);
      },
    );
  },

  async "instructions, a prefix, variables, stubs and an effort arrive, and a command is a moment"(rig) {
    const arm = {
      skills,
      instructions: "Mind the instructions-word.",
      prompt_prefix: 'Mind the "prefix-word".',
      env: { ARM_WORD: "env-word" },
      ...(rig.host.can.effort && { effort: "high" }),
    };
    const script = [
      [{ shell: "git merge-base HEAD HEAD; echo $ARM_WORD" }],
      [{ load: SKILL }],
      [{ shell: "cd . && gh pr create" }],
    ];
    const result = await rig.run({
      arms: { arm },
      stubs: { gh: "stub-word" },
      cases: [
        { id: "came", before: { command: "gh pr create" }, script },
        { id: "never", before: { command: "git merge" }, script },
      ],
    });
    for (const word of ["instructions-word", '"prefix-word"', "env-word", "stub-word"])
      assert.ok(shown(result).includes(word), `${word} did not arrive`);
    if (rig.host.can.effort) assert.match(JSON.stringify(result.heard[0]?.body), /(effort|level)":"high"/i);
    else
      await assert.rejects(
        rig.run({ arms: { high: { skills, effort: "high" } }, cases: [{ id: "only", script: [] }] }),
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

  async "a skill that the prompt calls by name is loaded by injection"(rig) {
    const trial = { cases: [{ id: "only", prompt: `/${SKILL} Greet the team.`, script: [[EDIT]] }] };
    await ifAble(rig.host.skills.invoke !== undefined, rig, trial, (result) => {
      assert.match(shown(result), /Rule 139/);
      const {
        trigger,
        skills: [use],
      } = only(result);
      assert.deepEqual([trigger, use?.name, use?.turn, use?.via], ["fired", SKILL, 0, "injection"]);
    });
  },

  async "a plugin's skill loads, and a page beside it can be read"(rig) {
    const script = [[{ load: SKILL }], [{ read: "{skill}/../../docs/style.md" }], [EDIT]];
    const trial = {
      skill: SKILL,
      arms: { plugin: { plugins: ["./kit"] } },
      cases: [{ id: "only", then_reads: "../../docs/*.md", script }],
    };
    await ifAble(rig.host.can.plugins, rig, trial, (result) => assert.equal(only(result).trigger, "fired"));
  },

  async "a skill in the project is listed, and one that is only present is not"(rig) {
    const arms = { project: { skills, install: "project" }, present: { skills, install: "none" } } as const;
    const { heard, complete } = await rig.run({ arms, cases: [{ id: "only", script: [] }] });
    const listed = heard.map(({ text }) => rig.host.skills.listed(text).filter(({ name }) => name === SKILL).length);
    assert.deepEqual([complete, listed.sort()], [true, [0, 1]]);
  },
};
