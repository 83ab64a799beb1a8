// Finds the skills near one that may take its prompts, so that a draft can have prompts on the border between them.

import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { findSimilar } from "../../listing/similar.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { unlessUnreadable } from "../../trial/mistakes.ts";
import { distinct } from "../../util/lists.ts";
import { findCheckout, isFile, realPath } from "../../util/paths.ts";
import { discoverSkills } from "../lint/discover.ts";
import { type InitSubject, readSubject } from "./subject.ts";

const MOST_NEIGHBOURS = 3;

/** The most similar first. They come from the skill's repository or, if it has none, from the folders beside it. */
export function findNeighbours(subject: InitSubject, home: string): InitSubject[] {
  // A skill that cannot be read is for `check` to report, and must not keep another from being drafted.
  const others = listFolders(subject.folder, home)
    .filter((folder) => realPath(folder) !== realPath(subject.folder))
    .flatMap((folder) => unlessUnreadable(() => (isFile(join(folder, SKILL_FILE)) ? readSubject(folder) : null)) ?? []);
  const skills = [subject, ...others.filter(({ isCalledOnly }) => !isCalledOnly)];
  const names = skills.map(({ name }) => ({ name, description: null }));
  const near = [...findSimilar(skills), ...findSimilar(names)].filter(({ first }) => first === 0);
  return distinct(near.map(({ second }) => skills[second])).slice(0, MOST_NEIGHBOURS);
}

function listFolders(folder: string, home: string): string[] {
  const checkout = findCheckout(folder);
  const folders = unlessUnreadable(() =>
    checkout && checkout !== realPath(home)
      ? distinct(discoverSkills(checkout).flatMap(({ skills }) => skills.map(({ path }) => path)))
      : readdirSync(dirname(folder)).map((name) => join(dirname(folder), name)),
  );
  return folders ?? [];
}
