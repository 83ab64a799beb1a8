import { Argument, type Command } from "commander";
import { commaList, examples, nonEmpty } from "../flags.ts";

/** The commands that are about this machine. */
export function addMachineCommands(root: Command): void {
  root
    .command("usage")
    .description("which skills did agents really use? Reads their transcripts, and changes nothing")
    .argument(
      "[paths...]",
      "transcripts, headless streams, or folders of them (default: where each host keeps its own)",
    )
    .option("--since <when>", "a date, or a span such as 30d", nonEmpty)
    .option("--project <dir>", "only sessions that began in this folder or under it", nonEmpty)
    .option("--host <names>", "only these hosts (comma list)", commaList)
    .option("--as-case", "print one session as a case for a trial file")
    .addHelpText("after", examples("usage", "usage --since 30d --project .", "usage session.jsonl --as-case"))
    .action(async (...args) => (await import("../usage.ts")).usage(args[0], args[1]));

  root
    .command("doctor")
    .description("show which hosts, logins and sandbox work on this machine")
    .addHelpText("after", examples("doctor"))
    .action(async (flags) => (await import("../doctor.ts")).doctor(flags));

  root
    .command("completion")
    .description("print a script that completes skilltrial's commands in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        "completion bash > ~/.local/share/bash-completion/completions/skilltrial",
        'completion zsh > "$fpath[1]/_skilltrial"',
        "completion fish > ~/.config/fish/completions/skilltrial.fish",
      ),
    )
    .action(async (shell, flags) => (await import("../completion/index.ts")).completion(root, shell, flags));
}
