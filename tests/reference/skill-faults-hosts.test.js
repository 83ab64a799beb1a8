import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { checkSkills } from "../../src/index.ts";
import { PATH } from "../support/project.js";
import { CASES, CAUSES, expectedStatuses, layOut, subjectOf } from "./skill-faults.js";

/** These make a whole home or project what it is, so they cannot share one. */
const ALONE = [
  "symlinked-skills-root",
  "relative-link-under-linked-root",
  "untrusted-project",
  "crowded-listing",
  "plugin-version-not-bumped",
];
const shared = CASES.filter(({ id }) => !ALONE.includes(id));
const GROUPS = [
  ["the single skills, as separate paths", shared.filter(({ layout }) => layout === "skill")],
  ["the plugins, as separate paths", shared.filter(({ layout }) => layout === "plugin")],
  ["the installed skills, in one home", shared.filter(({ layout }) => layout === "home" || layout === "installer")],
  ...ALONE.map((id) => [id, CASES.filter((item) => item.id === id)]),
];

function layOutTogether(cases) {
  const [first, ...others] = cases.map(layOut);
  if (first.path) return { ...first, paths: [first, ...others].map(({ path }) => path) };
  for (const other of others) {
    // -n keeps the first's trust files, which name its project.
    for (const key of ["home", "project"])
      execFileSync("sh", ["-c", 'cp -an "$0"/. "$1"; true', other[key], first[key]]);
  }
  return { ...first, paths: [first.project] };
}

test.each(GROUPS)("on the real hosts: %s", { timeout: 300_000 }, async (_, cases) => {
  const { home, path, paths } = layOutTogether(cases);
  const options = { installed: path === null, env: { PATH, HOME: home, XDG_CACHE_HOME: inject("cache") } };
  const [asked, predicted] = [
    await checkSkills(paths, options),
    await checkSkills(paths, { ...options, static: true }),
  ];
  const skills = asked.skills.map((skill) => ({ ...skill, description: descriptionIn(skill.path) }));

  for (const item of cases) {
    const skill = subjectOf(item, skills);
    const guess = predicted.skills.find((other) => other.path === skill.path);
    for (const host of Object.keys(item.hosts).filter((name) => item.hosts[name])) {
      const { status, predicted: isGuess } = skill.hosts[host];
      const where = `${item.id} on ${host}: ${JSON.stringify([skill.hosts[host], asked.notes])}`;
      // A fresh install has the edited skill. Only those who installed it before keep the old one.
      const isFresh = item.id === "plugin-version-not-bumped" && host === "claude";
      const wanted = isFresh ? ["ok"] : expectedStatuses(item, host);
      expect.soft(isGuess, where).toBe(false);
      expect.soft(wanted, where).toContain(status);
      if (wanted.length === 1 && !isFresh) expect.soft(guess.hosts[host].status, where).toBe(status);
    }
    // The data has no recording of pi, so its prediction is compared with what it does now.
    if (item.layout !== "plugin")
      expect
        .soft(skill.hosts.pi, `${item.id} on pi`)
        .toMatchObject({ status: guess.hosts.pi.status, predicted: false });
    const rules = skill.findings.map(({ rule }) => rule);
    expect
      .soft(
        rules.filter((rule) => rule === "not-listed" || rule === "listing-differs"),
        item.id,
      )
      .toEqual([]);
    if (!CAUSES[item.id])
      expect
        .soft(
          skill.findings.filter(({ severity }) => severity === "error"),
          item.id,
        )
        .toEqual([]);
    else if (item.id !== "installer-same-name-overwrites") {
      // A namesake, or a link that dangles, has a row of its own.
      const own = skills.filter(({ name }) => name === skill.name).flatMap(({ findings }) => findings);
      expect
        .soft(
          own.filter(({ severity }) => severity !== "info").map(({ rule }) => rule),
          item.id,
        )
        .toContain(CAUSES[item.id]);
    }
  }
});

function descriptionIn(path) {
  try {
    return /^description: (.*)$/m.exec(readFileSync(join(path, "SKILL.md"), "utf8"))?.[1];
  } catch {
    return undefined;
  }
}
