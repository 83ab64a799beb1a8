import { type Command, Option } from "commander";

/** Only declares, like the root program. Every subcommand gets `--library`, `--role` and `--json`. */
export function addSkillCommands(root: Command): void {
  const skill = root.command("skill").description("a team's library of skills: versions, roles and sync");

  for (const command of skill.commands) {
    command
      .addOption(new Option("--library <dir|url>", "a folder or a git repository").env("SKILLTRIAL_LIBRARY"))
      .addOption(new Option("--role <role>", "act as this role (default: all skills)").env("SKILLTRIAL_ROLE"))
      .option("--json", "print one JSON document");
  }
}
