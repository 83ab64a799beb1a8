import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { summarize } from "../../src/analysis/summary.ts";
import { madeUp } from "../support/results.js";
import { reference } from "./data.js";

const read = (name) => readFileSync(reference("data/loader-benchmark", name), "utf8");
const expected = JSON.parse(read("expected.json"));
const theirs = read("records.jsonl").trim().split("\n").map(JSON.parse);

/** From where things happened, not from their verdict. The moment is `before: edit`. */
function runOf({ kind, first_edit, loader_at, pages_read_at, usage }) {
  const inTime = (at) => typeof at === "number" && (first_edit === null || at < first_edit);
  const pages = Object.values(pages_read_at);
  const [isLoaded, isRead] = [inTime(loader_at), pages.some(inTime)];
  const withEdit = isLoaded ? (isRead ? "fired" : "partial") : loader_at === null ? "missed" : "late";
  const positive = first_edit === null ? `${isLoaded ? "loaded" : "missed"}-no-moment` : withEdit;
  const negative = loader_at === null && pages.length === 0 ? "clean" : "misfired";
  return {
    trigger: kind === "positive" ? positive : negative,
    observed: { triggers: inTime(pages_read_at.triggers), "anti-patterns": inTime(pages_read_at["anti-patterns"]) },
    usage: { ...usage, cached: 0 },
  };
}

function summaryOf(records) {
  const [hosts, cases] = [{}, {}];
  for (const record of records) {
    hosts[record.host] ??= {};
    const arms = hosts[record.host];
    arms[record.arm] ??= {};
    arms[record.arm][record.case] = [...(arms[record.arm][record.case] ?? []), runOf(record)];
    cases[record.case] = {
      expectation: { should_trigger: record.kind === "positive", before: "edit", then_reads: [] },
    };
  }
  return summarize(madeUp(null, { hosts, cases }));
}

test("the whole benchmark has its verdicts and its cells", () => {
  const { totals, cells } = summaryOf(theirs);
  const { fired, clean, skip, "read-noedit": read, "skip-noedit": unread } = expected.verdicts;
  expect(totals.planned).toBe(expected.runs);
  expect(totals.verdicts).toMatchObject({ fired, clean, "loaded-no-moment": read, "missed-no-moment": unread });
  expect(totals.verdicts.missed + totals.verdicts.late).toBe(skip);
  const line = (cell, hits) => `${cell.host} ${cell.arm} ${cell.case} ${hits}/${cell.runs}`;
  expect(cells.map((cell) => line(cell, cell.passes)).sort()).toEqual(
    expected.cells.map((cell) => line(cell, cell.fired ?? cell.clean)).sort(),
  );
});

test.each(expected.cells)("$host, $arm, $case", ({ model, effort, host, arm, case: id, ...published }) => {
  const [row] = summaryOf(theirs.filter((one) => one.host === host && one.arm === arm && one.case === id)).rows;
  const { verdicts, efficiency } = row;
  const read = (page) => row.followed.find(({ name }) => name === page).hits;
  expect({
    runs: row.planned,
    fired: row.trigger.hits,
    clean: row.clean.hits,
    // They count a load as in time when no edit came. We show it beside the rate.
    loaded_before_edit: row.loaded.hits + verdicts["loaded-no-moment"],
    no_edit: verdicts["loaded-no-moment"] + verdicts["missed-no-moment"],
    triggers_page_read: read("triggers"),
    anti_patterns_page_read: read("anti-patterns"),
    mean_tokens: Math.floor(efficiency.fresh_tokens + efficiency.output_tokens + 1e-6),
  }).toMatchObject(published);
});
