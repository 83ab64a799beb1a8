import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { makeRandom } from "../../../src/stats/random.ts";
import { findExposures } from "../../../src/trace/exposure.ts";
import { reduceToLetters } from "../../../src/trace/fingerprint.ts";
import { buildTextIndex } from "../../../src/trace/text-index.ts";
import { load, shell, traceOf, turn } from "../../support/traces.js";

/** Lines of 40 letters, unlike those of any other label. */
function prose(label, count) {
  const random = makeRandom(label);
  const word = () => Array.from({ length: 8 }, () => String.fromCharCode(97 + random() * 26)).join("");
  return Array.from({ length: count }, () => `- ${word()} "${word()}", ${word()}: ${word()} ${word()}.`);
}

const LINES = prose("body", 20);
const BODY = LINES.join("\n");
const skill = (text = BODY, rest = {}) => ({ kind: "skill", name: "greet", text, ...rest });
const page = (name, text) => ({ kind: "page", name, text });
const exposures = (events, documents = [skill()], around = []) =>
  findExposures(traceOf(events), buildTextIndex(documents, around));
const shown = (output, ...rest) => exposures(turn(10, [shell(output)]), ...rest);
const states = (found) => Object.fromEntries(found.map(({ name, state }) => [name, state]));

const DRESSES = {
  "as it is": (text) => text,
  "with line numbers": (text) => text.replace(/^/gm, (_, at) => `  ${at + 1}→`),
  "with grep's prefix": (text) => text.replace(/^/gm, "skills/greet/SKILL.md:7:"),
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "as JSON": (text) => JSON.stringify({ output: text }),
  "as JSON in JSON": (text) => JSON.stringify(JSON.stringify(text)),
  "as ASCII-only JSON": (text) =>
    JSON.stringify(text).replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`),
};

describe("a body that is shown whole", () => {
  const awkward = [
    BODY,
    "Écrivez toujours en français, s'il vous plaît.",
    "コードを変更する前に必ずこの説明書を最後まで読んでください。",
    "ΔΙΑΒΑΣΤΕ ΠΡΩΤΑ ΤΟΥΣ ΚΑΝΟΝΕΣ",
    'printf "a\\tb\\n" > C:\\new\\table.txt && continue \\',
    "next\tline begins with an escape letter 🎉",
  ].join("\n");

  test.each(Object.keys(DRESSES))("%s is all seen", (dress) => {
    expect(shown(DRESSES[dress](awkward), [skill(awkward)])).toMatchObject([{ state: "reached", share: 1 }]);
  });

  test("is all seen when it is wrapped anew", () => {
    expect(shown(BODY.replace(/(.{17})/g, "$1\n"))).toMatchObject([{ state: "reached", share: 1 }]);
  });

  test("is a load, whatever its text", () => {
    const line = fc.string({ unit: fc.constantFrom(..."abnrtu0\\\"' \t-é漢Σ"), minLength: 20, maxLength: 200 });
    const property = fc.property(fc.array(line), fc.constantFrom(...Object.values(DRESSES)), (lines, dress) => {
      const text = [LINES[0], ...lines].join("\n");
      expect(shown(dress(text), [skill(text)])).toMatchObject([{ state: "reached" }]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("a part", () => {
  test.each([
    [20, 4, "tried"],
    [20, 5, "reached"],
    [400, 49, "tried"],
    [400, 50, "reached"],
  ])("of %i lines, %i is %s", (all, seen, state) => {
    const lines = prose("long", all);
    const found = shown(lines.slice(0, seen).join("\n"), [skill(lines.join("\n"))]);
    expect(found).toMatchObject([{ state, share: seen / all }]);
  });

  test("of one long paragraph counts for what it is", () => {
    const text = prose("paragraph", 40).join(" ");
    expect(shown(text.slice(0, text.length / 2), [skill(text)])[0].share).toBeCloseTo(0.5, 1);
  });

  test("of a very long line is never so small that any output holds it", () => {
    expect(shown("x y z", [skill(`${prose("line", 200).join(" ")}z`)])).toEqual([]);
  });

  test("adds up over one agent's turns, but not over repeats or agents", () => {
    const [first, second] = [LINES.slice(0, 3), LINES.slice(3, 6)].map((lines) => [shell(lines.join("\n"))]);
    const twice = (calls, agent) => exposures([turn(10, first), turn(20, calls, agent)]);
    expect(twice(second)).toMatchObject([{ state: "reached", share: 0.3, turn: { number: 2 } }]);
    expect(twice(first)).toMatchObject([{ state: "tried", share: 0.15 }]);
    expect(twice(second, "child")).toMatchObject([{ state: "tried", share: 0.15 }]);
  });

  test("is not swollen by lines that begin alike", () => {
    const text = Array.from({ length: 200 }, (_, index) => `Follow the house rule ${index}`).join("\n");
    expect(shown("Follow the house rule 123", [skill(text)])[0].share).toBeLessThan(1.5 / 200);
  });
});

describe("text that may have come from elsewhere", () => {
  test("proves nothing if the frontmatter, the prompt or the workspace holds it", () => {
    const half = LINES.slice(0, 10).join("\n");
    expect(shown(half, [skill(BODY, { header: `description: ${half}` })])).toEqual([]);
    expect(shown(half, [skill()], [half])).toEqual([]);
    expect(states(shown(BODY, [skill()], [half]))).toEqual({ greet: "reached" });
  });

  test("does not make a line or two into a real share of the body", () => {
    const rest = LINES.slice(1).join("\n");
    expect(shown(LINES[0], [skill()], [rest])).toMatchObject([{ state: "tried", share: 0.05 }]);
    expect(shown(BODY, [skill()], [rest])).toMatchObject([{ state: "reached", share: 1 }]);
    const terse = [..."甲乙丙丁戊己庚辛".split("").map((sign) => `- 先运行测试${sign}再提交`)].join("\n");
    const list = [skill(`# House conventions\n${terse}`)];
    expect(states(shown("# House conventions", list))).toEqual({ greet: "tried" });
    expect(shown(list[0].text, list)).toMatchObject([{ state: "reached", share: 1 }]);
  });

  test("proves nothing if the agent wrote it itself", () => {
    const start = "#!/usr/bin/env bash\nset -euo pipefail\n";
    const documents = [page("scripts/lint.sh", `${start}npx eslint --max-warnings 0 src\n`)];
    const wrote = shell("", `cat > build.sh <<'END'\n${start}make\nEND`);
    expect(exposures([turn(10, [wrote]), turn(20, [shell(`${start}make\n`, "cat build.sh")])], documents)).toEqual([]);
    const read = turn(20, [shell(documents[0].text)]);
    expect(states(exposures([turn(10, [wrote]), read], documents))).toEqual({ "scripts/lint.sh": "reached" });
    const named = turn(10, [shell("# Error handling\nBe brief.", "cat error-handling.md")]);
    const short = [page("error-handling.md", "# Error handling\nBe brief.")];
    expect(states(exposures(named, short))).toEqual({ "error-handling.md": "reached" });
  });

  test("is doubtful if that is all of it, unless the skill tool loaded it", () => {
    expect(states(shown(BODY, [skill()], [BODY]))).toEqual({ greet: "doubtful" });
    expect(states(exposures(turn(10, [load()]), [skill()], [BODY]))).toEqual({ greet: "reached" });
  });

  test("is not credited to a skill that shares its boilerplate, or to a twin", () => {
    const other = [...LINES.slice(0, 15), ...prose("other", 5)].join("\n");
    expect(states(shown(other, [skill(), skill(other, { name: "other" })]))).toEqual({ other: "reached" });
    expect(states(shown(BODY, [skill(), skill(BODY, { name: "twin" })]))).toEqual({
      greet: "doubtful",
      twin: "doubtful",
    });
    expect(states(shown(BODY, [skill(), skill()]))).toEqual({ greet: "reached" });
  });

  test("is a load of the skill whose own file was read, though only shared lines were shown", () => {
    const shared = prose("shared", 40);
    const [mine, theirs] = ["mine", "theirs"].map((label) => [...shared, ...prose(label, 1)].join("\n"));
    const documents = [skill(mine), skill(theirs, { name: "other" })];
    const after = (...calls) =>
      states(
        exposures(
          calls.map((call, at) => turn(10 * at + 10, [call])),
          documents,
        ),
      );
    const most = shared.slice(0, 38).join("\n");
    expect(after(shell(most, "sed -n 1,45p ~/.agents/skills/greet/SKILL.md"))).toEqual({ greet: "reached" });
    expect(after({ action: { kind: "read", path: "/h/other/SKILL.md" }, output: most })).toEqual({ other: "reached" });
    expect(after(shell(most, 'head -45 "$f"'))).toEqual({ greet: "doubtful", other: "doubtful" });
    const glance = shell(shared[0], "head -5 skills/greet/SKILL.md");
    expect(after(shell(theirs, "cat skills/other/SKILL.md"), glance)).toEqual({ other: "reached" });
    expect(after(shell(theirs, "cat other/SKILL.md; head -5 greet/SKILL.md"))).toEqual({ other: "reached" });
  });

  test("that the workspace holds too is a load from the skill's file, and none from the workspace's", () => {
    const after = (command) => states(exposures(turn(10, [shell(BODY, command)]), [skill()], [BODY]));
    expect(after("cd /h/skills/greet && cat SKILL.md")).toEqual({ greet: "reached" });
    expect(after("ls greet/SKILL.md; cat CONTRIBUTING.md")).toEqual({});
    expect(after("cat CONTRIBUTING.md; head -1 greet/SKILL.md")).toEqual({ greet: "doubtful" });
  });

  test.each([
    ["Chinese", [..."一二三四五六七八九十"].map((number) => `- 规则${number}：先写测试`)],
    ["English", ["Use tabs", "Be brief", "No var", "Sort keys", "Add tests", "Pin deps", "Log less", "Ask first"]],
  ])("short rules in %s are a load, and the one long line beside them is none", (_, rules) => {
    const url = "See https://docs.example.com/handbook/conventions/index.html";
    const after = (output, command) =>
      states(exposures(turn(10, [shell(output, command)]), [skill([...rules, url].join("\n"))]));
    expect(after(rules.join("\n"), "grep -v http greet/SKILL.md")).toEqual({ greet: "reached" });
    expect(after(url, "grep http greet/SKILL.md")).toEqual({ greet: "tried" });
  });

  test("does not load a skill through a page that it quotes", () => {
    expect(states(shown(LINES[0], [skill(), page("a.md", LINES[0])]))).toEqual({ "a.md": "reached" });
  });

  test("is only doubtful for a file of a word or two, unless the call names that file", () => {
    const documents = [
      page("VERSION", "1.0\n"),
      page("scripts/requirements.txt", "requests\npyyaml\n"),
      page(".keep", ""),
    ];
    const listing = "pyyaml 6.0\nrequests 2.31.0";
    expect(Object.values(states(shown(listing, documents)))).toEqual(["doubtful", "doubtful"]);
    const read = turn(10, [shell("requests\npyyaml\n", "cd scripts && cat requirements.txt")]);
    expect(states(exposures(read, documents))).toEqual({ "scripts/requirements.txt": "reached" });
  });

  test("a very short body needs all its lines", () => {
    const read = (output) => exposures(turn(10, [shell(output, "cat SKILL.md")]), [skill("Say hi.\nBe brief.")]);
    expect(read("Say hi.")).toEqual([]);
    expect(states(read("5→Say hi.\n6→Be brief."))).toEqual({ greet: "reached" });
  });
});

describe("a load", () => {
  test("is told by the output, not by the command or its exit code", () => {
    expect(exposures(turn(10, [shell("", "cat greet/SKILL.md")]))).toEqual([]);
    expect(states(exposures(turn(10, [{ ...shell(BODY, "$x; false"), outcome: "failed" }])))).toEqual({
      greet: "reached",
    });
  });

  test("needs a turn that ended, and that the host kept", () => {
    expect(exposures(turn(10, [shell(BODY), { ...shell(), outcome: null }]))).toEqual([]);
    const cut = turn(10, [shell(BODY)]).filter(({ type }) => type !== "reply-end");
    expect(exposures([cut, { type: "reply-dropped", agent: "main" }, turn(20)])).toEqual([]);
  });

  test("that is refused is tried, and a later one counts from its own turn", () => {
    const refused = turn(10, [load("greet", { outcome: "denied" })]);
    const missing = { action: { kind: "read", path: "/wrong/greet/SKILL.md" }, outcome: "failed" };
    expect(exposures(refused)).toMatchObject([{ state: "tried", share: 0 }]);
    expect(exposures(turn(10, [missing]))).toMatchObject([{ state: "tried", share: 0 }]);
    const again = exposures([refused, turn(20, [load("greet", { output: BODY })]), turn(30, [load()])]);
    expect(again).toMatchObject([{ state: "reached", via: "tool", share: 1, turn: { number: 2 } }]);
  });

  test("goes by any spelling that a host takes, and is null in share where the body is not shown", () => {
    for (const name of ["/greet", "plugin:greet", " Greet "]) {
      expect(exposures(turn(10, [load(name)], "child"))).toMatchObject([
        { name: "greet", share: null, subagent: true },
      ]);
    }
    expect(states(exposures(turn(10, [load("greeter")])))).toEqual({ greeter: "reached" });
  });

  test("by the prompt has no turn", () => {
    const injection = { type: "injection", agent: "main", skill: "greet", body: BODY };
    expect(exposures([injection, turn(10, [load()])])).toMatchObject([{ via: "injection", turn: null, share: 1 }]);
  });
});

// Each of these took minutes when it was quadratic, so the test's time limit is the check.
describe("large texts", () => {
  test("megabytes of backslashes", () => {
    expect(states(shown(`${"\\".repeat(4e6)} ${BODY}`))).toEqual({ greet: "reached" });
  });

  test("a page of 60,000 lines that begin alike", () => {
    const text = Array.from({ length: 60_000 }, (_, index) => `Error code number ${index} fails`).join("\n");
    expect(shown(text, [page("codes.md", text)])).toMatchObject([{ state: "reached", share: 1 }]);
  });
});

test("a text is reduced to its letters and digits, in any script", () => {
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom("\ud800", "\udc00", "İ", "Σ", "A", " "),
      fc.string({ unit: "binary", maxLength: 1 }),
    ),
  });
  const property = fc.property(text, (source) => {
    fc.pre(!source.includes("\\"));
    expect(reduceToLetters(source)).toBe(
      source
        .toLowerCase()
        .replaceAll("ς", "σ")
        .replace(/[^\p{L}\p{N}]+/gu, "")
        .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu, (char) => char.repeat(3)),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
