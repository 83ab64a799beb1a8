// Checks that a host holds a conversation in one session, with all that an arm gives it in any other run.
import assert from "node:assert/strict";
import type { Script } from "../../model/script.ts";
import { InputError } from "../../util/errors.ts";
import { buildContextHook, MCP_SERVER, SKILL } from "./fixture.ts";
import type { Harness, HarnessTrial } from "./harness.ts";

const ASK = { ask: { question: "Which language?", options: ["English", "Welsh"] } };
const FIRST_REPLY = 'Welsh, with "quotes" and\na second line.';
/** A host must not take a path for a command of its own. */
const SECOND_REPLY = "/tmp/out is the folder, so go ahead.";

const WHOLE: Script = [
  [{ load: SKILL }],
  [ASK],
  [{ say: "May I change the file?" }],
  [{ shell: "echo $ARM_WORD; echo x > new.txt" }],
  [{ shell: "ls no-such-file" }],
];

export const CONVERSATION_CHECKS: Record<string, (harness: Harness) => Promise<void>> = {
  async "a conversation is one session with the whole arm, and its question tool is answered"(harness) {
    const { can, conversation } = harness.host;
    const events = can.hooks.filter((event) => event !== "Stop" && !conversation?.skipsHooks?.includes(event));
    const hasMcp = can.mcp.includes("stdio");
    const arm = {
      ...(can.plugins ? { plugins: ["./kit"] } : { skills: [`./${SKILL}`] }),
      ...(can.effort && { effort: "high" }),
      ...(hasMcp && { mcp: { index: { command: "node", args: ["./server.mjs"], env: { INDEX_NAME: "the-index" } } } }),
      hooks: Object.fromEntries(events.map((event) => [event, [{ hooks: [{ command: buildContextHook(event) }] }]])),
      env: { ARM_WORD: "env-word" },
    };
    const lookup: Script = [[{ discover: "index" }], [{ call: { server: "index", tool: "find_code", input: {} } }]];
    const checks = [
      { waits: { before: "edit" as const } },
      { answer: "All done." },
      { not: { runs: { command: "ls no-such-file", succeeds: true } } },
      ...(hasMcp ? [{ calls: "index.find_code" }] : []),
    ];
    const trial: HarnessTrial = {
      skill: SKILL,
      timeout: 90,
      arms: { arm },
      cases: [
        {
          id: "whole",
          replies: [FIRST_REPLY, SECOND_REPLY],
          checks,
          script: [...WHOLE, ...(hasMcp ? lookup : []), [{ say: "All done." }]],
        },
        { id: "unanswered", replies: [], script: [[ASK]] },
        { id: "refused", replies: [SECOND_REPLY], script: [[{ say: "May I?" }]] },
      ],
      intercept: (request) =>
        request.case === "refused" && request.turn > 0 ? { parts: [{ text: "No." }], filtered: true } : undefined,
    };
    harness.write({ "server.mjs": MCP_SERVER });
    if (!conversation) return assert.rejects(harness.run(trial), InputError);

    const { records, requests } = await harness.run(trial);
    const [whole, unanswered, refused] = ["whole", "unanswered", "refused"].map((id) => records.get(id));
    assert.deepEqual(
      [whole?.trigger, whole?.pass, whole?.replies, whole?.usage_complete, whole?.unknown_lines],
      ["fired", true, 2, true, 0],
      JSON.stringify(whole),
    );
    const last = requests.findLast((request) => request.case === "whole");
    assert.ok(last);
    const contexts = events.filter((event) => event !== "PreToolUse").map((event) => `said-at-${event}`);
    for (const word of ["Rule 139", "a second line.", SECOND_REPLY, "env-word", ...contexts])
      assert.ok(last.text.includes(word), `the last request lacks ${word}`);
    assert.ok(last.prompt.includes(SECOND_REPLY), "the second reply is not a message of the user's");
    assert.equal(harness.host.dialect.ask?.("Which?", [], last.tools) != null, conversation.questionTool);
    if (can.effort) assert.match(JSON.stringify(last.body), /(effort|level)":"high"/i);
    assert.deepEqual(
      [unanswered?.status, unanswered?.trigger, unanswered?.unanswered?.question],
      ["ok", "missed", ASK.ask.question],
    );
    assert.deepEqual([refused?.error?.kind, refused?.replies], ["refusal", 1]);
  },
};
