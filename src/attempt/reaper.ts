// A program. It runs only if skilltrial dies without cleaning up, and ends what its runs left behind.
import { basename } from "node:path";
import { removeFolder } from "../snapshot/tree.ts";
import { killSurvivors } from "./processes.ts";

const [scratch] = process.argv.slice(2);
if (scratch) {
  killSurvivors(basename(scratch), scratch);
  removeFolder(scratch);
}
