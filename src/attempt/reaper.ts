// A small program that runs if skilltrial is killed. It ends the processes in the scratch folder, and removes the
// folder.
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { removeFolder } from "../snapshot/tree.ts";
import { collectMacFolders, findMacFolders } from "./mac-folders.ts";
import { killSurvivors } from "./processes.ts";

const [scratch] = process.argv.slice(2);
if (scratch) {
  killSurvivors(basename(scratch), scratch);
  collectMacFolders(findMacFolders(), scratch);
  // `rm` is several times as fast as removeFolder, but cannot empty a read-only folder.
  spawnSync("rm", ["-rf", scratch]);
  removeFolder(scratch);
}
