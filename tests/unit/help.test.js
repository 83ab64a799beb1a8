import { expect, test } from "vitest";
import { program } from "../../dist/cli/program.js";

const treeOf = (command, path = []) => [
  [path.join(" "), command],
  ...command.commands.flatMap((one) => treeOf(one, [...path, one.name()])),
];

/** The command that these words would run. It is not run. */
function parsed(line) {
  const words = line.replace(/ > .*/, "").match(/"[^"]*"|'[^']*'|\S+/g);
  const root = program();
  const reached = [];
  for (const [path, command] of treeOf(root)) {
    command.configureOutput({ writeErr() {} });
    if (command.commands.length === 0) command.action(() => reached.push(path));
  }
  root.parse(
    words.map((word) => word.replace(/^(["'])(.*)\1$/, "$2")),
    { from: "user" },
  );
  return reached[0];
}

test.each(treeOf(program()))("the help of `skilltrial %s` has examples, and each parses", (path, command) => {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const lines = [...(help.split("\nExamples:\n")[1] ?? "").matchAll(/^ {2}skilltrial (.*)$/gm)];
  expect([command.description(), lines.length]).toEqual([expect.stringMatching(/\w/), expect.toSatisfy(Boolean)]);
  for (const [, line] of lines) expect(parsed(line), line).toMatch(new RegExp(`^${path}`));
});

test("an example with a wrong flag would be noticed", () => {
  expect(() => parsed("run --rehears")).toThrow(/unknown option/);
});
