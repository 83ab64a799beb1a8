// `skill prompt` and `skill launch`: the subcommands that start an agent with a role's ambient skills. The first prints
// them for a program that starts the agent itself, and the second starts a host.
import { constants } from "node:os";
import type { Command } from "commander";
import { ADAPTER_FLAG } from "../../adapters.ts";
import { formatExamples, parseAssignment, parseText } from "../../flags.ts";
import { formatJson, printMessage, printResult } from "../../output.ts";
import { createSubcommand } from "./library-flags.ts";

export function addPromptCommand(skill: Command): void {
  createSubcommand(skill, "prompt")
    .description("print the role's ambient skills with their variables filled in, and write their files")
    .requiredOption("--run-dir <dir>", "this run's folder, which gets the skills' files", parseText)
    .option("--var <name=value>", "the value of {{name}} (repeatable)", parseAssignment)
    .addHelpText("after", formatExamples("skill prompt --role support --run-dir ./run --var ticket=482"))
    .action(async ({ library, role, runDir, var: vars, json }) => {
      const { skillPrompt } = await import("../../../features/library/ambient.ts");
      const { notes, ...result } = skillPrompt({ library, role, runDir, vars });
      notes.forEach(printMessage);
      if (result.skills.length === 0)
        printMessage("There is no ambient skill to print. One has `metadata: { mode: ambient }`.");
      printResult(json ? formatJson(result) : result.prompt && `${result.prompt}\n`);
    });
}

export function addLaunchCommand(skill: Command): void {
  createSubcommand(skill, "launch")
    .description("run a host as the role: in its own synced home, with its ambient skills and your login")
    .usage("[options] -- <host> [args...]")
    .argument("<command...>", "a host's program, by name or path, and its arguments")
    .option("--home <dir>", "the role's home (default: one for this library and role, in your data folder)", parseText)
    .option("--var <name=value>", "the value of {{name}} in ambient skills (repeatable)", parseAssignment)
    .option(...ADAPTER_FLAG)
    .showHelpAfterError("The host and its own flags go after --. See skilltrial skill launch --help.")
    .addHelpText("after", formatExamples('skill launch --role support --var ticket=482 -- claude -p "Answer it"'))
    .action(async (command, { library, role, home, var: vars }) => {
      const { launchHost } = await import("../../../features/library/launch/index.ts");
      const onNote = (note: string): void => printMessage(`skilltrial: ${note}`);
      const { code, signal } = await launchHost({ library, role, command, home, vars, onNote });
      process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 0);
      // A shell leaves a loop only if its command died of the signal, so this process dies as the host did. SIGUSR1 is
      // the exception, since Node would start its debugger.
      if (signal && signal !== "SIGUSR1") process.kill(process.pid, signal);
    });
}
