// Runs the command that prints a user's key, such as their `apiKeyHelper`. It runs outside the sandbox, as their own
// host would run it, so a run needs no access to the place where the key is kept.
import { spawnSync } from "node:child_process";
import type { Host, Login, User } from "../hosts/host.ts";
import { BlockedError } from "../util/errors.ts";
import { clip } from "../util/text.ts";

/** The user may have to unlock a password manager, or answer a question from macOS. */
const LONGEST_WAIT_MS = 120_000;

/** By command. The cache spares the user a question for each run, and is never written to disk. */
const outputs = new Map<string, { text: string; at: number }>();

/** Returns the login with what its command prints. A login with no command is returned as it is. */
export function completeLogin(login: Login | null, host: Host, user: User): Login | null {
  if (!login?.command) return login;
  const { argv, parse, validMs = Number.POSITIVE_INFINITY } = login.command;
  const name = JSON.stringify([user.home, argv]);
  const earlier = outputs.get(name);
  const kept = earlier && Date.now() - earlier.at < validMs && parse(earlier.text);
  if (kept) return { ...login, ...kept };

  const [program = "", ...args] = argv;
  const options = { cwd: user.home, env: user.env, input: "", timeout: LONGEST_WAIT_MS };
  const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, encoding: "utf8" });
  if (status !== 0) {
    const cause = clip(stderr?.trim() || error?.message || `it exited with ${status}`, 200);
    const next = `Make sure that \`${host.program}\` works by itself, and try again.`;
    throw new BlockedError(`${host.title}: ${login.source} could not be read (${cause}). ${next}`);
  }
  const text = stdout.trim();
  const parsed = text && parse(text);
  if (!parsed) throw new BlockedError(`${host.title}: ${login.source} is empty or has expired. ${host.login.advice}`);
  outputs.set(name, { text, at: Date.now() });
  return { ...login, ...parsed };
}
