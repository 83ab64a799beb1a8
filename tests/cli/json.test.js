import { expect, test } from "vitest";
import { project } from "../support/project.js";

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
