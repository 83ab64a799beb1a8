import { execFileSync } from "node:child_process";

const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
const AUTHOR = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];

export const git = (cwd, ...args) => execFileSync("git", [...AUTHOR, ...args], { cwd, env, encoding: "utf8" });

/** Makes a folder a repository, with what it holds tagged `v1`. */
export function release(cwd) {
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "First"],
    ["tag", "v1"],
  ])
    git(cwd, ...args);
}
