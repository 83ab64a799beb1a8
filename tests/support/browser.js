import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

/** Text that tries each way out of a page or a terminal. */
export const HOSTILE =
  '</script><img src=x onerror="document.title=1">]]><!--</style></title>"\' &amp; \u001b[31m\u0007\u009b\u202eevil\u2066';
/** As it must be shown. */
export const SPELLED =
  '</script><img src=x onerror="document.title=1">]]><!--</style></title>"\' &amp; \\u001b[31m\\u0007\\u009b\\u202eevil\\u2066';
export const UNPRINTABLE = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

/** One browser for a file's tests. A test fails if its page logs an error or asks for anything but itself. */
export function browser() {
  const folders = process.env.PATH.split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("chromium is not on PATH. `node scripts/setup.js test` installs it.");
  let launched;
  afterAll(async () => (await launched)?.close());
  return async (file, options = {}) => {
    launched ??= chromium.launch({ executablePath });
    const page = await (await launched).newPage({ offline: true, ...options });
    const [url, faults] = [pathToFileURL(file).href, []];
    page.on("request", (request) => request.url().split("#")[0] !== url && faults.push(request.url()));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** Checks what the page shows with axe-core. Returns each broken rule, with the first elements that break it. */
export async function findViolations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
  return violations.map(({ id, nodes }) => [
    id,
    ...nodes.slice(0, 3).map((one) => `${one.html} ${one.failureSummary}`),
  ]);
}
