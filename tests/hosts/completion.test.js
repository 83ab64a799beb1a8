// In the real shells, which scripts/setup.js installs.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { PATH, project } from "../support/project.js";

/** Presses Tab after each line in an interactive shell, and prints what the line has become. */
const TYPIST = String.raw`
zmodload zsh/zpty
zpty shell $=1
zpty -w shell "PS1=; $2; source ./script; skilltrial() { printf '%s\n' \"\$*\" >> typed; }"
for line in "$@[3,-1]"; do zpty -w shell "skilltrial $line"$'\t'; done
zpty -w shell exit
while zpty -r shell _; do :; done
cat typed`;

const SHELLS = {
  bash: (lines) => ["zsh", ["-fc", TYPIST, "-", "bash --norc -i", ":", ...lines]],
  zsh: (lines) => ["zsh", ["-fc", TYPIST, "-", "zsh -fi", "autoload compinit; compinit -uD", ...lines]],
  fish: (lines) => [
    "fish",
    [
      "-c",
      String.raw`source script; for line in $argv
        echo (string replace -r '[^ ]*$' '' -- $line)(complete -C "skilltrial $line" | string split -f1 \t)[1]; end`,
      "--",
      ...lines,
    ],
  ],
};

const LINES = {
  ini: "init",
  "skill sy": "skill sync",
  "skill sync --dry": "skill sync --dry-run",
  "run --reh": "run --rehearse",
  "report --format ju": "report --format junit",
  "report --format=ht": "report --format=html",
  "run --host claude,gem": "run --host claude,gemini",
  "completion fi": "completion fish",
  "plan tw": "plan two words.yaml",
  "init --from tw": "init --from two words.yaml",
  "run --out t": "run --out target",
};

test.each(Object.keys(SHELLS))("%s completes commands, flags, choices, hosts and paths", async (shell) => {
  const { dir, home, write, run } = project({ "two words.yaml": "", "target/x": "" });
  write({ script: (await run(["completion", shell])).stdout });
  const options = { cwd: dir, env: { PATH, HOME: home, TERM: "xterm" }, encoding: "utf8", timeout: 60_000 };
  const typed = execFileSync(...SHELLS[shell](Object.keys(LINES)), options);
  expect(typed.replace(/[/,]$/gm, "").trimEnd().split("\n")).toEqual(Object.values(LINES));
});
