// Finds and reads the JUnit reports that a command wrote in its workspace.

import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findTreeEntry, hashBytes, type Tree } from "../../snapshot/tree.ts";
import { errorMessage } from "../../util/errors.ts";
import { compileGlobs } from "../../util/globs.ts";
import { formatMegabytes, LIMITS } from "../../util/limits.ts";
import { listEntries } from "../../util/paths.ts";
import { parseJunit, type ReportedTest } from "./junit.ts";

/** The tests that a command reported, or why there is no report. */
export type ReportedTests = { tests: ReportedTest[] } | { fault: string };

/**
 * Reads the reports that `globs` match in the folder `workspace`. That folder began as `laidOut`, and the command saw
 * it at the path `seen`.
 */
export async function readReports(
  globs: string[],
  workspace: string,
  seen: string,
  laidOut: Tree,
): Promise<ReportedTests> {
  const found: ReportedTest[][] = [];
  let bytesLeft: number = LIMITS.reportBytes;
  for (const path of listFiles(workspace).filter(compileGlobs(globs)).sort()) {
    try {
      const [before, { size }] = [findTreeEntry(laidOut, path), lstatSync(join(workspace, path))];
      const bytes = size <= LIMITS.reportBytes ? readFileSync(join(workspace, path)) : null;
      // A file that the command did not change is no report. A wide glob matches pom.xml too.
      if (before?.kind === "file" && (bytes ? hashBytes(bytes) === before.digest : size === before.size)) continue;
      bytesLeft -= size;
      if (!bytes || bytesLeft < 0)
        return { fault: `the reports pass ${formatMegabytes(LIMITS.reportBytes)}, which is the limit` };
      const tests = await parseJunit(bytes);
      if (tests) found.push(tests);
    } catch (error) {
      return { fault: `${path} cannot be read as XML (${errorMessage(error)})` };
    }
  }
  if (found.length === 0) return { fault: `no JUnit report was written at ${globs.join(", ")}` };
  // Some tools name a test by its file's absolute path, which can differ between executions.
  return { tests: found.flat().map((test) => ({ ...test, name: test.name.replaceAll(`${seen}/`, "") })) };
}

/** Lists files without following links, because they are read with the user's rights and not in the sandbox. */
function listFiles(workspace: string, folder = ""): string[] {
  return listEntries(join(workspace, folder)).flatMap((item) => {
    if (item.isDirectory()) return listFiles(workspace, `${folder}${item.name}/`);
    return item.isFile() ? [folder + item.name] : [];
  });
}
