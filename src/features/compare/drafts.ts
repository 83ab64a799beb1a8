// Pairs the cells of two arms into draft comparisons, with the caveats that apply when they come from different inputs.
import { type DraftComparison, draftComparison } from "../../analysis/comparisons.ts";
import type { MeasuredRun } from "../../analysis/measures.ts";
import { findAskedModel } from "../../analysis/models.ts";
import { listResultsNotes } from "../../analysis/notes.ts";
import type { RunsIn } from "../../analysis/pairing.ts";
import type { Hypothesis } from "../../model/measure.ts";
import { isFinalError, isRetriedError } from "../../model/record.ts";
import type { Case } from "../../model/trial.ts";
import { hashJson } from "../../util/json.ts";
import { countBy, distinct, groupBy, sum } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";
import { LEFT_OUT } from "../export/withhold.ts";
import type { CompareInput } from "./inputs.ts";
import type { ComparedArm } from "./sides.ts";

export interface ComparisonRequest {
  hypothesis: Hypothesis;
  arm: ComparedArm;
  over: ComparedArm;
}

type Cells = ReturnType<CompareInput["listCells"]>;

/** Selects a side's cells within the hypothesis's scope. A CSV has no tags, so either side may supply a case's tags. */
export function selectComparedCells(
  { input, arm, host: only }: ComparedArm,
  { measure, cases, tags, hosts }: Hypothesis,
  both: readonly ComparedArm[],
): Cells {
  const isTagged = (id: string): boolean =>
    !tags || both.some((side) => side.input.cases.get(id)?.tags.some((tag) => tags.includes(tag)));
  const chosen = input.hosts
    .filter(({ name, host }) => !hosts || !name || hosts.includes(name) || hosts.includes(host))
    .map(({ name }) => name)
    .filter((name) => name === (only ?? name));
  return input
    .listCells(arm, measure)
    .filter((cell) => (cases?.includes(cell.case) ?? true) && isTagged(cell.case) && chosen.includes(cell.host));
}

/** A draft, with what a plain answer needs of it. Its cells have the arms' names in the hypothesis. */
export interface DraftedRequest {
  request: ComparisonRequest;
  draft: DraftComparison;
  cells: Cells;
  runsIn: RunsIn<MeasuredRun>;
  /** Whether the arms come from different inputs or host entries. */
  isApart: boolean;
  /** The sentences that say which parts of the cases differ between the inputs. */
  changed: string[];
}

/** Drafts one comparison for each host that the two sides share, or with `pool` one for them all. */
export function draftComparisons(request: ComparisonRequest): DraftedRequest[] {
  const { hypothesis, arm, over } = request;
  const [own, other] = [arm, over].map((side) => selectComparedCells(side, hypothesis, [arm, over])) as [Cells, Cells];
  const [ownHosts, otherHosts] = [listHosts(own), listHosts(other)];
  const isAcross = arm.input !== over.input;
  // Two arms with one host each are paired, even if the hosts' names differ.
  const isOneEach = ownHosts.length === 1 && otherHosts.length === 1;
  const isApart = isAcross || (isOneEach && ownHosts[0] !== otherHosts[0]);
  const named = distinct([...ownHosts, ...otherHosts]).filter(Boolean);
  const lone = named.length === 1 ? (named[0] ?? "") : "";
  const shared = isOneEach ? [lone] : ownHosts.filter((host) => otherHosts.includes(host));
  const relabel = (name: string, cells: Cells): Cells =>
    cells.map((cell) => ({
      ...{ ...cell, arm: name, host: isOneEach ? lone : cell.host },
      // Batch numbers mean nothing outside their own results folder.
      runs: isAcross && cell.runs[0]?.batch ? cell.runs.map((run) => ({ ...run, batch: 0 })) : cell.runs,
    }));
  const all = [...relabel(hypothesis.arm, own), ...relabel(hypothesis.over, other)];
  const byCell = groupBy(all, (cell) => [cell.case, cell.arm, cell.host]);
  const runsIn: RunsIn<MeasuredRun> = (cell) =>
    byCell.get(JSON.stringify([cell.case, cell.arm, cell.host]))?.[0].runs ?? [];
  const asksOneModel = (host: string): boolean => {
    const asked = findModel(arm, isOneEach ? ownHosts[0] : host);
    // Two inputs or host entries may have been made to compare one default model with another.
    return asked === findModel(over, isOneEach ? otherHosts[0] : host) && (asked !== null || !isApart);
  };
  const groups = hypothesis.pool && shared.length > 0 ? [shared] : shared.map((host) => [host]);
  return groups.map((hosts) => {
    const cells = all.filter(({ host }) => hosts.includes(host));
    const draft = draftComparison(hypothesis, (!hypothesis.pool && hosts[0]) || null, cells, runsIn, asksOneModel);
    const drafted = { request, draft, cells, runsIn, isApart, changed: [] };
    if (!isApart) return drafted;
    const leftOut = new Set(draft.left_out);
    const paired = distinct(cells.map((cell) => cell.case)).filter((id) => !leftOut.has(id));
    const [ownModels = [], otherModels = []] = [hypothesis.arm, hypothesis.over].map((name) =>
      distinct(cells.flatMap((cell) => (cell.arm === name ? cell.runs.map(({ model }) => model) : []))).sort(),
    );
    const differing = (what: string, a: readonly string[], b: readonly string[]): string[] =>
      a[0] && b[0] && a.join() !== b.join()
        ? [`The arms ran on different ${what}: ${arm.name} ${joinSome(a)}; ${over.name} ${joinSome(b)}.`]
        : [];
    const { changed, others } = isAcross ? listCaveats(arm, over, paired) : { changed: [], others: [] };
    const caveats = [
      ...changed,
      ...others,
      ...differing("hosts", ownHosts.toSorted(), otherHosts.toSorted()),
      ...(draft.models_differ ? [] : differing("models", ownModels, otherModels)),
    ];
    return { ...drafted, changed, draft: { ...draft, caveats: [...caveats, ...draft.caveats] } };
  });
}

function findModel({ input: { results }, arm }: ComparedArm, host = ""): string | null {
  return results && findAskedModel(results.manifest.trial, arm, host);
}

type Parts = Record<string, (one: Case) => unknown>;

/** The parts of a case that a bundle may leave out. */
const PROMPT: Parts = {
  "The prompt differs": ({ prompt, output_schema }) => [prompt, output_schema],
  "The stubs differ": ({ stubs }) => [stubs],
  "The mocks differ": ({ mocks }) => [mocks],
};

export const EXPECTATION_DIFFERS = "What is expected of the skill differs";

const PARTS: Parts = {
  "The workspace differs": ({ workspace }) => workspace,
  "The checks differ": ({ checks }) => checks.map((check) => hashJson(check)).sort(),
  [EXPECTATION_DIFFERS]: ({ expectation }) => [expectation],
  "The timeout differs": ({ timeout }) => [timeout],
};

/** Lists what differs between two inputs. `ids` are the cases that were paired. */
function listCaveats(
  arm: ComparedArm,
  over: ComparedArm,
  ids: readonly string[],
): { changed: string[]; others: string[] } {
  const pairs = ids.flatMap((id) => {
    const [own, other] = [arm.input.cases.get(id), over.input.cases.get(id)];
    return own && other ? { id, own, other } : [];
  });
  const isWithheld = pairs.some(({ own, other }) => own.prompt === LEFT_OUT || other.prompt === LEFT_OUT);
  const changed = Object.entries({ ...(!isWithheld && PROMPT), ...PARTS }).flatMap(([what, partOf]) => {
    const differing = pairs
      .filter(({ own, other }) => hashJson(partOf(own)) !== hashJson(partOf(other)))
      .map(({ id }) => id);
    return differing.length > 0 ? `${what} between the inputs in ${joinSome(differing)}.` : [];
  });
  const isKnown = arm.input.results && over.input.results;
  const batches = isKnown
    ? "The arms ran in different batches, so whatever changed in between is part of the difference."
    : "Counts do not say whether these arms ran the same tasks, at the same time, on the same host version.";
  const withheld = "A bundle leaves out its prompts, so cases with one id may not be one task.";
  return { changed, others: [...(isWithheld ? [withheld] : []), batches] };
}

export function listInputNotes(inputs: readonly CompareInput[]): string[] {
  return inputs.flatMap(({ path, results }) => {
    if (!results) return [];
    const planned = sum(results.manifest.cells.map(({ repeats }) => repeats));
    const lacking = planned - results.records.filter((run) => !isRetriedError(run)).length;
    const incomplete = `These results are incomplete: ${lacking} of ${plural(planned, "run")} missing or in error.`;
    const final = results.records.filter(({ error }) => isFinalError(error));
    const byArm = Object.entries(countBy(final.map(({ arm }) => arm))).map(([arm, runs]) => `${runs} in ${arm}`);
    const refused = `The provider refused or capped ${plural(final.length, "run")} (${joinSome(byArm)}), which no test counts.`;
    const notes = distinct([
      lacking > 0 ? incomplete : null,
      final.length > 0 ? refused : null,
      ...listResultsNotes(results),
    ]);
    return inputs.length > 1 ? notes.map((note) => `${path}: ${note}`) : notes;
  });
}

const listHosts = (cells: Cells): string[] => distinct(cells.map(({ host }) => host));
