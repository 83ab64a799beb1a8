import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PROGRAMS = join(ROOT, "tests/programs");
export const CLI = join(ROOT, "dist/cli/main.js");
export const PINNED_BIN = join(PROGRAMS, "node_modules/.bin");
/** The pinned hosts come before any that the user has. */
export const PINNED_PATH = `${PINNED_BIN}${delimiter}${process.env.PATH}`;

/** Quotes a word for the shell. */
export const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** A step that cannot be done here. The message says what to do. */
export class SetupError extends Error {}

/** Runs a command with all its output on stderr, which leaves stdout to whatever the set-up is for. */
export function succeeds(program, args, options = {}) {
  return spawnSync(program, args, { stdio: ["ignore", 2, 2], ...options }).status === 0;
}

export function isOnPath(program) {
  return succeeds("/bin/sh", ["-c", 'command -v "$0"', program], { stdio: "ignore" });
}
