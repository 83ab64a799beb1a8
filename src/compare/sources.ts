// What a reader must know when arms come from different inputs.
import { LEFT_OUT } from "../bundle/withhold.ts";
import { hashOf } from "../model/json.ts";
import { distinct, sum } from "../model/lists.ts";
import { plural, some } from "../model/text.ts";
import type { Case } from "../model/trial.ts";
import { notesOn } from "../report/notes.ts";
import type { Input } from "./inputs.ts";
import type { Side } from "./sides.ts";

type Parts = Record<string, (one: Case) => unknown>;

/** What a bundle may leave out. */
const PROMPT: Parts = {
  "The prompt differs": ({ prompt, output_schema }) => [prompt, output_schema],
  "The stubs differ": ({ stubs }) => [stubs],
};

const PARTS: Parts = {
  "The workspace differs": ({ workspace }) => workspace,
  "The checks differ": ({ checks }) => checks.map((check) => hashOf(check)).sort(),
  "What is expected of the skill differs": ({ expectation }) => [expectation],
  "The timeout differs": ({ timeout }) => [timeout],
};

/** `ids` are the cases that were paired. */
export function caveatsAcross(arm: Side, over: Side, ids: readonly string[]): string[] {
  const pairs = ids.flatMap((id) => {
    const [own, other] = [arm.input.cases.get(id), over.input.cases.get(id)];
    return own && other ? { id, own, other } : [];
  });
  const isWithheld = pairs.some(({ own, other }) => own.prompt === LEFT_OUT || other.prompt === LEFT_OUT);
  const changed = Object.entries({ ...(!isWithheld && PROMPT), ...PARTS }).flatMap(([what, partOf]) => {
    const differing = pairs
      .filter(({ own, other }) => hashOf(partOf(own)) !== hashOf(partOf(other)))
      .map(({ id }) => id);
    return differing.length > 0 ? `${what} between the inputs in ${some(differing)}.` : [];
  });
  const isKnown = arm.input.results && over.input.results;
  const batches = isKnown
    ? "The arms ran in different batches, so whatever changed in between is part of the difference."
    : "Counts do not say whether these arms ran the same tasks, at the same time, on the same host version.";
  const withheld = "A bundle leaves out its prompts, so cases with one id may not be one task.";
  return [...changed, ...(isWithheld ? [withheld] : []), batches];
}

export function notesOnInputs(inputs: readonly Input[]): string[] {
  return inputs.flatMap(({ path, results }) => {
    if (!results) return [];
    const planned = sum(results.manifest.cells.map(({ repeats }) => repeats));
    const lacking = planned - results.records.filter(({ status }) => status !== "error").length;
    const incomplete = `These results are incomplete: ${lacking} of ${plural(planned, "run")} missing or in error.`;
    const notes = distinct([lacking > 0 ? incomplete : null, ...notesOn(results)]);
    return inputs.length > 1 ? notes.map((note) => `${path}: ${note}`) : notes;
  });
}
