// Makes the git repository that a run's workspace begins with.
import { git, plainGit } from "./git.ts";

const AUTHOR = { name: "Developer", email: "developer@example.invalid", date: "1735689600 +0000" };

/** Makes `folder` a repository of one commit, whose id depends on the files alone. */
export function initRepository(folder: string): void {
  const env = { ...plainGit(), GIT_AUTHOR_DATE: AUTHOR.date, GIT_COMMITTER_DATE: AUTHOR.date };
  const run = (...args: string[]): Buffer =>
    git(folder, ["-c", "core.fsync=none", "-c", "gc.auto=0", ...args], { env });
  run("init", "--quiet", "--template=", "--initial-branch=main");
  // These go into the repository's own settings, so that the agent can commit too.
  run("config", "user.name", AUTHOR.name);
  run("config", "user.email", AUTHOR.email);
  // One pack takes the place of a file for each object, since every run copies the repository.
  run("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "--all");
  run("commit", "--quiet", "--allow-empty", "--message", "Initial commit");
}
