import stringWidth from "string-width";
import { expect, test } from "vitest";
import { skillFile } from "../support/examined.js";
import { project } from "../support/project.js";

const withSkills = (descriptions) =>
  project(
    Object.fromEntries(
      Object.entries(descriptions).map(([name, text]) => [`${name}/SKILL.md`, skillFile(name, `description: ${text}`)]),
    ),
  );

test("pairs are found in what each host shows, and change no exit code", async () => {
  const repeat = (word, length) => Array.from({ length }, (_, n) => `${word}${n} `).join("");
  // Grok Build shows only the first 400 bytes, which these two have in common.
  const [start, end] = [repeat("ledgerreconciliation", 19), (word) => repeat(word, 70)];
  const { run } = withSkills({
    notes: "Writes release notes and a changelog from merged pull requests.",
    history: "Write the changelog or release notes for a version, from its pull requests.",
    "review-code-early": "Looks over a sketch.",
    "review-code-late": "Signs off before shipping.",
    audit: `${start}${end("tax")}`,
    books: `${start}${end("pay")}`,
  });
  const { code, stdout } = await run(["check", "--static", "--json", "--host", "claude,codex"]);
  const { pairs, errors, warnings } = JSON.parse(stdout);
  expect([code, errors, warnings]).toEqual([0, 0, 0]);
  const listHosts = (found) => Object.fromEntries(found.map((one) => [one.skills, one.hosts.map(({ host }) => host)]));
  expect(listHosts(pairs)).toMatchObject({ "history,notes": ["claude"] });
  expect(listHosts(pairs)).not.toHaveProperty(["audit,books"]);
  const onGrok = JSON.parse((await run(["check", "--static", "--json", "--host", "grok"])).stdout);
  expect(onGrok.pairs[0].skills).toEqual(["audit", "books"]);
  const named = await run([
    "check",
    "--static",
    "--strict",
    "--host",
    "codex",
    "review-code-early",
    "review-code-late",
  ]);
  expect(named.code).toBe(0);
  expect(named.stdout).toContain("review-code-early and review-code-late\n    By name alone on ~codex: review, code");
});

test("the costs of 200 skills fit a narrow terminal, count what is not shown, and are whole in the JSON", async () => {
  const name = (n) => `a-skill-with-quite-a-long-name-for-a-narrow-table-${n}`;
  const { run } = withSkills(
    Object.fromEntries(Array.from({ length: 200 }, (_, n) => [name(n), `整理する ${`topic${n >> 1} `.repeat(25)}`])),
  );
  const { stdout } = await run(["check", "--static"], { COLUMNS: "60" });
  const own = stdout.slice(stdout.indexOf("estimated tokens"), stdout.indexOf("--draft"));
  expect(stdout.split("\n").filter((line) => stringWidth(line) > 60)).toEqual([]);
  const { costs, pairs } = JSON.parse((await run(["check", "--static", "--json"])).stdout);
  expect(
    own
      .match(/(?<=^estimated tokens).*/gm)
      .join(" ")
      .trim()
      .split(/ +/),
  ).toEqual(costs.map(({ host }) => host));
  expect(own).toMatch(/190 other skills/);
  expect(costs.map(({ skills, hooks }) => [skills.length, hooks])).toEqual(Array(7).fill([200, null]));
  const [claude] = costs;
  const total = claude.skills.reduce((sum, { listing }) => sum + listing.estimated_tokens, 0);
  expect(own).toMatch(new RegExp(`in every request +~${total.toLocaleString("en-US")} `));
  const pushed = claude.skills.filter(({ pushed_out }) => pushed_out).length;
  const prose = own.replace(/\s+/g, " ");
  expect(prose).toContain(`On claude (predicted) the listing's budget leaves only the name of ${pushed} skills`);
  expect(prose).toContain(`${pairs.length} pairs may collide`);
  expect(prose).toMatch(/--json has the other \d+/);
});

test("the costs leave out skills that do not ship, and name all that they do not count", async () => {
  const paths = ["skills/tea", "tests/fixtures/sample", ".agents/skills/tool"];
  const { run } = project({
    ...Object.fromEntries(paths.map((path) => [`${path}/SKILL.md`, skillFile(path.split("/").at(-1))])),
    "skills/bare/SKILL.md": "No frontmatter.\n",
  });
  const check = async (...args) => (await run(["check", "--static", "--host", "codex", ...args])).stdout;
  const { skills, costs } = JSON.parse(await check("--json"));
  expect([skills.length, costs[0].skills.map(({ name }) => name)]).toEqual([4, ["bare", "tea"]]);
  const text = (await check()).replace(/\s+/g, " ");
  expect(text).toContain("Not counted on codex: 1 skill that the model is not shown (bare).");
  expect(text).toContain("Not counted: 1 skill in folders of tests or fixtures (sample).");
  expect(text).toContain("Not counted: 1 skill in hidden folders, apart from the others (tool).");
  expect(JSON.parse(await check("--json", "tests")).costs[0]).toMatchObject({
    skills: [{ name: "sample" }],
    left_out: [],
  });
  expect(JSON.parse(await check("--json", "tests", ".")).costs[0].left_out).toMatchObject([{ name: "tool" }]);
});
