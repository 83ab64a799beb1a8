import { Command } from "commander";
import { VERSION } from "../model/version.ts";
import { addAdapterFlag } from "./commands/adapter.ts";
import { addGradingCommands } from "./commands/grading.ts";
import { addMachineCommands } from "./commands/machine.ts";
import { addQueueCommands } from "./commands/queue.ts";
import { addResultsCommands } from "./commands/results.ts";
import { addStartCommands } from "./commands/start.ts";
import { addTrialCommands } from "./commands/trial.ts";
import { examples } from "./flags.ts";
import { addSkillCommands } from "./skill/program.ts";

/** Only declares. Each command's code is loaded when it is run, which keeps `--help` and `--version` quick. */
export function program(): Command {
  const root = new Command("skilltrial")
    .description("Controlled trials of Agent Skills on real coding agents.")
    .version(VERSION)
    .exitOverride()
    .addHelpText("after", examples("check", "init", "run --rehearse", "run"))
    .showHelpAfterError("See skilltrial --help, or skilltrial COMMAND --help.");

  addStartCommands(root);
  addTrialCommands(root);
  addResultsCommands(root);
  addGradingCommands(root);
  addQueueCommands(root);
  addMachineCommands(root);
  addAdapterFlag(root);
  for (const command of root.commands) command.option("--json", "print one JSON document");
  addSkillCommands(root);
  return root;
}
