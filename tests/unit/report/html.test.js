import { expect, test } from "vitest";
import { readTimeline, renderHtml, summarize } from "../../../src/index.ts";
import { renderPage } from "../../../src/report/html/page.tsx";
import { clipTimeline } from "../../../src/report/timeline/clip.ts";
import { markBlocked } from "../../../src/report/timeline/marks.ts";
import { casesOf, madeUp, passes } from "../../support/results.js";
import { lines, pageOf, shell, turnsOf } from "../../support/timelines.js";

const timelinesIn = (html) => new Set([...html.matchAll(/id="run-(\w+)"/g)].map(([, id]) => id));

test("up to 500 runs, each has a timeline, however many cells are still to be made", async () => {
  const made = casesOf(500, () => [true]);
  const waiting = Object.fromEntries([..."abcdefg"].map((arm) => [arm, casesOf(500, () => [null])]));
  const html = await renderHtml(madeUp({ skill: made, ...waiting }));
  expect([timelinesIn(html).size, html.includes("holds timelines for")]).toEqual([500, false]);
});

test.each([
  [100, 500, null],
  [1000, 50, "100 of 1,000 cases"],
])("%i cases give a page of %i timelines that says so, with a failure of each cell", async (count, most, grids) => {
  const failing = (index) => passes(index >= count - 20 ? 2 : 5, 5);
  const results = madeUp({ none: casesOf(count, failing), skill: casesOf(count, failing) });
  const html = await renderHtml(results);
  const held = timelinesIn(html);
  const cells = results.records.filter(({ id, pass }) => !pass && held.has(id)).map((run) => run.case + run.arm);
  expect([held.size, new Set(cells).size]).toEqual([most, 40]);
  expect(html).toMatch(
    new RegExp(`timelines for ${most} of [\\d,]+ runs, each cell's failures first. <code>skilltrial show`),
  );
  expect(/\d+ of [\d,]+ cases/.exec(html)?.[0] ?? null).toBe(grids);
  expect(html.length).toBeLessThan(3e6);
});

test("where failures outnumber the timelines, hosts take turns, and the skill's come before a baseline's", async () => {
  const arms = { none: casesOf(150, () => passes(0, 5)), skill: casesOf(150, () => passes(0, 5)) };
  const results = madeUp(null, { hosts: { claude: arms, codex: arms } });
  const held = timelinesIn(await renderHtml(results));
  const rows = results.records.filter(({ id }) => held.has(id)).map(({ host, arm }) => `${arm} ${host}`);
  expect(rows).toEqual([...Array(25).fill("skill claude"), ...Array(25).fill("skill codex")]);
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
    ...{ subagent: null, number: index + 1, dropped: false, text: "", is_answer: false, replies: [], calls: [call] },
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

const oneRun = (fields) => pageOf(madeUp({ skill: { a: [false] } }), () => fields);
const bodyOf = (html) => html.slice(html.indexOf("<main>"), html.indexOf("<script>"));

test("a long run is whole where the short ones leave it room", () => {
  const results = madeUp({ skill: casesOf(100, () => passes(0, 4)) });
  const long = { prompt: lines(30, "ask"), turns: turnsOf([shell("make", lines(9000, "out"))], lines(60, "say")) };
  const html = pageOf(results, ({ id }) => (id === results.records[0].id ? long : {}));
  for (const text of [long.prompt, lines(9000, "out"), lines(60, "say")]) expect(html.includes(text)).toBe(true);
  expect(bodyOf(html)).not.toMatch(/left out|too long/);
});

test("a run that cannot fit loses its output first, and says where the rest is", () => {
  const diff = [{ path: "a.js", change: "added", text: lines(900, "+line") }];
  const explanations = [{ check: "tests", kind: "test", title: "Failed test: a", text: lines(900, "at") }];
  const html = oneRun({ turns: turnsOf([shell("make", lines(3e5, "out"))], lines(9000, "say")), diff, explanations });
  for (const text of [lines(9000, "say"), "+line 450", lines(900, "at")]) expect(html.includes(text)).toBe(true);
  expect(html).toMatch(/too long for the page.*skilltrial show RESULTS a.skill.claude.1 --full.*lines left out/s);
});

test("changed files past the limit are counted", () => {
  const diff = Array.from({ length: 203 }, (_, index) => ({ path: `f${index}`, change: "added", text: "+a" }));
  expect(oneRun({ diff })).toContain("leaves out the last 3 changed files");
});

test("a diff shows tabs, spaces at the end of a line and characters with no width", () => {
  const text = "-\techo hi\n+    echo\u00a0hi  \r\n+a\u200bb";
  const html = oneRun({ diff: [{ path: "Makefile", change: "modified", text }] });
  expect(html).toContain('-<span class="tab">\t</span>echo hi');
  expect(html).toContain('+    echo<span class="space">\u00a0</span>hi<span class="space">  </span><bdi');
  expect(html).toContain(">\\u200b</bdi>");
});

test.each([
  ["שלום\u200f (v2)", "שלום&#8207; (v2)"],
  ["مرحبا \u2066npm test\u2069", "مرحبا &#8294;npm test&#8297;"],
  ["مرحبا \u2066open", "مرحبا \\u2066open"],
  ["שלום \u202etxt.exe\u202c", "שלום \\u202etxt.exe\\u202c"],
  ["admin\u200f", "admin\\u200f"],
])("the answer %j is written as %j", (answer, written) => {
  expect(oneRun({ turns: turnsOf([], answer) })).toContain(`>${written}<`);
});

test("output loses its colour codes, and a command keeps every character", () => {
  const html = oneRun({ turns: turnsOf([shell("echo שלום\u200f", "\u001b[31mFAIL\u001b[0m\r50%")]) });
  expect(html).toContain(">FAIL\n50%<");
  expect(html).toContain(">\\u200f</bdi>");
});

test("a sub-agent's empty turn has no heading", () => {
  const [first, last] = turnsOf([shell("ls")], "").map((turn) => ({ ...turn, subagent: 1, is_answer: false }));
  expect(oneRun({ turns: [first, last] }).match(/Sub-agent 1, turn \d/g)).toEqual(["Sub-agent 1, turn 1"]);
});

test("the grid says what a result hides, and why a cell is blank", async () => {
  const skill = {
    a: [
      { pass: true, loaded: false },
      { pass: false, status: "timeout" },
    ],
    b: ["clean"],
    c: [true],
  };
  const results = madeUp({ none: { a: [{ pass: false, loaded: false, blocked: ["a.test"] }] }, skill });
  results.manifest.trial.arms[0].only.cases = ["a"];
  const [grid] = /<table class="grid">.*?<\/table>/s.exec(await renderHtml(results));
  expect([...grid.matchAll(/<small[^>]*>(.*?)<\/small>(?:<\/a>)?<\/td>/g)].map(([text]) => text).join()).toMatch(
    /1 blocked.*1 not loaded, 1 timed out.*no check to compare.*not this arm's case/,
  );
});

test("a baseline's miss is not red, and the skill's is", async () => {
  const html = await renderHtml(madeUp({ none: { a: ["missed"] }, skill: { a: ["missed"] } }));
  expect([...html.matchAll(/data-result="missed"><span class="state (\w+)/g)].map(([, tone]) => tone)).toEqual([
    "quiet",
    "bad",
  ]);
});

test.each([
  [false, "bad"],
  [true, "quiet"],
])("with rehearsal %s and no script, a run that did not load the skill is marked %s", async (rehearsal, tone) => {
  const html = await renderHtml(madeUp({ skill: { a: [{ pass: true, loaded: false }] } }, { rehearsal }));
  expect(html).toContain(`data-result="not loaded"><span class="state ${tone}"`);
});

test("the cost plot gives long names whole", async () => {
  const arms = ["description-variant-short", "description-variant-long"];
  const html = await renderHtml(madeUp(Object.fromEntries(arms.map((arm) => [arm, { a: [true] }]))));
  const names = [...html.matchAll(/<text class="name".*?<\/text>/g)].map(([text]) => text.replace(/<.*?>/g, ""));
  expect(names).toEqual(arms);
});

test("each red figure links to the runs that count against it", async () => {
  const check = { name: "tidy", dimension: "process", pass: false, detail: "" };
  const skill = casesOf(8, () => [{ pass: false, loaded: false, checks: [check], observed: { peeked: true } }]);
  const gates = [{ rule: "at_most", bound: 0, measure: "peeked", cases: ["c1", "c2"] }];
  const html = await renderHtml(
    madeUp({ skill, none: casesOf(8, () => [true]) }, { gates, compare: [{ arm: "skill", over: "none" }] }),
  );
  const links = [...html.matchAll(/data-filter="host=claude&amp;arm=skill&amp;(.*?)"/g)];
  expect(links.map(([, query]) => decodeURIComponent(query))).toEqual([
    ...["outcome=wrong-load", "outcome=not-followed", "outcome=failed-check"],
    ...["cases=c1,+c2&amp;outcome=yes:peeked", "outcome=failed-check", "outcome=check:tidy"],
  ]);
});

test("a theft links to the runs that the other skill took", async () => {
  const skills = [{ name: "wave", turn: 1, share: 1, failed: false, via: "tool", subagent: false }];
  const cases = { b: { skill: { name: "wave", input: "1" } } };
  const results = madeUp(
    { skill: { a: [{ trigger: "missed", skills }, "fired"], b: [{ trigger: "fired", skills }] } },
    { cases },
  );
  results.manifest.trial.arms[0].skills.push({ name: "wave", input: "1", install: "home" });
  expect(await renderHtml(results)).toMatch(
    /<b>wave<\/b> took prompts meant for <b>greet<.*cases=of\+greet&amp;outcome=taken%3Awave">1 of 2 runs/,
  );
});

test("a page with no timelines holds no prompt, and nothing that explains a check", () => {
  const check = { name: "tests", dimension: "outcome", pass: false, detail: "exit code 1", quote: "the walrus" };
  const failures = [{ name: "a", text: "the walrus" }];
  const cases = { a: { prompt: "Mend the walrus." } };
  const results = madeUp(
    { none: { a: [false] }, skill: { a: [{ pass: false, checks: [{ ...check, failures }] }] } },
    { cases },
  );
  expect(bodyOf(renderPage(results, summarize(results), null))).not.toMatch(/walrus|Side by side/);
});

test("a blocked connection is marked only where one turn was under way", () => {
  const turn = (number, startedAt, endedAt, kind) => ({ number, startedAt, endedAt, calls: [{ action: { kind } }] });
  const turns = [
    turn(1, 10, 20, "shell"),
    turn(2, 30, 90, "delegate"),
    turn(3, 40, 60, "shell"),
    turn(4, 50, 70, "shell"),
  ];
  const place = (times, evidence = "wire") =>
    markBlocked({ trace: { evidence, turns }, outcome: { blocked: ["a.test"], blocked_at: times } })[0]?.turn.number;
  expect([5, 15, 25, 45, 55].map((at) => place([at]))).toEqual([undefined, 1, undefined, 3, undefined]);
  expect([place(undefined), place([15], null)]).toEqual([undefined, undefined]);
});

test("cases that each have many arms of their own get a grid each", async () => {
  const arms = Array.from({ length: 12 }, (_, index) => [`subset-${index}`, { [`c${index % 2}`]: [true] }]);
  const html = await renderHtml(madeUp(Object.fromEntries(arms)));
  expect([html.split('<table class="grid">').length - 1, html.includes("Skipped")]).toEqual([2, false]);
});
