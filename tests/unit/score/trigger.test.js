import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decideTrigger } from "../../../src/score/trigger.ts";
import { findFirstEdit } from "../../../src/trace/edits.ts";
import { findExposures } from "../../../src/trace/exposure.ts";
import { buildTextIndex } from "../../../src/trace/text-index.ts";
import { answerAt, END, lastLook, load, look, shell, traceOf, turn } from "../../support/traces.js";

const BODY = "Always read the present greeting before you change it.";
const PAGE = "Greetings are never longer than twenty words.";
const DOCUMENTS = [
  { kind: "skill", name: "greet", text: BODY },
  { kind: "page", name: "style.md", text: PAGE },
];
const CALLS = {
  load: load(),
  cat: shell(BODY),
  refused: load("greet", { outcome: "denied" }),
  other: load("other"),
  page: shell(PAGE),
  edit: shell(),
  commit: shell("", "git add . && git commit -m x"),
  ls: shell("SKILL.md"),
};
const POSITIVE = { should_trigger: true, before: "default", then_reads: [] };
const WITH_PAGE = { ...POSITIVE, then_reads: ["style.md"] };
const BEFORE_COMMIT = { ...POSITIVE, before: { command: "git commit" } };
const NEGATIVE = { ...POSITIVE, should_trigger: false };

function judge(expectation, events, looks, around = []) {
  const trace = traceOf(events);
  const exposures = findExposures(trace, buildTextIndex(DOCUMENTS, around));
  return decideTrigger(expectation, {
    trace,
    looks,
    exposures,
    subjects: ["greet"],
    required: new Set(expectation.then_reads),
  });
}

/** The evidence of a run of these turns, each a list of names in CALLS, and then an answer. */
function evidenceOf(turns, { hooked = true, ended = true } = {}) {
  const looks = [];
  let changed = [];
  const events = turns.map((names, index) => {
    for (const name of names) {
      if (hooked) looks.push(look(10 * index + 12, ...changed));
      if (name === "edit") changed = ["a.txt"];
    }
    return turn(
      10 * index + 10,
      names.map((name) => CALLS[name]),
    );
  });
  const end = 10 * turns.length + 10;
  return [
    [...events, ...(ended ? [answerAt(end), END] : [])],
    [...looks, lastLook(end + 9, ...changed)],
  ];
}

const played = (script) => script.split(", ").map((names) => names.split("+"));

describe("the verdict", () => {
  test.each([
    ["fired", "load, edit", POSITIVE],
    ["fired", "ls, cat", POSITIVE],
    ["late", "load+edit", POSITIVE],
    ["late", "edit, load", POSITIVE],
    ["missed", "refused, other, ls, edit", POSITIVE],
    ["fired", "load+page, edit", WITH_PAGE],
    ["partial", "load, page+edit", WITH_PAGE],
    ["missed", "page, edit", WITH_PAGE],
    ["fired", "edit, load, commit", BEFORE_COMMIT],
    ["late", "load+commit", BEFORE_COMMIT],
    ["loaded-no-moment", "load, edit", BEFORE_COMMIT],
    ["missed-no-moment", "ls", { ...POSITIVE, before: "edit" }],
    ["fired", "edit, load", { ...POSITIVE, before: "answer" }],
    ["late", "ls, load", { ...POSITIVE, before: { tool: "shell" } }],
    ["clean", "ls, other, refused, edit", NEGATIVE],
    ["misfired", "edit, cat", NEGATIVE],
    ["misfired", "page", NEGATIVE],
  ])("is %s for %s", (verdict, script, expectation) => {
    expect(judge(expectation, ...evidenceOf(played(script)))).toMatchObject({ verdict, settled: true });
  });

  test.each([
    ["unknown", "ls", NEGATIVE],
    ["misfired", "load", NEGATIVE],
    ["unknown", "ls", POSITIVE],
    ["fired", "load", POSITIVE],
    ["missed", "edit", POSITIVE],
    ["unknown", "load", WITH_PAGE],
    ["unknown", "load", BEFORE_COMMIT],
  ])("is %s for a run that is cut off after %s", (verdict, script, expectation) => {
    expect(judge(expectation, ...evidenceOf(played(script), { ended: false })).verdict).toBe(verdict);
  });

  test("is unknown where the body may have come from the workspace", () => {
    for (const expectation of [POSITIVE, NEGATIVE]) {
      expect(judge(expectation, ...evidenceOf([["cat"]]), [BODY]).verdict).toBe("unknown");
    }
  });

  test("is never clean or missed where calls went unseen", () => {
    const stray = { type: "result", id: "unseen", outcome: "ok", output: "", at: 1 };
    for (const expectation of [POSITIVE, NEGATIVE]) {
      expect(judge(expectation, [answerAt(10), stray, END], [lastLook(99)]).verdict).toBe("unknown");
      expect(judge(expectation, [answerAt(10), END], [look(5), lastLook(99)]).verdict).toBe("unknown");
      expect(judge(expectation, [END], [lastLook(99)]).verdict).toBe("unknown");
    }
  });

  test.each([
    ["unknown", "ls", NEGATIVE],
    ["unknown", "ls", POSITIVE],
    ["unknown", "load", WITH_PAGE],
    ["unknown", "ls", BEFORE_COMMIT],
    ["misfired", "load", NEGATIVE],
    ["fired", "load, ls", POSITIVE],
    ["missed", "edit, ls", POSITIVE],
  ])("is %s after %s, if the host ends normally but the model never answered", (verdict, script, expectation) => {
    const [events, looks] = evidenceOf(played(script), { ended: false });
    for (const ending of [[], answerAt(90, ""), answerAt(90, " \n")])
      expect(judge(expectation, [events, ending, END], [...looks, lastLook(99, ...looks.at(-1).changed)]).verdict).toBe(
        verdict,
      );
  });

  test("counts a sub-agent's load if it was over before the edit was decided", () => {
    const delegate = turn(10, [{ action: { kind: "delegate" } }]).map((one) =>
      one.type === "result" ? { ...one, at: 40 } : one,
    );
    const child = (...calls) => [turn(20, calls, "child"), turn(30, [], "child")];
    const looks = (...changed) => [look(12), look(22), look(52, ...changed), lastLook(99, "a.txt")];
    const rest = [turn(50, [shell()]), turn(60), END];
    expect(judge(POSITIVE, [delegate, child(load()), rest], looks()).verdict).toBe("fired");
    expect(judge(POSITIVE, [delegate, child(load(), shell()), rest], looks("a.txt")).verdict).toBe("late");
  });
});

describe("any script", () => {
  const scripts = fc.array(fc.array(fc.constantFrom(...Object.keys(CALLS)), { minLength: 1, maxLength: 3 }), {
    maxLength: 6,
  });
  const expectations = fc.constantFrom(POSITIVE, WITH_PAGE, BEFORE_COMMIT, NEGATIVE);
  const check = (predicate) => fc.assert(fc.property(scripts, expectations, predicate), { seed: 1, numRuns: 300 });

  /** The rules, worked on the script itself. */
  function truthOf(turns, { should_trigger, before, then_reads }) {
    const first = (...wanted) =>
      [...turns.keys()].find((at) => turns[at].some((name) => wanted.includes(name))) ?? Infinity;
    const [loaded, page] = [first("load", "cat"), first("page")];
    if (!should_trigger) return Math.min(loaded, page) < Infinity ? "misfired" : "clean";
    const moment = before === "default" ? Math.min(first("edit"), turns.length) : first("commit");
    if (moment === Infinity) return loaded < Infinity ? "loaded-no-moment" : "missed-no-moment";
    if (loaded >= moment) return loaded < Infinity ? "late" : "missed";
    return then_reads.length === 0 || page < moment ? "fired" : "partial";
  }

  test("gets the verdict that the rules give", () => {
    check((turns, expectation) => {
      expect(judge(expectation, ...evidenceOf(turns)).verdict).toBe(truthOf(turns, expectation));
    });
  });

  test("gets that verdict or unknown where the hook was skipped", () => {
    check((turns, expectation) => {
      const { verdict } = judge(expectation, ...evidenceOf(turns, { hooked: false }));
      expect([truthOf(turns, expectation), "unknown"]).toContain(verdict);
    });
  });

  test("is settled early only as it will end, wherever its stream is cut", () => {
    // Whether a load follows the moment is not waited for.
    const kind = (verdict) => (verdict === "late" ? "missed" : verdict);
    check((turns, expectation) => {
      const [events, looks] = evidenceOf(turns);
      const stream = events.flat();
      for (let length = 0; length < stream.length; length++) {
        // The looks may be ahead of the stream, or behind it.
        for (const ahead of [-10, 0, 20]) {
          const now = (stream[length].at ?? 1000) + ahead;
          const soFar = judge(
            expectation,
            stream.slice(0, length),
            looks.filter(({ at, final }) => !final && at <= now),
          );
          if (soFar.settled) expect(kind(soFar.verdict)).toBe(kind(truthOf(turns, expectation)));
        }
      }
    });
  });
});

describe("the first edit", () => {
  const three = [turn(10, [shell()]), turn(20, [shell(), shell()]), turn(30, [shell()])];
  const numbers = (events, ...looks) =>
    findFirstEdit(traceOf(events), looks)?.turns.map(({ number }) => number) ?? null;

  test("is not a change that was undone within its turn", () => {
    expect(numbers(three, look(12), look(22), look(23, "a"), look(32), lastLook(40))).toBeNull();
  });

  test("is a change that a later turn undid", () => {
    expect(numbers(three, look(12), look(22, "a"), look(32), lastLook(40))).toEqual([1]);
  });

  test("is in one of the turns that could write, if the hook was skipped", () => {
    const reads = { action: { kind: "read", path: "a" } };
    const events = [turn(10, [shell()]), turn(20, [reads, { ...shell(), outcome: "denied" }]), turn(30, [shell()])];
    expect(numbers(events, lastLook(40, "a"))).toEqual([1, 3]);
  });

  test("is not in a turn whose call the hook still held when the run was stopped", () => {
    expect(numbers([three[0], turn(20, [{ ...shell(), outcome: null }])], look(12), lastLook(30, "a"))).toEqual([1]);
  });

  test("is in the turn that was cut off, if the workspace was clean at its start", () => {
    const events = [three[0], turn(20, [{ ...shell(), outcome: null }])];
    expect(numbers(events, look(12), look(22), lastLook(30, "a"))).toEqual([2]);
  });
});
