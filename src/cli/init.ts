import { type Initialized, type InitOptions, initTrial } from "../init/index.ts";
import { InputError } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";
import { clip, plural, printable } from "../model/text.ts";
import { uncarriedLines } from "../report/uncarried.ts";
import { confirmSpend, hasTerminal } from "./confirm.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, json, say } from "./output.ts";

interface InitFlags extends InitOptions {
  host?: string[];
  yes?: boolean;
  json?: boolean;
}

const PURPOSES = ["the runs, and any weakness in the design", "a free dry run of the set-up", "the real one"];

export async function init(skill: string | undefined, flags: InitFlags): Promise<void> {
  const interruption = flags.draft ? onInterrupt() : new AbortController();
  const confirm = async (by: string): Promise<boolean> => {
    if (!flags.yes && !hasTerminal())
      throw new InputError({
        place: "--draft",
        message: "calls a paid model and needs your agreement, but there is no terminal to ask on. Add --yes.",
      });
    if (!(await confirmSpend(`One or two requests to ${by}`, flags, interruption))) return false;
    say(`Asking ${by} for cases.`);
    return true;
  };
  const { signal } = interruption;
  const out = flags.out === "-" ? null : flags.out;
  const making = initTrial({ ...flags, skill, out, hosts: flags.host, signal, confirm });
  const made = await unlessInterrupted(making, signal, flags);
  if (!made) return say("Nothing was written.");
  for (const line of uncarriedLines(made.uncarried)) say(line);
  for (const { prompt, reason } of made.draft?.dropped ?? []) say(`Dropped, since ${reason}: ${clip(prompt, 100)}`);
  for (const note of made.notes) say(`Note: ${note}`);
  if (flags.json) return answer(json(made));
  if (made.file) return answer(`${printable(summary(made, `Wrote ${shortPath(made.file)}`))}\n`);
  answer(made.text);
  say(summary(made, "Save this here as trial.yaml"));
}

function summary({ cases, placeholders, format, draft, next }: Initialized, lead: string): string {
  const width = Math.max(...next.map(({ length }) => length));
  const { tokens = null, cost_usd: usd = null, partial } = draft?.spent ?? {};
  const used = [tokens !== null && plural(tokens, "token"), usd !== null && `$${usd.toFixed(usd < 0.01 ? 4 : 2)}`];
  const spent = used.filter(Boolean).join(", ");
  const lines = [
    `${lead}: ${plural(cases, "case")}${format ? `, from ${format}` : ""}.`,
    placeholders > 0 && "Its prompts are placeholders. Replace them with what your users would type.",
    draft && `A model (${draft.by}) wrote ${draft.cases}. Review them before you trust a result.`,
    spent && `That used ${partial ? "at least " : ""}${spent}.`,
    "\nNext:",
    ...next.map((command, index) => `  ${command.padEnd(width)}  # ${PURPOSES[index]}`),
  ];
  return lines.filter(Boolean).join("\n");
}
