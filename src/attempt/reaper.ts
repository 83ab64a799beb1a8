// A program. It ends and removes what skilltrial left in its scratch folder: by dying, or because it would take long.
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { removeFolder } from "../snapshot/tree.ts";
import { killSurvivors } from "./processes.ts";

const [scratch] = process.argv.slice(2);
if (scratch) {
  killSurvivors(basename(scratch), scratch);
  // Several times as quick, but stopped by a folder that cannot be written.
  spawnSync("rm", ["-rf", scratch]);
  removeFolder(scratch);
}
