import { createProgram } from "../../src/cli/program.ts";

/** Each command with its path, such as `skill add`. The root's is empty. */
export const treeOf = (command = createProgram(), path = []) => [
  [path.join(" "), command],
  ...command.commands.flatMap((one) => treeOf(one, [...path, one.name()])),
];

/**
 * The command that these words would run. It is not run. A mention in a sentence is `partial`: it may leave out what
 * the command requires, and the value of its last flag.
 */
export function commandFor(words, { partial = false } = {}) {
  const root = createProgram();
  let reached;
  for (const [path, command] of treeOf(root)) {
    command.configureOutput({ writeErr() {}, writeOut() {} });
    // A hook would load what a flag names. Commander has no public way to take one off.
    command._lifeCycleHooks = {};
    if (command.commands.length === 0 || (partial && path)) command.action(() => (reached = path));
    if (!partial) continue;
    for (const option of command.options) option.mandatory = false;
    for (const argument of command.registeredArguments) argument.required = false;
  }
  try {
    root.parse(words, { from: "user" });
  } catch (error) {
    if (partial && error.code === "commander.optionMissingArgument") return commandFor(words.slice(0, -1), { partial });
    if (error.exitCode !== 0) throw error;
  }
  return reached;
}
