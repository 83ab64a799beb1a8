import { type Command, Option } from "commander";
import { addAdapterFlag } from "../commands/adapter.ts";
import { assignment, examples, nonEmpty } from "../flags.ts";
import { addLibraryCommands } from "./library-commands.ts";

/** Only declares, like the root program. Every subcommand gets `--library`, `--role` and `--json`. */
export function addSkillCommands(root: Command): void {
  const skill = root.command("skill").description("a team's library of skills: versions, roles and sync");
  skill.addHelpText("after", examples("skill add ./my-skill --library ~/team-skills", "skill sync --role reviewer"));
  addLibraryCommands(skill);

  skill
    .command("sync")
    .description("install the role's triggered skills in a home, where every host finds them")
    .option("--home <dir>", "the home to install them in (default: your own)", nonEmpty)
    .option("--dry-run", "say what would change, and write nothing")
    .option("--prune", "also remove the skills that other libraries put there")
    .addHelpText("after", examples("skill sync --library ~/team-skills --role reviewer", "skill sync --dry-run"))
    .action(async (flags) => (await import("./sync.ts")).sync(flags));

  skill
    .command("prompt")
    .description("print the role's ambient skills with their variables filled in, and write their files")
    .requiredOption("--run-dir <dir>", "this run's folder, which gets the skills' files", nonEmpty)
    .option("--var <name=value>", "the value of {{name}} (repeatable)", assignment)
    .addHelpText("after", examples("skill prompt --role support --run-dir ./run --var ticket=482"))
    .action(async (flags) => (await import("./prompt.ts")).prompt(flags));

  const launch = skill
    .command("launch")
    .description("run a host as the role: in its own synced home, with its ambient skills and your login")
    .usage("[options] -- <host> [args...]")
    .argument("<command...>", "a host's program, by name or path, and its arguments")
    .option("--home <dir>", "the role's home (default: one for this library and role, in your data folder)", nonEmpty)
    .option("--var <name=value>", "the value of {{name}} in ambient skills (repeatable)", assignment)
    .showHelpAfterError("The host and its own flags go after --. See skilltrial skill launch --help.")
    .addHelpText("after", examples('skill launch --role support --var ticket=482 -- claude -p "Answer it"'))
    .action(async (...args) => (await import("./launch.ts")).launch(args[0], args[1]));
  addAdapterFlag(launch);

  // As with git, these may also come before the subcommand.
  skill.enablePositionalOptions();
  for (const flag of ["--library <dir|url>", "--role <role>", "--json"]) skill.addOption(new Option(flag).hideHelp());
  skill.hook("preSubcommand", (_, command) => {
    for (const [key, value] of Object.entries(skill.opts())) command.setOptionValueWithSource(key, value, "cli");
  });

  for (const command of skill.commands) {
    command
      .addOption(new Option("--library <dir|url>", "a folder or a git repository").env("SKILLTRIAL_LIBRARY"))
      .addOption(new Option("--role <role>", "act as this role (default: all skills)").env("SKILLTRIAL_ROLE"))
      .option("--json", "print one JSON document");
  }
}
