// What can be typed where, read from the declared commands.
import type { Argument, Command, Option } from "commander";
import { allHosts } from "../../hosts/registry.ts";
import { distinct } from "../../model/lists.ts";

/** A `list` is of `words`, with commas between. */
export interface Value {
  kind: "words" | "list" | "file" | "folder" | "text";
  words: string[];
}

export interface Flag {
  /** Such as `-y` and `--yes`. */
  names: string[];
  description: string;
  value: Value | null;
}

export interface Node {
  /** Empty for the root, then such as `/skill/sync`. */
  path: string;
  commands: { name: string; description: string }[];
  flags: Flag[];
  /** What its arguments, or its commands, may be. */
  value: Value;
}

export function nodesOf(command: Command, path = ""): Node[] {
  const help = command.createHelp();
  const commands = help.visibleCommands(command).map((one) => ({ name: one.name(), description: one.description() }));
  const names = commands.map(({ name }) => name);
  const node = {
    path,
    commands,
    flags: help.visibleOptions(command).map(flagOf),
    value: names.length > 0 ? { kind: "words" as const, words: names } : argumentValue(command.registeredArguments[0]),
  };
  return [node, ...command.commands.flatMap((one) => nodesOf(one, `${path}/${one.name()}`))];
}

function flagOf(option: Option): Flag {
  const { short, long, description, required, optional } = option;
  return { names: distinct([short, long]), description, value: required || optional ? optionValue(option) : null };
}

function optionValue({ argChoices, flags, long }: Option): Value {
  const hosts = allHosts().map(({ name }) => name);
  if (argChoices) return { kind: "words", words: argChoices };
  if (long === "--host") return { kind: "list", words: hosts };
  if (/<host\b/.test(flags)) return { kind: "words", words: hosts };
  return { kind: /<(dir|folder)\b/.test(flags) ? "folder" : /<(file|path)\b/.test(flags) ? "file" : "text", words: [] };
}

function argumentValue(argument: Argument | undefined): Value {
  if (argument?.argChoices) return { kind: "words", words: argument.argChoices };
  if (argument?.name() === "command") return { kind: "words", words: allHosts().map(({ program }) => program) };
  return { kind: !argument || /^(name|role)$/.test(argument.name()) ? "text" : "file", words: [] };
}
