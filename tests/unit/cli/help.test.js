import { expect, test } from "vitest";
import { commandFor, treeOf } from "../../support/command-tree.js";
import { callsIn } from "../../support/docs.js";

test.each(treeOf())("the help of `skilltrial %s` has examples, and each parses", (path, command) => {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const calls = callsIn(help.split("\nExamples:\n")[1] ?? "");
  expect([command.description(), calls.length]).toEqual([expect.stringMatching(/\w/), expect.toSatisfy(Boolean)]);
  for (const words of calls) expect(commandFor(words), words.join(" ")).toMatch(new RegExp(`^${path}`));
});

test.each([
  ["run --rehears", /unknown option/],
  ["run --rehears --against", /unknown option/],
  ["skill publish", /too many|unknown command/],
  ["report --format pdf", /Allowed choices/],
])("`%s` would be noticed, even as a mention", (line, error) => {
  expect(() => commandFor(line.split(" "))).toThrow();
  expect(() => commandFor(line.split(" "), { partial: true })).toThrow(error);
});
