import { type CompareOptions, compareInputs, renderCompared } from "../compare/index.ts";
import { answer, hasColour, json } from "./output.ts";

interface CompareFlags extends Pick<CompareOptions, "alternative" | "measure" | "pool"> {
  test?: string[];
  case?: string[];
  tag?: string[];
  host?: string[];
  json?: boolean;
}

export function compare(inputs: string[], flags: CompareFlags): void {
  const { test: tests, case: cases, tag: tags, host: hosts, alternative, measure, pool } = flags;
  const compared = compareInputs(inputs, { tests, cases, tags, hosts, alternative, measure, pool });
  answer(flags.json ? json(compared) : renderCompared(compared, { colour: hasColour(process.stdout) }));
}
