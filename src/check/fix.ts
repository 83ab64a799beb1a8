import { distinct } from "../model/lists.ts";
import { rewriteWhole } from "../model/write-whole.ts";
import type { Examined } from "./model.ts";
import { bytesOf, realOf } from "./static/disk.ts";
import { repair } from "./static/repair.ts";

/** Makes the mechanical repairs, and says which files changed. */
export function fixSkills(skills: readonly Examined[]): { file: string; rules: string[] }[] {
  return skills.flatMap(({ file, findings }) => {
    const before = findings.some(({ fixable }) => fixable) ? bytesOf(file) : null;
    const after = before && repair(before);
    if (!after || after.mended.length === 0) return [];
    rewriteWhole(realOf(file), after.bytes);
    return { file, rules: distinct(after.mended.map(({ rule }) => rule)) };
  });
}
