import { mkdirSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { HOSTS, machineWith, realHost, trial } from "../support/trial.js";

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

test("hosts and toolchains under the real home work, and the secrets beside them stay hidden", async () => {
  const model = await inquiry();
  const nvm = ".nvm/versions/node/v20.0.0";
  const p = trial(
    { hosts: HOSTS.map((host) => model.entry(host)) },
    {
      "~/.cargo/bin/cargo": '#!/bin/sh\nexec "$RUSTUP_HOME/toolchains/stable/bin/cargo"\n',
      "~/.rustup/toolchains/stable/bin/cargo": "#!/bin/sh\necho cargo from rustup\n",
      "~/.cargo/credentials.toml": "made up",
      "~/.local/share/pipx/venvs/lint/bin/lint": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/rules"\n',
      "~/.local/share/pipx/venvs/lint/lib/rules": "rules",
      "~/.local/share/keyrings/login": "made up",
      "~/.local/share/claude/versions/2": "",
      [`~/${nvm}/bin/node`]: "",
      "~/.npmrc": "made up",
    },
  );
  const inHome = (path) => join(p.home, path);
  // As Claude Code's own installer, pipx and `npm install -g` under nvm lay them out.
  link(inHome(".local/share/claude/versions/2"), inHome(".local/bin/claude"));
  link(inHome(".local/share/pipx/venvs/lint/bin/lint"), inHome(".local/bin/lint"));
  link("../lib/node_modules/@openai/codex/bin/codex.js", inHome(`${nvm}/bin/codex`));
  const inside = machineWith(
    ...["--ro-bind", realHost("claude"), inHome(".local/share/claude/versions/2")],
    ...["--ro-bind", join(realHost("codex"), "../../.."), inHome(`${nvm}/lib/node_modules/@openai`)],
    ...["--ro-bind", process.execPath, inHome(`${nvm}/bin/node`)],
  );
  // The home itself on PATH must not open it.
  const PATH = [...[".local/bin", ".cargo/bin", `${nvm}/bin`, ""].map(inHome), "/usr/bin", "/bin"].join(delimiter);
  const secrets = [".cargo/credentials.toml", ".local/share/keyrings/login", ".npmrc"];
  await model.expectThat(
    p,
    {
      can: ["cargo | grep rustup", "lint | grep rules", "node -p process.execPath | grep .nvm"],
      cannot: [...secrets.map((path) => `cat ${inHome(path)}`), `touch ${inHome(".cargo/bin/made")}`],
    },
    [],
    { inside, env: { PATH } },
  );
});
