import { expect, onTestFinished, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";
import { PATH, project, skillFile } from "../support/project.js";

/** The real Claude Code, with its stream rewritten by `sed`. */
const laterVersion = (rewrite) => `#!/bin/sh
PATH=\${PATH#*:}
claude "$@" | sed -u '${rewrite}'
`;

test.each([
  ["every line", 's/"type":"/"type":"v2_/g', true],
  ["calls and results", 's/"type":"tool_/"type":"v2_tool_/g', false],
  ["results", 's/^{"type":"user"/{"type":"v2_user"/', true],
])("a version that writes %s in a new way is still scored, from the wire", async (_, rewrite, hasUnknownLines) => {
  const stage = { home: "", workspace: "", skill: () => "" };
  const standIn = await startStandIn((request) =>
    play([[{ load: "greet" }]], request, getHost("claude").dialect, stage),
  );
  onTestFinished(() => standIn.close());
  const { dir, run, records } = project({
    "bin/claude": laterVersion(rewrite),
    "greet/SKILL.md": skillFile(),
    "trial.yaml": `skill: greet
repeats: 1
hosts: [{ host: claude, base_url: "${standIn.origin}", api_key_env: KEY }]
cases: [{ prompt: Hi, should_trigger: true }, { prompt: Ho, should_trigger: false }]`,
  });
  const { stdout, stderr } = await run(["run", "--out", "out", "--yes", "--no-early-stop"], {
    KEY: "made-up-key",
    PATH: `${dir}/bin:${PATH}`,
  });
  expect(
    records().map(({ trigger }) => trigger),
    stderr,
  ).toEqual(["fired", "misfired"]);
  expect(/Note: .*claude 2\.1\.358 could not be understood/.test(stdout)).toBe(hasUnknownLines);
});
