// `skilltrial skill`: lists the subcommands that work on a team's library of skills.
import type { Command } from "commander";
import { formatExamples } from "../../flags.ts";
import { addGetCommand, addListCommand, addLogCommand } from "./browse.ts";
import { addLaunchCommand, addPromptCommand } from "./launch.ts";
import { addLibraryFlags } from "./library-flags.ts";
import { addAddCommand, addRestoreCommand, addRoleCommand, addUpdateCommand } from "./publish.ts";
import { addSyncCommand } from "./sync.ts";

/** The subcommands, in the order of `--help`. */
const SUBCOMMANDS = [
  addAddCommand,
  addGetCommand,
  addUpdateCommand,
  addRestoreCommand,
  addListCommand,
  addLogCommand,
  addRoleCommand,
  addSyncCommand,
  addPromptCommand,
  addLaunchCommand,
];

export function addSkillCommand(program: Command): void {
  const skill = program
    .command("skill")
    .description("a team's library of skills: versions, roles and sync")
    .addHelpText("after", formatExamples("skill add ./my-skill --library ~/team-skills", "skill sync --role reviewer"));
  for (const addSubcommand of SUBCOMMANDS) addSubcommand(skill);
  addLibraryFlags(skill);
}
