import { expect, test } from "vitest";
import { readTimeline, renderHtml, summarize } from "../../build/index.js";
import { renderPage } from "../../build/report/html/page.js";
import { clipTimeline } from "../../build/report/timeline/clip.js";
import { casesOf, madeUp, passes } from "../support/results.js";

const timelinesIn = (html) => new Set([...html.matchAll(/id="run-(\w+)"/g)].map(([, id]) => id));

test("up to 500 runs, each has a timeline, however many cells are still to be made", async () => {
  const made = casesOf(500, () => [true]);
  const waiting = Object.fromEntries([..."abcdefg"].map((arm) => [arm, casesOf(500, () => [null])]));
  const html = await renderHtml(madeUp({ skill: made, ...waiting }));
  expect([timelinesIn(html).size, html.includes("holds timelines for")]).toEqual([500, false]);
});

test("10,000 runs give a bounded page that says so, and keeps every failure", async () => {
  const skill = casesOf(1000, (index) => passes(index >= 900 ? 3 : 5, 5));
  const results = madeUp({ none: casesOf(1000, () => passes(5, 5)), skill });
  const html = await renderHtml(results);
  const held = timelinesIn(html);
  expect([held.size, results.records.filter(({ id, pass }) => !pass && held.has(id)).length]).toEqual([500, 200]);
  expect(html).toContain("timelines for 500 of 10,000 runs, failures first");
  expect(html).toContain("500 of 1,000 cases");
  expect(html.length).toBeLessThan(3e6);
});

test("a trial with no run yet has a page, with no made-up number", async () => {
  const html = await renderHtml(madeUp({ skill: { a: [null, null] } }));
  const body = html.slice(html.indexOf("<main>"), html.indexOf("<script>"));
  expect(body).toMatch(/Incomplete.*0 of 2 runs/);
  expect(body).not.toMatch(/NaN|undefined|\d%/);
});

test.each([
  [{}, "cost of a run", 2],
  [{ cost_usd: null }, "tokens a run", 2],
  [{ cost_usd: null, usage: null }, "usage is unknown", 0],
])("the cost plot of runs with %j says: %s", async (fields, words, dots) => {
  const cases = { a: [{ pass: true, ...fields }] };
  const [plot] = /<figure class="scatter">.*?<\/figure>/s.exec(await renderHtml(madeUp({ none: cases, skill: cases })));
  expect([plot.includes(words), plot.split("<circle").length - 1]).toEqual([true, dots]);
});

function longTimeline(results) {
  const output = Array.from({ length: 300 }, (_, line) => `line ${line} <語\u0007>`).join("\n");
  const call = { tool: "shell", kind: "shell", input: "make", nested: false, outcome: "ok", output };
  const turns = Array.from({ length: 300 }, (_, index) => ({
    ...{ subagent: null, number: index + 1, dropped: false, text: "", is_answer: false, calls: [call] },
    marks: index === 150 ? [{ kind: "load", text: "greet" }] : [],
  }));
  return { ...readTimeline(results, results.records[0].id), turns };
}

test("clipping keeps both ends and the turns that a verdict rests on, and says what it took", () => {
  const { turns, notes } = clipTimeline(longTimeline(madeUp({ skill: { a: [true] } })));
  expect(turns.map(({ number }) => number)).toEqual(expect.arrayContaining([1, 151, 300]));
  expect(turns[0].calls[0].output).toMatch(/^line 0 .*\n… 290 lines left out …\nline 296 .*line 299 [^\n]*$/s);
  expect(notes.at(-1)).toContain("179 turns");
});

test("long runs share the page's bytes", () => {
  const results = madeUp({ skill: casesOf(50, () => passes(0, 5)) });
  const timeline = longTimeline(results);
  const long = { ...timeline, turns: timeline.turns.map((turn) => ({ ...turn, text: "語".repeat(2000) })) };
  expect(Buffer.byteLength(renderPage(results, summarize(results), () => long))).toBeLessThan(12.5e6);
});
