// `skilltrial usage`: counts the skills that agents used in the user's own sessions.
import type { Command } from "commander";
import { InputError } from "../../util/errors.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { formatExamples, JSON_FLAG, parseList, parseText } from "../flags.ts";
import { formatJson, hasColour, printResult } from "../output.ts";

export function addUsageCommand(program: Command): void {
  program
    .command("usage")
    .description("which skills did agents really use? Reads their transcripts, and changes nothing")
    .argument(
      "[paths...]",
      "transcripts, headless streams, or folders of them (default: where each host keeps its own)",
    )
    .option("--since <when>", "a date, or a span such as 30d", parseText)
    .option("--project <dir>", "only sessions that began in this folder or under it", parseText)
    .option("--host <names>", "only these hosts (comma list)", parseList)
    .option("--as-case", "print one session as a case for a trial file")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("usage", "usage --since 30d --project .", "usage session.jsonl --as-case"))
    .action(async (paths, flags) => {
      const { since, project, host: hosts } = flags;
      if (!flags.asCase) {
        const { readUsage } = await import("../../features/usage/index.ts");
        const { renderUsage } = await import("../../features/usage/terminal.ts");
        const report = readUsage(paths, { since, project, hosts });
        return printResult(flags.json ? formatJson(report) : renderUsage(report, { colour: hasColour() }));
      }
      if (since || project || hosts)
        throw new InputError({
          place: "--as-case",
          message: "takes one session, so leave out --since, --project and --host.",
        });
      const { caseFromSession, renderCase } = await import("../../features/usage/as-case.ts");
      const draft = caseFromSession(paths);
      printResult(flags.json ? formatJson(draft) : renderCase(draft));
    });
}
