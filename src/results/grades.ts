// Stores what commands, the judge and reviewers have answered, under a hash of all that they were given.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Grade } from "../model/record.ts";
import { isFields, parseJson } from "../util/json.ts";

export interface GradeStore {
  get(key: string): Grade | null;
  put(key: string, grade: Grade): void;
}

/** `replace` must write a file whole or not at all. A damaged grade counts as missing. */
export function openGradeStore(results: string, replace: (path: string, text: string) => void): GradeStore {
  const getPath = (key: string): string => join(results, "grades", `${key}.json`);
  return {
    get(key) {
      const grade = existsSync(getPath(key)) ? parseJson(readFileSync(getPath(key), "utf8")) : null;
      return isFields(grade) && typeof grade.detail === "string" ? (grade as unknown as Grade) : null;
    },
    put: (key, grade) => replace(getPath(key), `${JSON.stringify(grade)}\n`),
  };
}
