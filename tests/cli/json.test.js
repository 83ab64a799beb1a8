import { expect, test } from "vitest";
import { descendantsOf } from "../support/processes.js";
import { project, skillFile } from "../support/project.js";
import { until } from "../support/trial.js";

test.each([
  ["run --json --rehears", /unknown option '--rehears'/],
  ["plan --repeats 0 --json", /whole number/],
  ["skill --json", /Name a command/],
  ["skill get --json", /missing required argument/],
  ["run --json --queue-wait 5", /^--queue-wait: .* Add --queue/],
])("`%s` fails with one JSON document", async (line, message) => {
  const { code, stdout } = await project().run(line.split(" "));
  expect([code, JSON.parse(stdout).error]).toMatchObject([
    2,
    { exit_code: 2, message: expect.stringMatching(message) },
  ]);
});

test("an interrupted check answers with one too", async () => {
  const { dir, start } = project({ "greet/SKILL.md": skillFile(), "bin/claude": "#!/bin/sh\nexec sleep 60\n" });
  const { child, done } = start(["check", "greet", "--host", "claude", "--json"], { PATH: `${dir}/bin:/usr/bin:/bin` });
  await until(() => descendantsOf(child.pid).some(({ command }) => command.startsWith("sleep")));
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect([code, JSON.parse(stdout).stops[0].kind]).toEqual([130, "interrupted"]);
});
