// `skilltrial labels`: lists the questions that a person should answer about runs, as a CSV to fill in.

import { join } from "node:path";
import { IMAGE_MARK } from "../../checks/judge/images.ts";
import type { Material } from "../../checks/judge/material.ts";
import { readLabel } from "../../checks/kinds/review.ts";
import { refuseBundle } from "../../results/bundle.ts";
import { openGradeStore } from "../../results/grades.ts";
import type { Results } from "../../results/read.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { InputStore } from "../../snapshot/inputs.ts";
import { makeRandom, shuffle } from "../../stats/random.ts";
import { formatCsv } from "../../util/csv.ts";
import { type BlindPair, listBlindPairs, loadSides } from "./pair-questions.ts";
import { listQuestions, loadMaterial } from "./questions.ts";

/** A question for a person, with the work to look at. Nothing in it reveals the arm, or what the judge said. */
export interface OpenQuestion {
  /** The id of a run, or of a pair. */
  run: string;
  /** For a pair it is 1, since its id changes with each attempt. */
  attempt: number;
  check: string;
  question: string;
  task: string;
  /** For a pair, this says how to answer, and `a` and `b` hold the work. */
  work: string;
  a?: string;
  b?: string;
}

/** A spreadsheet's cell holds 32,767 characters. */
const CELL_CHARACTERS = 24_000;

/** Lists the unanswered `review` questions, shuffled. With `judged`, or if there is no `review`, the judge's too. */
export function openQuestions(results: Results, { judged = false } = {}): OpenQuestion[] {
  refuseBundle(results.folder);
  const store = openGradeStore(results.folder, () => {});
  const inputs = new InputStore(join(results.folder, "inputs"));
  const all = listQuestions(results);
  const wantsAll = judged || !all.some(({ isReview }) => isReview);
  const wanted = wantsAll ? all : all.filter(({ isReview }) => isReview);
  const open = wanted.filter((one) => !one.isReview || !readLabel(one, store));
  const random = makeRandom("labels", results.manifest.trial.seed);
  const runs = shuffle(open, random).map((one) => {
    const { task, parts } = loadMaterial(one, results, inputs, CELL_CHARACTERS);
    return {
      // A spreadsheet would take such an id for a number, and round it.
      run: /^\d+(e\d+)?$/.test(one.id) ? `run-${one.id}` : one.id,
      attempt: one.attempt,
      check: one.names[0] ?? "",
      question: one.question,
      task,
      work: formatWork(parts, one.id),
    };
  });
  const pairs = shuffle(wantsAll ? listBlindPairs(results) : [], random);
  return [...runs, ...pairs.map((pair) => toPairQuestion(pair, results, inputs))];
}

function formatWork(parts: Material["parts"], id: string): string {
  const image = `(an image, which \`skilltrial files RESULTS ${id} --all\` writes out)`;
  return parts.map(({ title, text }) => `[${title}]\n${text.replace(IMAGE_MARK, image)}`).join("\n\n");
}

function toPairQuestion(pair: BlindPair, results: Results, inputs: Inputs): OpenQuestion {
  const { id, question, sides } = pair;
  const [a, b] = loadSides(pair, results, inputs, CELL_CHARACTERS);
  // Each side has a column of its own, so that neither can pose as the other.
  return {
    run: id,
    attempt: 1,
    check: question.name,
    question: question.question,
    task: a.task === b.task ? a.task : `[for A]\n${a.task}\n\n[for B]\n${b.task}`,
    work: `Write A, B or tie.${question.margin === "clear" ? " A difference of mere polish or taste is a tie." : ""}`,
    a: formatWork(a.parts, sides[0].record.id),
    b: formatWork(b.parts, sides[1].record.id),
  };
}

/** Formats the questions as CSV, with empty `verdict` and `note` columns to fill in. */
export function labelSheet(questions: readonly OpenQuestion[]): string {
  const sides = questions.some(({ a }) => a !== undefined) ? (["a", "b"] as const) : [];
  const columns = ["run", "attempt", "check", "question", "verdict", "note", "task", "work", ...sides] as const;
  const rows = questions.map((one) =>
    columns.map((key) => (key === "verdict" || key === "note" ? "" : (one[key] ?? ""))),
  );
  return formatCsv([columns, ...rows]);
}
