import { Argument, type Command, Option } from "commander";
import { commaList, examples, nonEmpty, repeated, wholeNumber } from "./flags.ts";

export function addInitCommand(root: Command): void {
  const count = (flags: string, what: string): Option =>
    new Option(flags, `how many ${what} to draft (default: 8)`).argParser(wholeNumber).implies({ draft: true });
  root
    .command("init")
    .description("write a first trial.yaml, and overwrite nothing")
    .argument("[skill]", "a skill's folder, or its SKILL.md (default: the one skill here)")
    .option("--out <file>", "the file to write, or - for stdout (default: trial.yaml)", nonEmpty)
    .option("--should <prompt>", "a prompt that ought to load the skill (repeatable)", repeated)
    .option("--should-not <prompt>", "a prompt that ought not to (repeatable)", repeated)
    .addOption(
      new Option("--from <file>", "convert another tool's evals")
        .argParser(nonEmpty)
        .conflicts(["draft", "positives", "negatives", "should", "shouldNot"]),
    )
    .option("--judge <host[:model]>", "with --from: who answers the judge's questions", nonEmpty)
    .option("--draft", "ask the first host's model for cases; this spends a little")
    .addOption(count("--positives <n>", "prompts that need the skill"))
    .addOption(count("--negatives <n>", "near misses"))
    .option("--host <names>", "the trial's hosts (comma list; default: those installed and logged in)", commaList)
    .option("--model <name>", "the first host's model", nonEmpty)
    .option("--base-url <url>", "the address of its provider", nonEmpty)
    .option("--api-key-env <name>", "the variable that holds its key", nonEmpty)
    .addOption(new Option("--home <which>", "own: use your real login and set-up").choices(["fresh", "own"]))
    .option("--no-sandbox", "start the host unconfined")
    .option("-y, --yes", "ask nothing")
    .addHelpText("after", examples("init", "init ./my-skill --draft", "init --from my-skill/evals/evals.json"))
    .action(async (...args) => (await import("./init.ts")).init(args[0], args[1]));
}

export function addCompletionCommand(root: Command): void {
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
    .action(async (shell, flags) => (await import("./completion/index.ts")).completion(root, shell, flags));
}
