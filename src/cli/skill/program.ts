import { type Command, Option } from "commander";
import { nonEmpty } from "../flags.ts";

/** Only declares, like the root program. Every subcommand gets `--library`, `--role` and `--json`. */
export function addSkillCommands(root: Command): void {
  const skill = root.command("skill").description("a team's library of skills: versions, roles and sync");

  skill
    .command("sync")
    .description("install the role's triggered skills in a home, where every host finds them")
    .option("--home <dir>", "the home to install them in (default: your own)", nonEmpty)
    .option("--dry-run", "say what would change, and write nothing")
    .option("--prune", "also remove the skills that other libraries put there")
    .action(async (flags) => (await import("./sync.ts")).sync(flags));

  for (const command of skill.commands) {
    command
      .addOption(new Option("--library <dir|url>", "a folder or a git repository").env("SKILLTRIAL_LIBRARY"))
      .addOption(new Option("--role <role>", "act as this role (default: all skills)").env("SKILLTRIAL_ROLE"))
      .option("--json", "print one JSON document");
  }
}
