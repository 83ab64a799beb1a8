// Made-up timelines, for tests of the HTML report that cost no host.
import { summarize } from "../../src/analysis/summary.ts";
import { renderPage } from "../../src/report/html/page.tsx";
import { makeTimelineReader } from "../../src/report/timeline/read.ts";

export const lines = (count, word) => Array.from({ length: count }, (_, index) => `${word} ${index + 1}`).join("\n");

export const shell = (input, output = "", outcome = "ok") => ({
  ...{ tool: "Bash", kind: "shell", nested: false },
  ...{ input, output, outcome },
});

/** A turn for each call, and then one for the answer. */
export function turnsOf(calls, answer = "Done.") {
  const turn = { subagent: null, dropped: false, text: "", is_answer: false, calls: [], marks: [], replies: [] };
  const all = [...calls.map((call) => ({ ...turn, calls: [call] })), { ...turn, text: answer, is_answer: true }];
  return all.map((one, index) => ({ ...one, number: index + 1 }));
}

/** The page of made-up results. `fieldsOf` gives the fields of a record's timeline. */
export function pageOf(results, fieldsOf) {
  const read = makeTimelineReader(results);
  return renderPage(results, summarize(results), (record) => ({ ...read(record), notes: [], ...fieldsOf(record) }));
}
