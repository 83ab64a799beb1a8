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

// The host outlasts the test's timeout, so the command must end it.
test.each([
  "check greet --host claude",
  "run greet --host claude --rehearse --should Greet",
  "plan --host claude --max-tokens 1000000",
  "init other --host claude --draft --yes",
])(
  "`%s` answers with one too if it is interrupted while a host does not say its version",
  { timeout: 100_000 },
  async (line) => {
    const { dir, start } = project({
      "greet/SKILL.md": skillFile(),
      "other/SKILL.md": skillFile("other"),
      "bin/claude": "#!/bin/sh\nexec sleep 110\n",
      ...(line.startsWith("plan") && {
        "trial.yaml": "skill: ./greet\ncases: [{ id: a, prompt: Greet, should_trigger: true }]\n",
      }),
    });
    const env = { PATH: `${dir}/bin:/usr/bin:/bin`, ANTHROPIC_API_KEY: "sk-ant-made-up" };
    const { child, done } = start([...line.split(" "), "--json"], env);
    await until(() => descendantsOf(child.pid).some(({ command }) => command.startsWith("sleep")));
    child.kill("SIGINT");
    const { code, stdout } = await done;
    expect([code, JSON.parse(stdout).stops[0].kind]).toEqual([130, "interrupted"]);
  },
);
