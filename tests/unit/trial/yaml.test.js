import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { z } from "zod";
import { trialSchema } from "../../../src/trial/schema/trial.ts";
import { validateInput } from "../../../src/trial/validate.ts";
import { parseYaml } from "../../../src/trial/yaml.ts";
import { InputError } from "../../../src/util/errors.ts";
import { LIMITS } from "../../../src/util/limits.ts";
import { suggestName } from "../../../src/util/suggest.ts";
import { folder } from "../../support/folders.js";
import { ROOT } from "../../support/project.js";

/** The value and every mistake, as "t:LINE: message". Anything but an InputError is thrown on. */
function read(source, schema = z.unknown()) {
  const problems = [];
  let value;
  try {
    const located = parseYaml(source, "t");
    problems.push(...located.problems);
    value = validateInput(schema, located.value, (path, message) =>
      problems.push({ place: located.place(path), message }),
    );
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
  }
  return { value, problems: problems.map(({ place, message }) => `${place}: ${message}`) };
}

describe("YAML", () => {
  test("is read as the library reads it", () => {
    const property = fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
      const source = stringify(value, { version: "1.2" });
      fc.pre(!/<<|-0\b/.test(source));
      expect(JSON.stringify(parseYaml(source, "t").value)).toBe(JSON.stringify(parse(source)));
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });

  test.each([
    ["a: 1.10\nb: 007\nc: 12\nd: no", { a: 1.1, b: 7, c: 12, d: "no" }],
    ["%YAML 1.1\n---\na: 2025-01-01\nb: !!binary aGk=\nc: !!str 1", { a: "2025-01-01", b: "aGk=", c: "1" }],
    ["---\na: 1\n---\n# nothing more\n", { a: 1 }],
    [
      "- &a { x: 1, y: 1 }\n- { y: 3, <<: [*a, { x: 2, z: 2 }] }",
      [
        { x: 1, y: 1 },
        { x: 1, y: 3, z: 2 },
      ],
    ],
    ["__proto__: { a: 1 }", JSON.parse('{ "__proto__": { "a": 1 } }')],
  ])("%j has its value", (source, value) => {
    expect(read(source)).toEqual({ value, problems: [] });
  });

  test("lets 2,000 cases share one anchor", () => {
    const { value, problems } = read(`- &a { x: 1 }\n${"- { <<: *a }\n".repeat(2000)}`);
    expect([value.length, value.at(-1), problems]).toEqual([2001, { x: 1 }, []]);
  });

  test.each([
    ["a: 1\nb: 2\na: 3", /^t:3: "a" is given twice/],
    ["a:\n\tb: 1", /^t:2: .*tabs/],
    ["a:\n  - b: 1\n  \tc: 2\n  - d: 3\ne: 4", /^t:3: .*tabs/],
    ["a:\n  -\tb: 1\n    c: 2", /^t:2: .*tabs/],
    ["a:\n  - b: |\n      text\n\tmore\n  - c: 1", /^t:4: .*tabs/],
    ["a: |\n  make:\n  \tcc\nb: Fix this: now", /^t:4: .*Quote the value/],
    ["a:\n\u00a0\u00a0b: 1", /^t:2: .*no-break space/],
    ["a: 1\nb: Fix this: now", /^t:2: .*Quote the value/],
    ["a: 1\nb: *.md", /^t:2: .*put it in quotes/],
    ["a: &a [*a]", /^t:1: no &a is set above/],
    ["a: 1\nb: !important fix it", /^t:2: .*"!important".*quotes/],
    ["a: 1\nb: {{ toString }}", /^t:2: a key must be plain text/],
    ["a: 1\n<<: text", /^t:2: "<<" takes a map/],
    ["a: 1\n---\nb: 2", /^t:2: a second YAML document/],
  ])("%j is a mistake at its line", (source, message) => {
    expect(read(source).problems).toEqual([expect.stringMatching(message)]);
  });
});

describe("conforming", () => {
  const item = z.strictObject({
    id: z.string(),
    wanted: z.boolean().optional(),
    seconds: z.number().positive().optional(),
  });
  const schema = z.strictObject({
    items: z.array(z.union([z.string(), item])).min(1),
    mode: z.enum(["fresh", "own"]).optional(),
    texts: z.record(z.string(), z.string()).optional(),
  });

  test("takes what people mean", () => {
    const source = "items: [7, { id: 1.10, wanted: Yes, seconds: 1e-3 }, { id: a, seconds: '5' }]\ntexts: { '': a }";
    const items = ["7", { id: "1.10", wanted: true, seconds: 0.001 }, { id: "a", seconds: 5 }];
    expect(read(source, schema)).toEqual({ value: { items, texts: { "": "a" } }, problems: [] });
  });

  test("lists every mistake at its line, and a misspelt key once", () => {
    const source =
      "items:\n  - di: a\n  - id: b\n    wanted: constructor\n    seconds: 0\n  - [c]\n  - id:\nmode: frsh\n";
    expect(read(source, schema).problems).toEqual([
      't:2: unknown key "di". Did you mean "id"?',
      't:4: "wanted" must be true or false, not "constructor".',
      't:5: "seconds" must be more than 0, not 0.',
      't:6: item 3 of "items" must be text, or a map with id, not a list.',
      't:7: "id" has no value. Give it text.',
      't:8: "mode" must be fresh or own, not "frsh". Did you mean "fresh"?',
    ]);
  });

  test("takes a quoted number inside either form of `hooks`", () => {
    const events = (timeout) => ({ Stop: [{ hooks: [{ command: "true", timeout }] }] });
    const trial = (timeout) => ({
      arms: { bare: { hooks: events(timeout) }, wrapped: { hooks: { hooks: events(timeout) } } },
      cases: "./cases.csv",
    });
    expect(read(stringify(trial("5")), trialSchema)).toEqual({ value: trial(5), problems: [] });
  });

  test("never turns a program's undefined into text", () => {
    const messages = [];
    const check = (value) => validateInput(schema, value, (_, message) => messages.push(message));
    expect(check({ items: ["a"], mode: undefined, texts: { a: undefined } })).toStrictEqual({
      items: ["a"],
      texts: {},
    });
    expect(messages).toEqual([]);
    check({ items: [undefined, { id: undefined, wanted: true }] });
    expect(messages).toEqual([expect.stringContaining("not nothing"), expect.stringContaining('needs "id"')]);
  });
});

describe("a damaged trial file", () => {
  const SOURCE = `skill: ./greet
hosts: [claude, { host: codex, model: m, price: { input: 1, output: 2 } }]
arms:
  none: {}
  old: &old { skills: [{ path: ./greet, ref: main }], install: project }
  same: { <<: *old }
cases:
  - id: one
    prompt: |
      Change the greeting.
    should_trigger: true
    before: { command: git commit }
    files: { a.txt: text, b.txt: { file: ./b } }
    script:
      - [{ load: true }, { delegate: [{ shell: ls }] }]
`;
  const scraps = [
    ..."[]{}:,-?&*!|>'\"#%\t\n\0",
    "",
    "  ",
    "<<",
    "*old",
    "---\n",
    "null",
    ".nan",
    "__proto__",
    "toString: 1",
    "!!omap ",
  ];
  const damage = fc.tuple(fc.nat(SOURCE.length), fc.nat(12), fc.constantFrom(...scraps));

  test("is sound to begin with", () => expect(read(SOURCE, trialSchema).problems).toEqual([]));

  test("gives a valid trial, or mistakes at lines that exist", () => {
    const property = fc.property(fc.array(damage, { minLength: 1, maxLength: 3 }), (damages) => {
      const source = damages.reduce(
        (text, [at, cut, scrap]) => text.slice(0, at) + scrap + text.slice(at + cut),
        SOURCE,
      );
      const { value, problems } = read(source, trialSchema);
      if (problems.length === 0) expect(trialSchema.safeParse(value).error).toBeUndefined();
      for (const problem of problems) {
        expect(Number(/^t:(\d+): /.exec(problem)[1])).toBeLessThanOrEqual(source.split("\n").length);
        expect(problem).not.toMatch(/undefined|\[object /);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("a file past the limits, or full of mistakes, is refused within a heap of 256 MB", () => {
  const many = (count, make, glue = "\n") => Array.from({ length: count }, (_, index) => make(index)).join(glue);
  const keys = (count) => `{${many(count, (at) => `k${at}: 1`, ",")}}`;
  const nested = (levels, make) => many(levels, (at) => `a${at + 1}: &a${at + 1} ${make(`*a${at}`)}`);
  // Parsing costs by the token, so only the files that test the number of tokens come near that limit.
  const FILES = {
    size: [() => `#${"x".repeat(LIMITS.trialFileBytes)}`, /larger than/],
    brackets: [() => "[".repeat(2e6), /nested more than/],
    dashes: [() => "- ".repeat(1e6), /nested more than/],
    items: [() => `[${"a,".repeat(1e6)}]`, /YAML tokens/],
    aliases: [() => `a0: &a0 x\n${nested(12, (alias) => `[${`${alias},`.repeat(10)}]`)}`, /aliases expand/],
    "depth by aliases": [() => `a0: &a0 x\n${nested(5000, (alias) => `[${alias}]`)}`, /aliases expand/],
    "a long text, often": [() => `a: &a ${"x".repeat(1e6)}\nb: [${"*a,".repeat(2000)}]`, /aliases expand/],
    merges: [() => `a: &a ${keys(4000)}\nb: { ${"<<: *a,".repeat(4000)} }`, /aliases expand/],
    "one wide merge": [() => `a: &a ${keys(5000)}\nb: { <<: [${"*a,".repeat(40)}] }`, /unknown key "a"/],
    "lists as keys": [() => `a: &a [${"x,".repeat(1e4)}]\n${"*a : 1\n".repeat(5000)}`, /aliases expand/],
    "unknown keys": [() => keys(5e4), /unknown key "k0"/],
    "unknown keys by aliases": [() => `a: &a ${keys(500)}\ncases: [${"*a,".repeat(800)}]`, /unknown key "k0"/],
    "one key, often": [() => "a: 1\n".repeat(5000), /given twice/],
    "syntax errors": [() => "]\n".repeat(19e4), /not valid YAML/],
    "empty documents": [() => "---\n".repeat(13e4), /needs "cases"/],
    digits: [() => `repeats: ${"1".repeat(2e6)}x`, /"repeats" must be a whole number/],
  };

  // One process reads them all, since starting Node and warming up the parser take longer than most of the files.
  const PLAN_EACH = `const { InputError, planTrial } = await import(process.argv[1]);
    const refusals = {};
    for (const name of process.argv.slice(2)) {
      try {
        planTrial(name + "/trial.yaml");
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        refusals[name] = error.message.slice(0, 5000);
      }
    }
    console.log(JSON.stringify(refusals));`;

  test("whichever way it is made", { timeout: 200_000 }, () => {
    const cwd = folder(
      Object.fromEntries(Object.entries(FILES).map(([name, [make]]) => [`${name}/trial.yaml`, make()])),
    );
    const args = ["--max-old-space-size=256", "--input-type=module", "-e", PLAN_EACH, join(ROOT, "dist/index.js")];
    const options = { cwd, env: { HOME: join(cwd, "home") }, timeout: 200_000 };
    const refusals = JSON.parse(execFileSync(process.execPath, [...args, ...Object.keys(FILES)], options));
    for (const [name, [, message]] of Object.entries(FILES)) expect.soft(refusals[name], name).toMatch(message);
  });
});

describe("the nearest key", () => {
  const KEYS = ["id", "prompt", "should_trigger", "then_reads", "before", "timeout", "tags"];
  test.each([
    ["promtp", "prompt"],
    ["shouldTrigger", "should_trigger"],
    ["SHOULD-TRIGGER", "should_trigger"],
    ["trigger", "should_trigger"],
    ["timeout_seconds", "timeout"],
    ["tag", "tags"],
  ])("to %s is %s", (given, meant) => expect(suggestName(given, KEYS, "keys")).toBe(`Did you mean "${meant}"?`));

  test("comes with the list if it is far off", () => {
    expect(suggestName("task", KEYS, "keys")).toBe(`Did you mean "tags"? The keys are: ${KEYS.join(", ")}.`);
  });

  const adviseOn = (one) => read(`cases: [{ prompt: Go, ${one} }]`, trialSchema).problems;

  test.each(["bash", "sh", "run", "command", "cmd", "exec", "Bash"])("to %s in a script step is shell", (key) => {
    expect(adviseOn(`script: [{ ${key}: ls }]`)).toEqual([`t:1: unknown key "${key}". Did you mean "shell"?`]);
  });

  test("to ran in a check is runs, and a list of keys is whole", () => {
    expect(adviseOn("checks: [{ ran: ls }]")).toEqual(['t:1: unknown key "ran". Did you mean "runs"?']);
    expect(adviseOn("checks: [{ zzz: ls }]")).toEqual([expect.stringMatching(/are: name, .*, weighted\.$/)]);
  });

  test("is not made up", () => {
    for (const given of ["colour", "", "???", "x".repeat(1e6)]) {
      expect(suggestName(given, KEYS, "keys")).toBe(`The keys are: ${KEYS.join(", ")}.`);
    }
    expect(suggestName("a", [], "arms")).toBe("There are no arms.");
  });

  test("is found after any one slip", () => {
    for (const key of KEYS.filter(({ length }) => length > 2)) {
      for (let at = 0; at < key.length; at++) {
        const [head, here, next = "", tail] = [key.slice(0, at), key[at], key[at + 1], key.slice(at + 2)];
        for (const slip of [next, `z${next}`, `z${here}${next}`, next + here]) {
          expect(suggestName(head + slip + tail, KEYS, "keys")).toBe(`Did you mean "${key}"?`);
        }
      }
    }
  });
});
