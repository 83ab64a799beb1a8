// `skilltrial completion`: prints a shell's completion script, which is generated from the declared commands.
import { Argument, type Command } from "commander";
import { renderBashScript } from "../completion/bash.ts";
import { renderFishScript } from "../completion/fish.ts";
import { describeCommands } from "../completion/spec.ts";
import { renderZshScript } from "../completion/zsh.ts";
import { formatExamples, JSON_FLAG } from "../flags.ts";
import { formatJson, printResult } from "../output.ts";

const RENDERERS = { bash: renderBashScript, zsh: renderZshScript, fish: renderFishScript };

export function addCompletionCommand(program: Command): void {
  program
    .command("completion")
    .description("print a script that completes skilltrial's commands in your shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      formatExamples(
        "completion bash > ~/.local/share/bash-completion/completions/skilltrial",
        'completion zsh > "$fpath[1]/_skilltrial"',
        "completion fish > ~/.config/fish/completions/skilltrial.fish",
      ),
    )
    .action(async (shell, flags) => {
      const { allHosts } = await import("../../hosts/registry.ts");
      const script = RENDERERS[shell](describeCommands(program, allHosts()));
      printResult(flags.json ? formatJson({ shell, script }) : script);
    });
}
