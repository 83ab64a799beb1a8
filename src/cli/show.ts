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
  first: string,
  second: string | undefined,
  flags: { full?: boolean; asCase?: boolean; json?: boolean },
): void {
  if (second === undefined && existsSync(first)) {
    const [example] = readResults(first).records;
    const next = example ? `, as in: skilltrial show ${shellWord(first)} ${shellWord(nameOf(example))}` : ".";
    throw new InputError({ place: first, message: `name a run too, by its id or case.arm.host.N${next}` });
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
