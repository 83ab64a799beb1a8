// The flags that every `skill` subcommand takes: `--library`, `--role` and `--json`.
import { type Command, Option } from "commander";
import type { LibraryOptions } from "../../../index.ts";
import { InputError } from "../../../util/errors.ts";
import { text } from "../../../util/json.ts";
import { JSON_FLAG } from "../../flags.ts";

export type LibraryFlags = Pick<LibraryOptions, "library" | "role"> & { json?: boolean };

/** Starts a subcommand. Its type has the shared flags already, but they are added later, to come last in its help. */
export function createSubcommand(skill: Command, name: string): Command<[], LibraryFlags> {
  return skill.command(name) as Command<[], LibraryFlags>;
}

/** Adds the shared flags to each subcommand of `skill`, and lets no handler run without a library. */
export function addLibraryFlags(skill: Command): void {
  for (const command of skill.commands) {
    command
      .addOption(new Option("--library <dir|url>", "a folder or a git repository").env("SKILLTRIAL_LIBRARY"))
      .addOption(new Option("--role <role>", "act as this role (default: all skills)").env("SKILLTRIAL_ROLE"))
      .option(...JSON_FLAG);
  }

  // As with git, these flags may also come before the subcommand.
  skill.enablePositionalOptions();
  for (const flag of ["--library <dir|url>", "--role <role>", "--json"]) skill.addOption(new Option(flag).hideHelp());
  skill.hook("preSubcommand", (_, command) => {
    for (const [key, value] of Object.entries(skill.opts())) command.setOptionValueWithSource(key, value, "cli");
  });

  skill.hook("preAction", (_, command) => {
    if (text(command.opts().library).trim()) return;
    const message = "no library is named. Give a folder or a git URL, here or in SKILLTRIAL_LIBRARY.";
    throw new InputError({ place: "--library", message });
  });
}
