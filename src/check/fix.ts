import { randomUUID } from "node:crypto";
import { chmodSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { distinct } from "../model/lists.ts";
import type { Examined } from "./model.ts";
import { bytesOf, realOf } from "./static/disk.ts";
import { repair } from "./static/repair.ts";

/** Makes the mechanical repairs, and says which files changed. */
export function fixSkills(skills: readonly Examined[]): { file: string; rules: string[] }[] {
  return skills.flatMap(({ file, findings }) => {
    const before = findings.some(({ fixable }) => fixable) ? bytesOf(file) : null;
    const after = before && repair(before);
    if (!after || after.mended.length === 0) return [];
    replaceFile(realOf(file), after.bytes);
    return { file, rules: distinct(after.mended.map(({ rule }) => rule)) };
  });
}

/** In one step, and with its mode. */
export function replaceFile(file: string, bytes: Buffer): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, bytes, { flag: "wx", mode: 0o600, flush: true });
    chmodSync(draft, statSync(file).mode & 0o7777);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}
