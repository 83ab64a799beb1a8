// Moves evidence from a worker, which scrubs it of secrets, to the coordinator, which validates all of it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { EVIDENCE_FILES } from "../../attempt/evidence.ts";
import { validateEvidence } from "../../attempt/evidence-schema.ts";
import type { Job } from "../../model/job.ts";
import { createScrubber } from "../../results/scrub.ts";
import { scanFolder } from "../../snapshot/folder.ts";
import { buildTree, listTreeFiles, makeFileEntry, type Tree, writeTree } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";

export function readScrubbedEvidence(folder: string, secrets: readonly string[]): Tree {
  const scrub = createScrubber(secrets);
  return buildTree(listTreeFiles(scanFolder(folder)).map(({ path, read }) => makeFileEntry(path, scrub(read()))));
}

/** Writes evidence into `folder`. Throws if anything in it could lead a later reader or grader outside that folder. */
export function writeReceivedEvidence(tree: Tree, job: Job, folder: string): void {
  if (validateEvidence(tree, job).sandbox === null)
    throw new BlockedError(`${EVIDENCE_FILES.outcome} says that the run had no sandbox.`);
  writeTree(buildTree(listTreeFiles(tree).map((file) => ({ ...file, executable: false }))), folder);
  // The coordinator writes its own copy of the job, so that a worker cannot change what was asked.
  writeFileSync(join(folder, EVIDENCE_FILES.job), `${JSON.stringify(job)}\n`);
}
