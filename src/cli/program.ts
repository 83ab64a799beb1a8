import { Command, type CommanderError } from "commander";
import { VERSION } from "../model/shipped.ts";
import { addAdapterFlag } from "./commands/adapter.ts";
import { addGradingCommands } from "./commands/grading.ts";
import { addMachineCommands } from "./commands/machine.ts";
import { addQueueCommands } from "./commands/queue.ts";
import { addResultsCommands } from "./commands/results.ts";
import { addStartCommands } from "./commands/start.ts";
import { addTrialCommands } from "./commands/trial.ts";
import { examples } from "./flags.ts";
import { answerFailure, EXIT } from "./output.ts";
import { addSkillCommands } from "./skill/program.ts";

const WITHOUT_HOSTS = ["compare", "verify", "completion"];

/** Only declares. Each command's code is loaded when it is run, which keeps `--help` and `--version` quick. */
export function program(): Command {
  const root = new Command("skilltrial")
    .description("Controlled trials of Agent Skills on real coding agents.")
    .version(VERSION)
    .exitOverride(refuse)
    .addHelpText("after", examples("check", "init", "run --rehearse", "run"))
    .showHelpAfterError("See skilltrial --help, or skilltrial COMMAND --help.");

  addStartCommands(root);
  addTrialCommands(root);
  addResultsCommands(root);
  addGradingCommands(root);
  addQueueCommands(root);
  addMachineCommands(root);
  for (const command of root.commands) command.option("--json", "print one JSON document");
  for (const command of root.commands) if (!WITHOUT_HOSTS.includes(command.name())) addAdapterFlag(command);
  addSkillCommands(root);
  return root;
}

/** Commander has already told the terminal. */
function refuse(error: CommanderError): never {
  const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
  if (error.exitCode !== 0) answerFailure(EXIT.input, message);
  throw error;
}
