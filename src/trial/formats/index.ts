// Other tools' eval files, read as they are.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../model/errors.ts";
import { shortPath } from "../../model/paths.ts";
import { clip } from "../../model/text.ts";
import type { CaseInput } from "../schema/case.ts";
import { listOf } from "../schema/values.ts";
import type { Given, Imported, Reader, Uncarried } from "./imported.ts";
import { pathFrom, skillFor } from "./locate.ts";

export type { Given, Imported, Uncarried };

/** One line a format. The first that knows a path reads it. */
const READERS: Reader[] = [];

/** Null for a trial file of ours, and for a path that holds no evals. */
export function importTrial(source: string, given: Given = {}): Imported | null {
  const path = resolve(source);
  return existsSync(path) ? read(path, given) : null;
}

function read(path: string, given: Given): Imported | null {
  for (const reader of READERS) {
    const imported = reader(path, given);
    if (imported) return withReviews(withSkill(imported, path, given));
  }
  return null;
}

function withSkill(imported: Imported, path: string, given: Given): Imported {
  const { file, base } = imported;
  if (given.skill === undefined && (file.skill || file.arms || file.every_arm)) return imported;
  const skill = skillFor(path, given);
  if (skill) return { ...imported, file: { ...file, skill: pathFrom(base, skill) } };
  const message = "is in no skill's folder, and no skill nearby has its name. Name the skill with --skill PATH.";
  throw new InputError({ place: shortPath(path), message });
}

/** A case must not pass on what is left of it. A review is null until a person answers. */
function withReviews(imported: Imported): Imported {
  const { file, uncarried } = imported;
  const reviewed = (one: CaseInput): CaseInput => {
    const lost = uncarried.filter((loss) => loss.graded && (loss.case === null || loss.case === one.id));
    const reviews = lost.map(({ what }, index) => ({
      name: index === 0 ? "uncarried" : `uncarried-${index + 1}`,
      review: `This could not be checked: ${clip(what, 1000)} Does the run meet it?`,
    }));
    return lost.length > 0 ? { ...one, checks: [...listOf(one.checks), ...reviews] } : one;
  };
  return Array.isArray(file.cases) ? { ...imported, file: { ...file, cases: file.cases.map(reviewed) } } : imported;
}
