import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Grade } from "../model/record.ts";
import { isFields, parseJson } from "../util/json.ts";

/** What commands and the judge have answered, by a hash of all that they were given. */
export interface GradeStore {
  get(key: string): Grade | null;
  put(key: string, grade: Grade): void;
}

/** `replace` writes a file whole or not at all. A damaged grade is as good as none. */
export function gradeStore(results: string, replace: (path: string, text: string) => void): GradeStore {
  const fileOf = (key: string): string => join(results, "grades", `${key}.json`);
  return {
    get(key) {
      const grade = existsSync(fileOf(key)) ? parseJson(readFileSync(fileOf(key), "utf8")) : null;
      return isFields(grade) && typeof grade.detail === "string" ? (grade as unknown as Grade) : null;
    },
    put: (key, grade) => replace(fileOf(key), `${JSON.stringify(grade)}\n`),
  };
}
