// `skilltrial init`: writes a first trial file, from placeholders, another tool's evals or a model's draft.
import { type Command, Option } from "commander";
import type { Initialized } from "../../index.ts";
import { InputError } from "../../util/errors.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, escapeControls, plural } from "../../util/text.ts";
import { ADAPTER_FLAG } from "../adapters.ts";
import { confirmSpend, hasTerminal } from "../confirm.ts";
import { collect, formatExamples, HOME_HELP, JSON_FLAG, parseCount, parseList, parseText } from "../flags.ts";
import { catchInterrupt, listenForInterrupt } from "../interrupt.ts";
import { formatJson, printMessage, printResult } from "../output.ts";

export function addInitCommand(program: Command): void {
  const createCountFlag = <Usage extends string>(usage: Usage, what: string) =>
    new Option(usage, `how many ${what} to draft (default: 8)`).argParser(parseCount).implies({ draft: true });
  program
    .command("init")
    .description("write a first trial.yaml, and overwrite nothing")
    .argument("[skill]", "a skill's folder, its SKILL.md, or a folder of skills (default: the skills here)")
    .option("--out <file>", "the file to write, or - for stdout (default: trial.yaml)", parseText)
    .option("--should <prompt>", "a prompt that ought to load the skill (repeatable)", collect)
    .option("--should-not <prompt>", "a prompt that ought not to (repeatable)", collect)
    .addOption(
      new Option("--from <file>", "convert another tool's evals")
        .argParser(parseText)
        .conflicts(["draft", "positives", "negatives", "tasks", "should", "shouldNot"]),
    )
    .option("--judge <host[:model]>", "with --from: who answers the judge's questions", parseText)
    .option("--draft", "ask the first host's model for cases; this spends a little")
    .addOption(createCountFlag("--positives <n>", "prompts that need the skill"))
    .addOption(createCountFlag("--negatives <n>", "near misses"))
    .addOption(createCountFlag("--tasks <n>", "tasks with checks").argParser(Number))
    .option("--host <names>", "the trial's hosts (comma list; default: those installed and logged in)", parseList)
    .option("--model <name>", "the first host's model", parseText)
    .option("--base-url <url>", "the address of its provider", parseText)
    .option("--api-key-env <name>", "the variable that holds its key", parseText)
    .addOption(new Option("--home <which>", HOME_HELP).choices(["fresh", "own"]))
    .option("--no-sandbox", "start the host unconfined")
    .option("-y, --yes", "ask nothing")
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText("after", formatExamples("init", "init ./my-skill --draft", "init --from my-skill/evals/evals.json"))
    .action(async (skill, flags) => {
      const { initTrial } = await import("../../features/init/index.ts");
      const { describeUncarried } = await import("../../analysis/unsupported.ts");
      const interruption = flags.draft ? listenForInterrupt() : new AbortController();
      const { signal } = interruption;
      const out = flags.out === "-" ? null : flags.out;
      const confirm = (model: string): Promise<boolean> => confirmDraft(model, flags, interruption);
      const initializing = initTrial({ ...flags, skill, out, hosts: flags.host, signal, confirm });
      const result = await catchInterrupt(initializing, signal, flags);
      if (!result) return printMessage("Nothing was written.");
      for (const line of describeUncarried(result.uncarried)) printMessage(line);
      for (const { prompt, reason } of result.draft?.dropped ?? [])
        printMessage(`Dropped, since ${reason}: ${clip(prompt, 100)}`);
      for (const note of result.notes) printMessage(`Note: ${note}`);
      if (flags.json) return printResult(formatJson(result));
      if (result.file)
        return printResult(`${escapeControls(renderInitialized(result, `Wrote ${shortPath(result.file)}`))}\n`);
      printResult(result.text);
      printMessage(renderInitialized(result, "Save this here as trial.yaml"));
    });
}

async function confirmDraft(model: string, flags: { yes?: boolean }, interruption: AbortController): Promise<boolean> {
  if (!flags.yes && !hasTerminal())
    throw new InputError({
      place: "--draft",
      message: "calls a paid model and needs your agreement, but there is no terminal to ask on. Add --yes.",
    });
  if (!(await confirmSpend(`One or two requests to ${model}`, flags, interruption))) return false;
  printMessage(`Asking ${model} for cases.`);
  return true;
}

/** What each of the suggested next commands is for, in their order. */
const PURPOSES = [
  "lists the runs, and any weakness in the trial",
  "free: the real hosts, with a scripted stand-in for the model",
  "the real trial, on your own subscription or key",
];

function renderInitialized(result: Initialized, lead: string): string {
  const { cases, placeholders, tasks_needed, format, draft, next } = result;
  const width = Math.max(...next.map(({ length }) => length));
  const { tokens = null, cost_usd: usd = null, partial } = draft?.spent ?? {};
  const used = [tokens !== null && plural(tokens, "token"), usd !== null && `$${usd.toFixed(usd < 0.01 ? 4 : 2)}`];
  const spent = used.filter(Boolean).join(", ");
  const lines = [
    `${lead}: ${plural(cases, "case")}${format ? `, from ${format}` : ""}.`,
    placeholders > 0 &&
      `${placeholders < cases ? `${placeholders} of its` : "Its"} prompts ${placeholders === 1 && cases > 1 ? "is a placeholder. Replace it" : "are placeholders. Replace them"} with what your users would type.`,
    draft &&
      `A model (${draft.by}) wrote ${draft.cases}${draft.tasks > 0 ? `, including ${plural(draft.tasks, "task")} with checks` : ""}. Review them before you trust a result.`,
    spent && `That used ${partial ? "at least " : ""}${spent}.`,
    tasks_needed &&
      `To learn whether the skill helps, add at least ${tasks_needed} tasks with checks. The end of the file shows how.`,
    "\nNext:",
    ...next.map((command, index) => `  ${command.padEnd(width)}  # ${PURPOSES[index]}`),
  ];
  return lines.filter(Boolean).join("\n");
}
