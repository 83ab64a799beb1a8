// `skilltrial compare`: paired tests on results folders and CSVs of counts.
import { realpathSync } from "node:fs";
import { type Answer, restateComparison } from "../../analysis/answer-words.ts";
import { type Comparison, concludeComparisons } from "../../analysis/comparisons.ts";
import { findBaseMeasure } from "../../analysis/measures.ts";
import { markPlanned, type Planned } from "../../analysis/registration.ts";
import type { Hypothesis, Scope } from "../../model/measure.ts";
import { FORMAT } from "../../model/record.ts";
import { listComparedHeadlines } from "../../report/sections/headline.ts";
import { buildComparisonsSection, REHEARSAL } from "../../report/sections/lead.ts";
import { makeLinePainter } from "../../report/table.ts";
import { formatParagraphs, paintHeadlines, paintSection, type TerminalOptions } from "../../report/terminal.ts";
import { DEFAULT_FAMILY, EVERYWHERE, listHypotheses, listPairNames } from "../../trial/hypotheses.ts";
import { InputError, type Problem } from "../../util/errors.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { suggestName } from "../../util/suggest.ts";
import { joinSome } from "../../util/text.ts";
import { listComparedAnswers } from "./answers.ts";
import {
  type ComparisonRequest,
  type DraftedRequest,
  draftComparisons,
  listInputNotes,
  selectComparedCells,
} from "./drafts.ts";
import { type CompareInput, readInput } from "./inputs.ts";
import { type ArmPair, type ComparedArm, listSides, resolveArmPair } from "./sides.ts";

export interface CompareOptions extends Partial<Scope> {
  /** One family. Default: each arm against the first, or a lone results folder's own comparisons. */
  tests?: readonly ArmPair[];
  /** Default: two-sided, or what the folder's own comparison says. */
  alternative?: Hypothesis["alternative"];
  /** Default: the first of pass, trigger, clean and loaded that both arms have. */
  measure?: string;
}

export interface Compared {
  format: number;
  rehearsal: boolean;
  inputs: string[];
  /** One for each test on passes of an arm with the skill and an arm without it. */
  answers: Answer[];
  comparisons: Planned<Comparison>[];
  notes: string[];
}

/** Each path is a results folder or a CSV of counts. With several, an arm is `INPUT/ARM`. `ARM@HOST` is an arm on one host entry. */
export function compareInputs(paths: readonly string[], options: CompareOptions = {}): Compared {
  const inputs = paths.map(readInput);
  const problems = [...findInputProblems(inputs), ...findUnknownNames(inputs, options)];
  if (problems.length > 0) throw new InputError(...problems);
  const sides = listSides(inputs);
  const own = listOwnRequests(inputs, sides, options);
  const drafts = own.flatMap(draftComparisons);
  // Only a folder's own comparisons can have been registered.
  const isOwn = drafts.length > 0;
  const registration = inputs.map(({ results }) => results?.manifest.registration).find(Boolean);
  if (!isOwn) drafts.push(...listAskedRequests(sides, options).flatMap(draftOrThrow));
  const rehearsal = inputs.some((input) => input.rehearsal);
  const comparisons = concludeComparisons(drafts.map(({ draft }) => draft));
  const answers = listComparedAnswers(drafts, comparisons);
  const restated = comparisons.map((test, index) => restateComparison(test, answers[index]));
  return {
    format: FORMAT,
    rehearsal,
    inputs: [...paths],
    answers: answers.filter((answer) => answer !== null),
    comparisons: markPlanned(restated, registration).map((one) => ({
      ...one,
      planned: one.planned && isOwn,
    })),
    notes: listInputNotes(inputs),
  };
}

export function renderCompared(compared: Compared, { colour = false, width }: TerminalOptions = {}): string {
  const paint = makeLinePainter(colour);
  return formatParagraphs(
    [
      compared.rehearsal ? [paint(REHEARSAL, "yellow")] : [],
      paintHeadlines(listComparedHeadlines(compared), paint),
      ...buildComparisonsSection(compared, Number.POSITIVE_INFINITY).map((section) =>
        paintSection(section, paint, width),
      ),
      compared.notes.map((note) => paint(`Note: ${note}`, "yellow")),
    ],
    width,
  );
}

function findInputProblems(inputs: readonly CompareInput[]): Problem[] {
  if (inputs.length === 0) return [{ place: "compare", message: "needs a results folder or a CSV of counts." }];
  const twice = [...groupBy(inputs, ({ path }) => realpathSync(path)).values()].flatMap(([, again]) =>
    again ? { place: again.path, message: "is given twice. Give it once, and choose its arms with --test." } : [],
  );
  const [rehearsal, real] = [true, false].map((wanted) => inputs.find((input) => input.rehearsal === wanted));
  if (!rehearsal || !real) return twice;
  const message = `is a rehearsal, and ${real.path} is not. The two never mix: leave one out.`;
  return [...twice, { place: rehearsal.path, message }];
}

function findUnknownNames(inputs: readonly CompareInput[], { cases, tags, hosts, measure }: CompareOptions): Problem[] {
  const unknown = (kind: string, given: readonly string[], validIn: (input: CompareInput) => string[]): Problem[] => {
    const valid = distinct(inputs.flatMap(validIn)).filter(Boolean);
    return given
      .filter((name) => !valid.includes(name))
      .map((name) => ({
        place: `--${kind}`,
        message: `there is no ${kind} "${name}". ${suggestName(name, valid, `${kind}s`)}`,
      }));
  };
  if (measure && inputs.some(({ results }) => listPairNames(results?.manifest.trial.cases ?? []).includes(measure))) {
    const message = `"${measure}" was judged in pairs, so only its folder's own comparisons have it. Name that folder alone, with no --measure or --test.`;
    return [{ place: "--measure", message }];
  }
  return [
    ...unknown("case", cases ?? [], (input) => [...input.cases.keys()]),
    ...unknown("tag", tags ?? [], (input) => [...input.cases.values()].flatMap((one) => one?.tags ?? [])),
    ...unknown("host", hosts ?? [], (input) => input.hosts.flatMap(({ name, host }) => [name, host])),
    ...unknown("measure", measure ? [findBaseMeasure(measure)] : [], (input) => input.measures),
  ];
}

/** Overrides the hypothesis's scope and alternative with the options that were given. */
function applyOptions(base: Hypothesis, { cases, tags, hosts, pool, alternative }: CompareOptions): Hypothesis {
  return {
    ...base,
    ...{ cases: cases ?? base.cases, tags: tags ?? base.tags, hosts: hosts ?? base.hosts },
    ...{ pool: pool ?? base.pool, alternative: alternative ?? base.alternative },
  };
}

/** Lists a lone results folder's own comparisons, unless the options ask for others. */
function listOwnRequests(
  [input, ...others]: readonly CompareInput[],
  sides: readonly ComparedArm[],
  options: CompareOptions,
): ComparisonRequest[] {
  if (!input?.results || others.length > 0 || options.tests?.length || options.measure) return [];
  return listHypotheses(input.results.manifest).flatMap((hypothesis) => {
    const [arm, over] = [hypothesis.arm, hypothesis.over].map((name) => sides.find((side) => side.arm === name));
    return arm && over ? { hypothesis: applyOptions(hypothesis, options), arm, over } : [];
  });
}

function listAskedRequests(sides: readonly ComparedArm[], options: CompareOptions): ComparisonRequest[] {
  const [first, ...others] = sides;
  const pairs = options.tests?.length
    ? options.tests.map((test) => resolveArmPair(test, sides))
    : others.flatMap((side): [ComparedArm, ComparedArm][] => (first ? [[side, first]] : []));
  if (pairs.length === 0) {
    const message = `has ${first ? `only the arm "${first.arm}"` : "no arm"}. Give a second input to compare it with.`;
    throw new InputError({ place: first?.input.path ?? "compare", message });
  }
  // A test that is asked for twice counts once in the family.
  const once = groupBy(pairs, (pair) => pair.map(({ input, arm, host }) => [input.path, arm, host]));
  return [...once.values()].map(([[arm, over]]) => {
    const on = (measure: string): Hypothesis => {
      const base = { arm: arm.name, over: over.name, measure, ...EVERYWHERE };
      return applyOptions({ ...base, alternative: "two-sided", family: DEFAULT_FAMILY }, options);
    };
    const isShared = (measure: string): boolean =>
      [arm, over].every((side) => selectComparedCells(side, on(measure), [arm, over]).length > 0);
    const usual = ["pass", "trigger", "clean", "loaded", ...arm.input.measures];
    return { hypothesis: on(options.measure ?? usual.find(isShared) ?? "pass"), arm, over };
  });
}

/** Drafts a question's comparisons, or throws the reason why there is none. */
function draftOrThrow(request: ComparisonRequest): DraftedRequest[] {
  const drafts = draftComparisons(request);
  if (drafts.length > 0) return drafts;
  const { hypothesis, arm, over } = request;
  const listHosts = (side: ComparedArm): string[] =>
    distinct(selectComparedCells(side, hypothesis, [arm, over]).map(({ host }) => host || "an unnamed host"));
  const lacking = [arm, over].find((side) => listHosts(side).length === 0);
  const message = lacking
    ? `${lacking.name} has no case that measures "${hypothesis.measure}" here. Choose another --measure, --case, --tag or --host.`
    : `they share no host: ${arm.name} ran on ${joinSome(listHosts(arm))}, ${over.name} on ${joinSome(listHosts(over))}. Name one for each, as ARM@HOST.`;
  throw new InputError({ place: `${arm.name}:${over.name}`, message });
}
