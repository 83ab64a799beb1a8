import { existsSync } from "node:fs";
import { readTimeline } from "../batch/timeline.ts";
import { InputError } from "../model/errors.ts";
import { nameOf } from "../model/run-id.ts";
import { shellWord } from "../model/text.ts";
import { renderTimeline } from "../report/timeline/terminal.ts";
import { readResults } from "../results/read.ts";
import { caseFromRun, renderCase } from "../usage/as-case.ts";
import { answer, hasColour, json } from "./output.ts";

export function show(
  first: string | undefined,
  second: string | undefined,
  flags: { full?: boolean; asCase?: boolean; json?: boolean },
): void {
  if (first === undefined || (second === undefined && existsSync(first))) {
    const [example] = readResults(first).records;
    const words = [...(first === undefined ? [] : [first]), ...(example ? [nameOf(example)] : [])];
    const next = example ? `, as in: skilltrial show ${words.map(shellWord).join(" ")}` : ".";
    const message = `name a run${first === undefined ? "" : " too"}, by its id or case.arm.host.N${next}`;
    throw new InputError({ place: first ?? "show", message });
  }
  const results = readResults(second === undefined ? undefined : first);
  if (flags.asCase) {
    const draft = caseFromRun(results, second ?? first);
    answer(flags.json ? json(draft) : renderCase(draft));
    return;
  }
  const timeline = readTimeline(results, second ?? first, flags);
  answer(flags.json ? json(timeline) : renderTimeline(timeline, { colour: hasColour(process.stdout) }));
}
