import { parse } from "csv-parse/sync";
import { SaxesParser } from "saxes";
import { describe, expect, test } from "vitest";
import { summarize } from "../../../../src/analysis/summary.ts";
import { renderCsv } from "../../../../src/report/csv.ts";
import { renderJunit } from "../../../../src/report/junit.ts";
import { escapeMarkdown, renderMarkdown } from "../../../../src/report/markdown.ts";
import { renderTerminal } from "../../../../src/report/terminal.ts";
import { casesOf, madeUp, passes } from "../../../support/results.js";

/** Each element. It throws unless the XML is well formed. */
function elementsOf(xml) {
  const [parser, elements] = [new SaxesParser(), []];
  parser.on("opentag", ({ name, attributes }) => elements.push({ tag: name, ...attributes }));
  parser.write(xml).close();
  return elements;
}

describe.each([
  ["markup", '</details><img src=x onerror="a()"> ]]> &amp;'],
  ["Markdown", "[a](https://a.test) `b` **c** | @d @1d #1"],
  ["lines", "a\n# FORGED\r\nb"],
  ["escapes", "\x1b[2J\x1b]0;a\x07\x9b\0\u202e\ud800\uffff"],
  ["a formula", '=HYPERLINK("a","b")'],
])("%s in every name and message stays text", (_, text) => {
  const checks = [{ name: text, dimension: "process", pass: false, detail: text }];
  const run = {
    trigger: "late",
    pass: false,
    checks,
    observed: { [`${text}!`]: true },
    model: text,
    host_version: text,
  };
  const runs = [run, { status: "error", error: { kind: "host", message: text } }];
  const results = madeUp(null, {
    hosts: { [text]: { none: { [text]: [true, true] }, [text]: { [text]: runs } } },
    cases: { [text]: { tags: [text] } },
    gates: [{ arm: text, rule: "better", over: "none", tags: [text] }],
  });
  const summary = summarize(results, { by: "tag" });
  const OBEYED = /[^\P{Cc}\n]|\u202e|^\s*# FORGED/mu;

  test("in a terminal", () => {
    expect(renderTerminal(summary)).not.toMatch(OBEYED);
  });

  test("in Markdown", () => {
    const markdown = renderMarkdown(summary);
    // The report's own markup is taken out first: its folds, its small print, and the bold type of its headline.
    const bare = markdown
      .replace(/<details><summary>[\w ,]+<\/summary>|^<\/details>$|<\/?sub>|\\./gm, "")
      .replace(/^\*\*([^*\n]+)\*\*/gm, "$1");
    expect(markdown).not.toMatch(OBEYED);
    expect(bare).not.toMatch(/[<[`*]|:\/\/|@\w|(?<!&)#\d/);
    for (const table of bare.split("\n\n").filter((block) => block.startsWith("|")))
      expect(new Set(table.split("\n").map((row) => row.split("|").length)).size).toBe(1);
  });

  test("in JUnit", () => {
    const tags = elementsOf(renderJunit(summary)).map(({ tag }) => tag);
    expect(
      tags
        .filter((tag) => !/^(testsuites?|system-out)$/.test(tag))
        .sort()
        .join(),
    ).toBe("error,error,testcase,testcase,testcase");
  });

  test("in CSV", () => {
    const rows = parse(renderCsv(summary));
    expect(rows).toHaveLength(3);
    expect(rows.flat().filter((cell) => /^[=+@-]|[^\P{Cc}\n]/u.test(cell))).toEqual([]);
  });
});

test("JUnit fails what missed, errs on errors, and lets a baseline miss", () => {
  const arms = { none: { a: [false] }, skill: { a: [true], b: [false], c: ["error"], d: ["late"], e: ["unknown"] } };
  const gates = [{ rule: "at_least", bound: 1, cases: ["b"] }];
  const [all, ...elements] = elementsOf(renderJunit(summarize(madeUp(arms, { gates }))));
  const outcomes = elements.flatMap(({ tag, classname, name }, index) =>
    tag === "testcase" ? `${classname} ${name.slice(0, 1)} ${elements[index + 1].tag}` : [],
  );
  expect(all).toMatchObject({ tests: "7", failures: "3", errors: "1", skipped: "2" });
  expect(outcomes).toEqual([
    "gates s failure",
    "none.claude a skipped",
    ...["a system-out", "b failure", "c error", "d failure", "e skipped"].map((one) => `skill.claude ${one}`),
  ]);
});

test("every format of a rehearsal says that it is one", () => {
  const summary = summarize(madeUp({ skill: { a: [true] } }, { rehearsal: true }));
  for (const render of [renderTerminal, renderMarkdown, renderJunit]) expect(render(summary)).toContain("REHEARSAL");
  expect(parse(renderCsv(summary), { columns: true })).toMatchObject([{ rehearsal: "true" }]);
});

test("Markdown of a large trial fits in a comment, and keeps its comparison", () => {
  const cases = casesOf(2000, (index) => passes(index % 2, 1));
  const markdown = renderMarkdown(summarize(madeUp({ none: cases, skill: cases }), { by: "case" }));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/cannot tell whether "skill" and "none" differ.*left out for its size/s);
});

test("in Markdown, only a command of ours stays code", () => {
  expect(escapeMarkdown("Try `skilltrial plan`, not `rm` or `skilltrial <b>`.")).toBe(
    "Try `skilltrial plan`, not \\`rm\\` or \\`skilltrial &lt;b&gt;\\`.",
  );
});
