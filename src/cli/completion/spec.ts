// Describes what can be typed after each command, in a form that the script of every shell is rendered from.
import type { Argument, CommandUnknownOpts, Option } from "commander";
import type { Host } from "../../index.ts";
import { distinct } from "../../util/lists.ts";

/** What completes a value. `words` is one of the words, `list` is several with commas, and `text` offers nothing. */
export interface ValueSpec {
  kind: "words" | "list" | "file" | "folder" | "text";
  words: string[];
}

export interface FlagSpec {
  /** The flag's spellings, such as `-y` and `--yes`. */
  names: string[];
  description: string;
  /** Null for a flag that takes no value. */
  value: ValueSpec | null;
}

export interface CommandSpec {
  /** The path is empty for the program itself, and looks like `/skill/sync` for a command. */
  path: string;
  commands: { name: string; description: string }[];
  flags: FlagSpec[];
  /** What completes the command's arguments, or its subcommands. */
  value: ValueSpec;
}

/** Describes `command` and every command under it. */
export function describeCommands(command: CommandUnknownOpts, hosts: readonly Host[], path = ""): CommandSpec[] {
  const help = command.createHelp();
  const commands = help.visibleCommands(command).map((one) => ({ name: one.name(), description: one.description() }));
  const flags = help.visibleOptions(command).map((option) => ({
    names: distinct([option.short, option.long]),
    description: option.description,
    value: option.required || option.optional ? describeFlagValue(option, hosts) : null,
  }));
  const value: ValueSpec =
    commands.length > 0
      ? { kind: "words", words: commands.map(({ name }) => name) }
      : describeArgument(command.registeredArguments[0], hosts);
  const nested = command.commands.flatMap((one) => describeCommands(one, hosts, `${path}/${one.name()}`));
  return [{ path, commands, flags, value }, ...nested];
}

/** The kind of a value is told from its placeholder in the help, such as `<dir>` or `<file>`. */
function describeFlagValue({ argChoices, flags, long }: Option, hosts: readonly Host[]): ValueSpec {
  const names = hosts.map(({ name }) => name);
  if (argChoices) return { kind: "words", words: argChoices };
  if (long === "--host") return { kind: "list", words: names };
  if (/<host\b/.test(flags)) return { kind: "words", words: names };
  return { kind: /<(dir|folder)\b/.test(flags) ? "folder" : /<(file|path)\b/.test(flags) ? "file" : "text", words: [] };
}

function describeArgument(argument: Argument | undefined, hosts: readonly Host[]): ValueSpec {
  if (argument?.argChoices) return { kind: "words", words: argument.argChoices };
  if (argument?.name() === "command") return { kind: "words", words: hosts.map(({ program }) => program) };
  return { kind: !argument || /^(name|role)$/.test(argument.name()) ? "text" : "file", words: [] };
}
