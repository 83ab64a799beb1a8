import { expect, test } from "vitest";
import { project } from "../support/project.js";

test.each([
  [["--since", "main"], /^--since: is not for ablate, since a cut must be tried on all/],
  [["--reuse", "out"], /^--reuse: is not for ablate/],
  [["--queue"], /^--queue: needs an address/],
])("ablate %j says what is wrong", async (flags, message) => {
  expect(await project({}).run(["ablate", ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
