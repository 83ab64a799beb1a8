import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findFailure, isRetryUseless } from "../../../src/attempt/failure.ts";
import { buildEmptyJob } from "../../../src/model/job.ts";
import { findExposures } from "../../../src/trace/exposure.ts";
import { buildTextIndex } from "../../../src/trace/text-index.ts";
import { findFinalAnswer, precedes } from "../../../src/trace/trace.ts";
import { bash, EXITED, task, wiredRun } from "../../support/wire.js";

const BODY = [
  "Greet people by their first name.",
  "Never greet anyone twice a day.",
  "Sign off with the team's motto.",
];
const INDEX = buildTextIndex([{ kind: "skill", name: "greet", text: BODY.join("\n") }], []);
const loadsOf = (run) => findExposures(run.trace(EXITED), INDEX);
const outputsByAgent = (run) => {
  const found = {};
  for (const { agent, calls } of run.trace(EXITED).turns)
    found[agent] = [...(found[agent] ?? []), ...calls.map(({ output }) => output)];
  return found;
};

describe("what is stored", () => {
  test("grows with the conversation, even if the system prompt changes in each request", () => {
    const sizeAfter = (turns) => {
      const run = wiredRun();
      const rules = Array.from({ length: 200 }, (_, n) => `Rule ${n} of the system prompt.`).join("\n");
      const main = run.agent("Begin.", { system: rules });
      for (let turn = 0; turn < turns; turn++) {
        main.messages[0].content = `${rules}\nThe time is ${turn}.`;
        main.ask({ calls: [bash("ls")] }).answer("x".repeat(1000));
      }
      return JSON.stringify(run.entries).length;
    };
    expect(sizeAfter(100)).toBeLessThan(100 * 1700);
    expect(sizeAfter(100) / sizeAfter(50)).toBeLessThan(2.1);
  });

  test("a server that gives every call one id, and calls that give one output, lose no result", () => {
    const run = wiredRun();
    const main = run.agent("Begin.");
    for (const output of ["same", "same", "other"]) main.ask({ calls: [bash("ls", "call_0")] }).answer(output);
    main.ask();
    expect(outputsByAgent(run)).toEqual({ main: ["same", "same", "other"] });
  });
});

describe("agents are told apart", () => {
  test("in whichever order their requests come", () => {
    fc.assert(
      fc.property(fc.array(fc.nat(2), { maxLength: 12 }), (order) => {
        const run = wiredRun();
        const main = run.agent("Begin.").ask({ calls: [0, 1, 2].map((n) => task(`Task ${n}`)) });
        const children = [0, 1, 2].map((n) => run.agent(`Task ${n}`));
        const expected = [[], [], []];
        for (const [step, n] of order.entries()) {
          children[n].ask({ calls: [bash("ls")] }).answer(`${n} at ${step}`);
          expected[n].push(`${n} at ${step}`);
        }
        for (const child of children) child.ask();
        main.answer("a", "b", "c").ask({ say: "All done." });
        const { main: own, ...others } = outputsByAgent(run);
        expect(own).toEqual(["a", "b", "c"]);
        expect(Object.values(others).sort()).toEqual(expected.sort());
        expect(findFinalAnswer(run.trace(EXITED))).toBe("All done.");
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test("a sub-agent that begins with its parent's history is not its parent", () => {
    const run = wiredRun();
    const main = run.agent("Begin.").ask({ calls: [bash("ls")] });
    const history = [...main.answer("files").messages];
    main.ask({ calls: [task("Look.")] });
    run
      .converse(history)
      .tell("Look.")
      .ask({ calls: [bash("pwd")] })
      .answer("here")
      .ask({ say: "Looked." });
    main.answer("Looked.").ask({ say: "Fine." });
    expect(outputsByAgent(run)).toEqual({ main: ["files", "Looked."], "sub-agent 1": ["here"] });
  });

  test("the main agent goes on after a compaction, and after a hook that will not let it stop", () => {
    const run = wiredRun();
    const before = run.agent("Begin.").ask({ calls: [bash("ls")] });
    run
      .converse([...before.answer("files").messages], [])
      .tell("Sum up.")
      .ask({ say: "A summary." });
    run.agent("A summary.").ask({ say: "Early." }).tell("Go on.").ask({ say: "Late." });
    const trace = run.trace(EXITED);
    expect(trace.turns.map(({ agent, text }) => [agent, text])).toEqual([
      ["main", ""],
      ["main", "Early."],
      ["main", "Late."],
    ]);
    expect([trace.turns[0].calls[0].output, trace.tokens.input]).toEqual(["files", 400]);
  });
});

test("a reply that makes calls until the time runs out is the model's failure, and a long command is not", () => {
  const run = wiredRun();
  run.agent("Begin.").ask({ calls: [bash("sleep 900")] });
  const findKind = (silent_seconds) => {
    const outcome = { ending: "timeout", seconds: 180, silent_seconds };
    return findFailure(outcome, run.trace(outcome), "")?.kind;
  };
  expect([findKind(179), findKind(0)]).toEqual(["silent", undefined]);
});

test("a request for a summary is no turn, even if it offers tools", () => {
  const run = wiredRun({ traits: { summaryPrompt: /^Summarise/ } });
  run
    .agent("Summarise the README.")
    .ask({ calls: [bash("cat README.md")] })
    .answer("Read.")
    .tell("Summarise all this.")
    .ask({ say: "A summary." });
  run.agent("A summary.").ask({ say: "The answer." });
  expect(run.trace(EXITED).turns.map(({ agent, text }) => [agent, text])).toEqual([
    ["main", ""],
    ["main", "The answer."],
  ]);
});

describe("a skill is loaded when its text is in a request", () => {
  test("with the prompt, as when a hook adds it", () => {
    const run = wiredRun();
    run.agent("Begin.").tell(BODY.join("\n")).ask();
    expect(loadsOf(run)).toMatchObject([{ state: "reached", via: "injection", turn: null, share: 1 }]);
  });

  test("in a sub-agent's system prompt, before that agent's first turn and after its parent's", () => {
    const run = wiredRun();
    const main = run.agent("Begin.").ask({ calls: [task("Look.")] });
    run.agent("Look.", { system: BODY.join("\n") }).ask();
    main.answer("Looked.").ask();
    const [[load], { turns }] = [loadsOf(run), run.trace(EXITED)];
    expect(load).toMatchObject({ state: "reached", via: "injection", subagent: true });
    expect(turns.map((turn) => precedes(load.turn, turn))).toEqual([false, true, true]);
  });

  test("but not by a listing that quotes it, or by output that no request carried", () => {
    const run = wiredRun();
    const entry = `  <skill>\n    <name>greet</name>\n    <description>${BODY[0]} ${BODY[1]}</description>\n    <location>/greet/SKILL.md</location>\n  </skill>`;
    const main = run.agent("Begin.", { system: `Skills:\n<available_skills>\n${entry}\n</available_skills>` });
    main.ask({ calls: [bash("cat SKILL.md")] }).answer(BODY.join("\n"));
    expect(loadsOf(run)).toEqual([]);
    main.ask();
    expect(loadsOf(run)).toMatchObject([{ state: "reached", via: "read", turn: { number: 1 } }]);
  });
});

describe("how a response ended decides how the run did", () => {
  const failureOf = (run) => findFailure(EXITED, run.trace(EXITED), "")?.kind ?? null;
  const job = buildEmptyJob("opencode");

  test.each([
    [{ finish: "content_filter" }, "refusal"],
    [{ finish: "length" }, "output-cap"],
    [{ say: "" }, "provider"],
    [{}, null],
  ])("%j gives %s, though the host exits 0", (response, kind) => {
    const run = wiredRun();
    run.agent("Begin.").ask(response);
    expect([failureOf(run), run.trace(EXITED).tokens.output]).toEqual([kind, 10]);
  });

  test("a host may go on after one capped response, and not after two", () => {
    const run = wiredRun();
    const main = run.agent("Begin.").ask({ finish: "length" });
    expect(isRetryUseless(job, run.trace())).toBe(false);
    main.tell("Go on.").ask({ finish: "length" });
    expect(isRetryUseless(job, run.trace())).toBe(true);
  });

  test("a request that was turned down used nothing, and one that was cut off used an unknown amount", () => {
    const run = wiredRun();
    const main = run.agent("Begin.");
    main.begin()({ status: 500, json: { error: { message: "Down." } } });
    main.ask({ calls: [bash("ls")] }).answer("files");
    expect(run.trace()).toMatchObject({ tokensComplete: true, unansweredNotice: null, turns: [{ number: 1 }] });
    main.begin()({ failure: { kind: "reset", message: "The connection was reset." } });
    expect([failureOf(run), run.trace().tokensComplete]).toEqual(["provider", false]);
  });

  test("the model is the one that answered the main agent, and each model's tokens are kept apart", () => {
    const run = wiredRun();
    run.agent("Give a title.", { tools: [] }).ask({ model: "small" });
    run.agent("Begin.").ask({ model: "other" });
    expect(run.trace(EXITED)).toMatchObject({ model: "other", tokensByModel: { small: { input: 100 }, other: {} } });
  });
});
