// A Mac's login keychain, rebuilt from files and a made-up `security` program.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { realHost } from "./trial.js";

export const KEYCHAIN = "Library/Keychains/login.keychain-db";

/** Like the real program, it looks under HOME, and prints a secret only with -w. It notes each call in TMPDIR. */
const SECURITY = `echo "$*" >> "$TMPDIR/security.log"
[ "$1" = find-generic-password ] || exit 1
while [ $# -gt 0 ]; do case $1 in -a) account=$2;; -s) service=$2;; -w) shows=1;; esac; shift; done
item=$(grep -F "$service;$account;" "$HOME/${KEYCHAIN}") || exit 44
[ -z "$shows" ] || printf '%s\\n' "\${item#*;*;}"`;

/** Claude Code for Linux has no Keychain code, so this asks as the one for macOS does, and gives it the answer as a file. */
const CLAUDE = `saved=$(security find-generic-password -a "$USER" -w -s "Claude Code-credentials" 2>/dev/null) &&
  mkdir -p ~/.claude && printf %s "$saved" > ~/.claude/.credentials.json
exec '${realHost("claude")}' "$@"`;

/** Gives a trial's user these items, each `[service, account, secret]`. Returns a function that lists skilltrial's own calls. */
export function giveKeychain(project, ...items) {
  project.write({ [`~/${KEYCHAIN}`]: items.map((item) => `${item.join(";")}\n`).join("") });
  project.program("security", SECURITY);
  project.program("claude", CLAUDE);
  project.env.USER = "someone";
  return () => readFileSync(join(project.tmp, "security.log"), "utf8").trim().split("\n");
}
