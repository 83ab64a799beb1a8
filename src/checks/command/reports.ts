import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../model/errors.ts";
import { globMatcher } from "../../model/globs.ts";
import { LIMITS, megabytes } from "../../model/limits.ts";
import { digestOf, entryAt, type Tree } from "../../snapshot/tree.ts";
import { parseJunit, type Test } from "./junit.ts";

/** The tests that a command reported, or why there is no report. */
export type Reported = { tests: Test[] } | { fault: string };

/** Reads what `globs` match in a workspace that began as `laidOut`, and that the command saw at `seen`. */
export async function readReports(globs: string[], workspace: string, seen: string, laidOut: Tree): Promise<Reported> {
  const found: Test[][] = [];
  let room: number = LIMITS.reportBytes;
  for (const path of filesIn(workspace).filter(globMatcher(globs)).sort()) {
    try {
      const [before, { size }] = [entryAt(laidOut, path), lstatSync(join(workspace, path))];
      const bytes = size <= LIMITS.reportBytes ? readFileSync(join(workspace, path)) : null;
      // A wide glob matches pom.xml too.
      if (before?.kind === "file" && (bytes ? digestOf(bytes) === before.digest : size === before.size)) continue;
      room -= size;
      if (!bytes || room < 0) return { fault: `the reports pass ${megabytes(LIMITS.reportBytes)}, which is the limit` };
      const tests = await parseJunit(bytes);
      if (tests) found.push(tests);
    } catch (error) {
      return { fault: `${path} cannot be read as XML (${errorMessage(error)})` };
    }
  }
  if (found.length === 0) return { fault: `no JUnit report was written at ${globs.join(", ")}` };
  // Some tools name a test by its file's whole path, which is not the same in every room.
  return { tests: found.flat().map((test) => ({ ...test, name: test.name.replaceAll(`${seen}/`, "") })) };
}

/** No link is followed: this reads with our rights, not the sandbox's. */
function filesIn(workspace: string, folder = ""): string[] {
  try {
    return readdirSync(join(workspace, folder), { withFileTypes: true }).flatMap((item) => {
      if (item.isDirectory()) return filesIn(workspace, `${folder}${item.name}/`);
      return item.isFile() ? [folder + item.name] : [];
    });
  } catch {
    return [];
  }
}
