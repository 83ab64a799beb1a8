// The HTML report of made-up results, in Chromium.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderAblationPage } from "../../src/features/ablate/page.tsx";
import { madeUpAblation } from "../support/ablation.js";
import { browser, findViolations, HOSTILE, SPELLED, UNPRINTABLE } from "../support/browser.js";
import { project } from "../support/project.js";
import { casesOf, madeUp, passes, writeResults } from "../support/results.js";
import { lines, pageOf, shell, turnsOf } from "../support/timelines.js";

const open = browser();

async function written(results, flags = []) {
  const { dir, run } = project();
  writeResults(join(dir, "out"), results);
  const { stderr } = await run(["report", "out", "--out", "page.html", ...flags]);
  expect(stderr).toBe("");
  return join(dir, "page.html");
}

function usual(options) {
  const none = casesOf(8, () => passes(0, 2));
  const skill = casesOf(8, () => passes(2, 2));
  return madeUp(null, {
    hosts: { claude: { none, skill }, codex: { none, skill: { ...skill, c3: [true, "error"] } } },
    cases: { c1: { tags: ["dates and times"] }, c2: { prompt: "Mend the walrus." } },
    gates: [{ rule: "at_least", bound: 0.8 }],
    ...options,
  });
}

const tiles = (page) => page.locator(".grid a:not(.faded):visible");

test("with script off, the summary, plots and check names can be read, and a cell opens its runs", async () => {
  const page = await open(await written(usual({ rehearsal: true }), ["--by", "tag"]), { javaScriptEnabled: false });
  expect(await page.locator("main h2").allInnerTexts()).toEqual([
    ...["The ladder", "Gates", "Comparisons", "Rates by arm", "By tag", "Cost against pass rate"],
    ...["Cases", "Checks", "Details"],
  ]);
  expect(await page.locator("#comparisons").innerText()).toContain(
    '"skill" is better than "none" (measure "pass", host "claude")',
  );
  expect(await page.locator("#checks tbody").innerText()).toMatch(/^tests\s+outcome\s+0\/16\s+16\/16/);
  const dots = await page.locator("#rates circle").all();
  expect(await Promise.all(dots.map((dot) => dot.getAttribute("cx")))).toEqual([
    "0.00%",
    "100.00%",
    "0.00%",
    "100.00%",
  ]);
  expect(await page.locator("#cost circle:visible").count()).toBe(4);
  expect([await page.title(), await page.locator(".rehearsal").innerText()]).toEqual([
    expect.stringMatching(/^REHEARSAL/),
    expect.stringMatching(/^REHEARSAL/),
  ]);
  expect(await page.locator(".filters").isVisible()).toBe(false);

  await tiles(page).first().click();
  expect(await page.locator(".panel:visible").innerText()).toMatch(/REHEARSAL.*lacks "done".*no evidence.*Do the c1/s);
  await page.locator(".close:visible").click();
  expect(await page.locator(".panel:visible").count()).toBe(0);
});

test("filters narrow the grids, alone and together", async () => {
  const page = await open(await written(usual()));
  const matching = async (choices, text = "") => {
    await page.getByRole("button", { name: "Clear" }).click();
    for (const [name, value] of Object.entries(choices)) await page.selectOption(`[name=${name}]`, value);
    await page.fill("[name=text]", text);
    return tiles(page).count();
  };
  expect(await matching({ host: "codex" })).toBe(16);
  expect(await matching({ tag: "dates and times", arm: "skill" })).toBe(2);
  expect(await matching({ outcome: "error" })).toBe(1);
  expect(await matching({ outcome: "failed" }, "WALRUS mend")).toBe(2);
  expect(await page.locator(".filters output").innerText()).toBe("2 of 32 cells match");
  expect(await matching({}, "nowhere")).toBe(0);
  await page.getByRole("button", { name: "Clear" }).click();
  await expect.poll(() => tiles(page).count(), { timeout: 20_000 }).toBe(32);
});

test("the keyboard reaches a run and comes back, and a run has an address", async () => {
  const results = usual();
  const page = await open(await written(results));
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.hash);
  const settles = (read) => expect.poll(read, { timeout: 20_000 });
  await page.getByRole("button", { name: "Clear" }).focus();
  for (const key of ["Tab", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  const cell = await focused();
  await page.keyboard.press("Enter");
  await settles(focused).toBe(cell.slice(1));
  expect(await page.getByRole("dialog").locator("header").innerText()).toMatch(/^c2\s+skill on claude · 2\/2 passed/);
  await page.keyboard.press("Escape");
  await settles(focused).toBe(cell);
  expect(await page.locator(".panel:visible").count()).toBe(0);

  const { id } = results.records.at(-1);
  await page.goto(page.url().replace(/#.*/, `#run-${id}`));
  await settles(() => page.locator(`#run-${id} .timeline`).isVisible()).toBe(true);
});

test("it follows the system's theme until it is told otherwise", async () => {
  const page = await open(await written(usual()), { colorScheme: "dark" });
  const red = () =>
    page.evaluate(() => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)));
  expect(await red()).toBeLessThan(50);
  await page.getByRole("button", { name: "light theme" }).click();
  expect(await red()).toBeGreaterThan(200);
});

test("hostile and overlong names stay text, and a phone never scrolls sideways", async () => {
  const name = HOSTILE + "w".repeat(150);
  const check = { name, dimension: "process", pass: false, detail: name };
  const runs = [{ pass: false, checks: [check], observed: { [name]: true }, model: name }, true];
  const error = { status: "error", error: { kind: "host", message: name } };
  const arms = { none: { [name]: [false, error] }, [name]: { [name]: runs } };
  const options = {
    cases: { [name]: { tags: [name], prompt: name } },
    gates: [{ arm: name, rule: "at_least", bound: 1 }],
  };
  const file = await written(madeUp(null, { hosts: { [name]: arms, claude: arms }, ...options }));
  expect(readFileSync(file, "utf8")).not.toMatch(UNPRINTABLE);
  const page = await open(file, { viewport: { width: 320, height: 640 } });
  expect([await page.locator("img").count(), await page.locator("script").count()]).toEqual([0, 1]);
  expect(await page.locator("#checks tbody").innerText()).toContain(SPELLED);
  const overflow = (selector) => page.locator(selector).evaluate((one) => one.scrollWidth - one.clientWidth);
  for (const summary of await page.locator(".folded > summary").all()) await summary.click();
  expect(await overflow("html")).toBe(0);

  await page.selectOption("[name=tag]", { index: 1 });
  await page.selectOption("[name=arm]", { index: 2 });
  expect(await tiles(page).count()).toBe(2);
  await tiles(page).first().click();
  expect(await page.locator(".said:visible").innerText()).toContain(SPELLED);
  expect(await overflow(".panel:visible")).toBe(0);
});

/** The second run with the skill does not load it, and fails. */
function withTimelines(cases = 30) {
  const runs = (...loads) => loads.map((loaded) => ({ pass: loaded, loaded }));
  const results = madeUp({
    none: casesOf(cases, () => runs(false)),
    skill: casesOf(cases, () => runs(true, false, true)),
  });
  const file = join(project().dir, "page.html");
  const load = { ...shell("greet"), tool: "Skill", kind: "skill" };
  const timelineOf = ({ pass }) => ({
    turns: turnsOf(
      [...(pass ? [load, shell("ls"), shell("npm test")] : [shell("ls")]), shell("git status")],
      lines(60, "item"),
    ),
  });
  writeFileSync(file, pageOf(results, timelineOf));
  return file;
}

const eventually = (read) => expect.poll(read, { timeout: 20_000 });
const openRuns = (page) => page.locator(".panel:visible .run[open] > summary b").allInnerTexts();

test("the ladder leads to its runs, and the run, the filters and the theme survive a reload and Back", async () => {
  const page = await open(withTimelines());
  await page.getByRole("button", { name: "dark theme" }).click();
  await page.locator(".ladder .first a").click();
  expect(await page.locator(".filters output").innerText()).toBe("30 of 60 cells match");
  await tiles(page).first().click();
  expect(await page.locator(".run[open]:visible > summary").innerText()).toMatch(/^2\. failed\s+not loaded/);
  await page.locator(".run:visible > summary").last().click();
  await page.reload();
  expect(await openRuns(page)).toEqual(["3. passed"]);
  expect(await page.locator("html").getAttribute("data-theme")).toBe("dark");
  await page.goBack();
  await eventually(() => page.locator(".panel:visible").count()).toBe(0);
  expect(await tiles(page).count()).toBe(30);

  // Closing a panel leaves no entry that would open it again.
  await tiles(page).first().click();
  await page.keyboard.press("Escape");
  await eventually(() => page.locator(".panel:visible").count()).toBe(0);
  await page.goBack();
  await eventually(() => tiles(page).count()).toBe(60);
  expect(await page.locator(".panel:visible").count()).toBe(0);

  for (const [text, count] of Object.entries({ close: 0, none: 0, turn: 0, "npm test": 30 })) {
    await page.fill("[name=text]", text);
    expect([text, await tiles(page).count()]).toEqual([text, count]);
  }
});

test("a next step opens its run", async () => {
  const page = await open(withTimelines());
  await page.locator(".advice a").first().click();
  await eventually(() => openRuns(page)).toEqual(["2. failed"]);
});

test("a panel stays open through a double click and a drag, unfolds its text, and holds the page still", async () => {
  const page = await open(withTimelines(), { viewport: { width: 1600, height: 500 } });
  await tiles(page).first().dblclick();
  const answer = page.locator(".fold:visible > .said");
  const height = async () => (await answer.boundingBox()).height;
  const folded = await height();
  await page.locator(".fold:visible summary").click();
  expect(await height()).toBeCloseTo(folded * 6, -1);

  await page.mouse.move(1200, 300);
  await page.mouse.down();
  await page.mouse.move(100, 300);
  await page.mouse.up();
  await page.reload();
  await eventually(() => page.evaluate(() => document.activeElement.matches(".panel"))).toBe(true);
  const behind = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, 300);
  await page.keyboard.press("PageDown");
  await eventually(() => page.locator(".panel:visible").evaluate((panel) => panel.scrollTop)).toBeGreaterThan(100);
  expect(await page.evaluate(() => scrollY)).toBe(behind);
  await page.mouse.click(100, 300);
  await eventually(() => page.locator(".panel:visible").count()).toBe(0);
});

test("two arms stand side by side with where they part, on a phone too", async () => {
  const page = await open(withTimelines(), { viewport: { width: 320, height: 640 } });
  await tiles(page).nth(1).click();
  await page.getByRole("link", { name: "none 0/1" }).click();
  await page.getByRole("link", { name: "Side by side" }).click();
  await page.reload();
  const panel = page.getByRole("dialog");
  expect(await panel.locator("output").innerText()).toBe(
    "They part after 1 shared step, apart from loading the skill.",
  );
  expect(await panel.locator(".differs code").allInnerTexts()).toEqual(["greet", "npm test"]);
  expect(await panel.locator(".parting + tr td:last-child code").innerText()).toBe("npm test");
  expect(await panel.evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
  await panel.getByLabel("The run on the right").selectOption({ label: "skill, run 2. failed" });
  expect(await panel.locator("output").innerText()).toBe("The steps shown are the same in both.");
  // Between two runs that both had the skill, a load is a difference like any other.
  await panel.getByLabel("The run on the left").selectOption({ label: "skill, run 1. passed" });
  expect(await panel.locator("output").innerText()).toBe("They part at the first step.");
});

test.each([
  ["light", { width: 1280, height: 800 }],
  ["dark", { width: 360, height: 640 }],
])("axe finds no fault in the summary, a run, two runs or an ablation: %s, %j", async (colorScheme, viewport) => {
  const options = { colorScheme, viewport };
  expect(await findViolations(await open(await written(usual({ rehearsal: true })), options))).toEqual([]);

  const page = await open(withTimelines(2), options);
  await page.selectOption("[name=outcome]", "passed");
  expect(await findViolations(page)).toEqual([]);
  await tiles(page).first().click();
  expect(await findViolations(page)).toEqual([]);
  await page.getByRole("link", { name: "Side by side" }).click();
  expect(await findViolations(page)).toEqual([]);

  const file = join(project().dir, "ablation.html");
  writeFileSync(file, renderAblationPage(madeUpAblation({ skill: HOSTILE + "w".repeat(150), warnings: [HOSTILE] })));
  const ablation = await open(file, options);
  expect(await findViolations(ablation)).toEqual([]);
  expect(await ablation.locator("h1").innerText()).toContain(SPELLED);
  expect(await ablation.locator("html").evaluate((one) => one.scrollWidth - one.clientWidth)).toBeLessThanOrEqual(0);
});
