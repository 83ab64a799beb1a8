// Lists the commands. Each is one file in commands/, with its flags, help and handler. Those files are loaded at every
// start, so a handler loads the API function that it calls by `await import()`, from that function's own module.
import { Command, CommanderError } from "commander";
import { VERSION } from "../util/package.ts";
import { loadAdapters } from "./adapters.ts";
import { addAblateCommand } from "./commands/ablate.ts";
import { addCalibrateCommand } from "./commands/calibrate.ts";
import { addCheckCommand } from "./commands/check.ts";
import { addCompareCommand } from "./commands/compare.ts";
import { addCompletionCommand } from "./commands/completion.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addExportCommand } from "./commands/export.ts";
import { addFilesCommand } from "./commands/files.ts";
import { addInitCommand } from "./commands/init.ts";
import { addLabelsCommand } from "./commands/labels.ts";
import { addPlanCommand } from "./commands/plan.ts";
import { addReportCommand } from "./commands/report.ts";
import { addRescoreCommand } from "./commands/rescore.ts";
import { addRunCommand } from "./commands/run.ts";
import { addShowCommand } from "./commands/show.ts";
import { addSkillCommand } from "./commands/skill/index.ts";
import { addTuneCommand } from "./commands/tune.ts";
import { addUsageCommand } from "./commands/usage.ts";
import { addVerifyCommand } from "./commands/verify.ts";
import { addWorkerCommand } from "./commands/worker.ts";
import { formatExamples } from "./flags.ts";
import { EXIT, printJsonError, reportError } from "./output.ts";

/** The commands, in the order of `--help`. */
const COMMANDS = [
  addCheckCommand,
  addInitCommand,
  addPlanCommand,
  addRunCommand,
  addTuneCommand,
  addAblateCommand,
  addReportCommand,
  addCompareCommand,
  addShowCommand,
  addFilesCommand,
  addExportCommand,
  addVerifyCommand,
  addRescoreCommand,
  addLabelsCommand,
  addCalibrateCommand,
  addWorkerCommand,
  addUsageCommand,
  addDoctorCommand,
  addCompletionCommand,
  addSkillCommand,
];

export function createProgram(): Command {
  const program = new Command("skilltrial")
    .description("Controlled trials of Agent Skills on real coding agents.")
    .version(VERSION)
    .exitOverride(throwInsteadOfExit)
    .addHelpText("after", formatExamples("check", "init", "run --rehearse", "run"))
    .showHelpAfterError("See skilltrial --help, or skilltrial COMMAND --help.")
    .hook("preAction", (_, command) => loadAdapters(command));
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}

/** Runs the command that this process's arguments name, and sets the exit code if it fails. */
export async function runProgram(): Promise<void> {
  try {
    await createProgram().parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.input;
    else reportError(error);
  }
}

/** Commander has printed its message by now, so only the document for `--json` is left to print. */
function throwInsteadOfExit(error: CommanderError): never {
  const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
  if (error.exitCode !== 0) printJsonError(EXIT.input, message);
  throw error;
}
