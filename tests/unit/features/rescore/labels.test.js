import { join } from "node:path";
import { expect, test } from "vitest";
import { labelSheet } from "../../../../src/features/rescore/label-sheet.ts";
import { readLabels } from "../../../../src/features/rescore/labels.ts";
import { project } from "../../../support/project.js";

const review = (name, question) => ({ kind: "review", name, question });
const record = (id, name, status = "ok") => ({ id, case: name, arm: "a", host: "h", repeat: 1, attempts: 1, status });
const RESULTS = {
  folder: "out",
  manifest: {
    cells: [],
    trial: {
      observe: [],
      cases: [
        { id: "one", checks: [review("kind", "Is it kind?")] },
        { id: "two", checks: [review("kind", "Is it kind?"), review("dash", "-v is explained?")] },
        { id: "bad", checks: [review("kind", "Is it kind?")] },
      ],
    },
  },
  records: [record("0123456789012345", "one"), record("abc", "two"), record("def", "bad", "error")],
};
const read = (name, source) =>
  readLabels(join(project({ [name]: source }).dir, name), RESULTS).map(({ about, pass }) => [
    about.record.case,
    about.names[0],
    pass,
  ]);

test.each([
  ["l.csv", "run,check,verdict\none.a.h.1,,yes\nabc,dash,no\nabc,kind,\nrun-0123456789012345,kind,TRUE"],
  ["l.tsv", "Answer\tQuestion\tID\n1\tis it kind\t0123456789012345\n0\t'-v is explained?\tabc"],
  ["l.csv", "id,name,answer,pass,label\none.a.h.1,kind,Hello,no,pass\nabc,dash,Bye,yes,fail"],
  ["l.yaml", "- { run: 0123456789012345, pass: true }\n- { run: abc, check: dash, pass: no }"],
  ["l.yaml", "one.a.h.1: yes\nabc: { dash: false }"],
  ["l.json", '{"labels":[{"id":"one.a.h.1","label":1},{"id":"abc","name":"dash","label":0}]}'],
  ["l.jsonl", '{"run":"one.a.h.1","verdict":"yes"}\n{"run":"abc","check":"dash","verdict":"no"}'],
])("labels in %s: %j", (name, source) => {
  expect(read(name, source)).toEqual([
    ["one", "kind", true],
    ["two", "dash", false],
  ]);
});

test.each([
  ["one.a.h.2,,yes,", /:2: there is no run "one.a.h.2". Did you mean "one.a.h.1"/],
  ["abc,knid,yes,", /:2: run "abc" has no question "knid". Did you mean "kind"/],
  ["abc,,yes,", /:2: run "abc" has several questions/],
  ["def,,yes,", /:2: run "def" is an error/],
  ["abc,kind,maybe,", /:2: "maybe" is not a verdict/],
  ["abc,kind,yes,2", /:2: this is about attempt 2/],
  ["abc,kind,yes,\ntwo.a.h.1,Is it kind?,no,", /:3: .*:2 gives the opposite verdict/],
  ["abc,kind,,", /holds no "verdict"/],
])("%j is refused", (rows, message) => {
  expect(() => read("l.csv", `run,check,verdict,attempt\n${rows}`)).toThrow(message);
});

test("a sheet holds no formula, and is read back once it is filled in", () => {
  const sheet = labelSheet([
    { run: "abc", attempt: 1, check: "dash", question: "-v is explained?", task: "=1+1", work: "@x" },
  ]);
  expect(sheet).toContain("'-v is explained?,,,'=1+1,'@x");
  expect(read("l.csv", sheet.replace("?,,", "?,yes,"))).toEqual([["two", "dash", true]]);
});
