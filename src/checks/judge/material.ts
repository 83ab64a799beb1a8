// What is shown of a run, to the judge or to a person.

import type { ConditionOf } from "../../model/check.ts";
import { decodeText } from "../../model/encoding.ts";
import { globMatcher } from "../../model/globs.ts";
import { LIMITS } from "../../model/limits.ts";
import { distinct } from "../../model/lists.ts";
import { plural } from "../../model/text.ts";
import type { Trial } from "../../model/trial.ts";
import type { Change } from "../../snapshot/change.ts";
import { diffOf } from "../../snapshot/diff.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { entryAt, fileAt, filesOf } from "../../snapshot/tree.ts";
import { reduce } from "../../trace/fingerprint.ts";
import type { FinishedRun } from "../grading.ts";
import { describeLostFile, explainMissingDiff, explainUnreadable } from "../text/unreadable.ts";
import { Blindfold } from "./blind.ts";
import { stepsOf } from "./steps.ts";

export type Sights = Pick<ConditionOf<"judge">, "sees" | "files">;

interface Part {
  title: string;
  text: string;
}

/** A part before it is fitted. `unreadable` has a clause for each of its files that is not shown as text. */
interface Source extends Part {
  unreadable?: string[];
  /** It has nothing but such files. */
  isBlank?: boolean;
}

export interface Material {
  /** The case's prompt, without the arm's prefix. */
  task: string;
  parts: Part[];
  /** What was too long to be shown whole. */
  cuts: string[];
  /** Why some files are shown by name alone, and whether that leaves nothing to read. Absent if none is. */
  unreadable?: { causes: string[]; isAll: boolean };
}

/** What stands for the content of a file that is not text, here and in a diff. */
export const NOT_SHOWN = "(binary or too large to show)";

export const TITLES = { answer: "the final answer", diff: "the diff", trace: "the steps taken" } as const;
export const NOTHING = {
  answer: "(The agent gave no answer.)",
  diff: "(No file was changed.)",
  trace: "(The agent took no step.)",
  files: "(There is no such file.)",
} as const;

export function materialOf(
  run: Pick<FinishedRun, "case" | "arm" | "trace" | "answer" | "change">,
  { sees, files }: Sights,
  trial: Trial,
  inputs: Inputs,
  room: number = LIMITS.judgeCharacters,
): Material {
  const [one, arm] = [trial.cases.find(({ id }) => id === run.case), trial.arms.find(({ name }) => name === run.arm)];
  if (!one || !arm) throw new Error(`The trial has no case "${run.case}", or no arm "${run.arm}".`);
  const blindfold = new Blindfold(one, arm, trial.arms, inputs);
  const cuts = new Set<string>();
  const fit = (title: string, text: string, most: number): string => {
    if (text.length > most) cuts.add(title);
    return shortened(text, most);
  };
  const step = (text: string): string => fit("a long step", text, LIMITS.judgeStepCharacters);
  const texts = {
    answer: () => run.answer?.trim() ?? "",
    trace: () =>
      stepsOf(run.trace, blindfold)
        .map(({ call, output }) => `${step(call)}\n${step(output)}`.trim())
        .join("\n\n"),
  };
  const sources = sourcesOf(run.change, files, blindfold);
  const unshown = sources.splice(LIMITS.judgeFiles).map(({ title }) => title);
  if (unshown.length > 0) {
    cuts.add(`${plural(unshown.length, "file")} past the first ${LIMITS.judgeFiles}`);
    sources.push({ title: "the files that are not shown", text: unshown.join("\n") });
  }
  if (files.length > 0 && sources.length === 0) sources.push({ title: files.join(", "), text: NOTHING.files });
  const parts = [
    ...sees.map((sight): Source => {
      if (sight === "diff") return diffSource(run.change, blindfold);
      return { title: TITLES[sight], text: texts[sight]() || NOTHING[sight] };
    }),
    ...sources,
  ];
  const causes = distinct(parts.flatMap(({ unreadable = [] }) => unreadable));
  const share = shareOf([one.prompt.length, ...parts.map(({ text }) => text.length)], room);
  return {
    task: fit("the task", one.prompt, share),
    parts: parts.map(({ title, text }) => ({ title, text: fit(title, blindfold.masked(text), share) })),
    cuts: [...cuts],
    ...(causes.length > 0 && { unreadable: { causes, isAll: parts.every(({ isBlank }) => isBlank) } }),
  };
}

/** Whether the arm put this file there, or made it differ from the case's. */
function isArms(path: string, { start }: Change, { shared }: Blindfold): boolean {
  const entry = entryAt(start, path);
  return entry?.kind === "file" && entry.digest !== fileAt(shared, path)?.digest;
}

function diffSource(change: Change, blindfold: Blindfold): Source {
  const diffs = diffOf(change).filter(({ path }) => !blindfold.isInSkill(path));
  // That a file was deleted is all there is to know about it.
  const unreadable = diffs.flatMap(
    (diff) => (diff.change !== "deleted" && explainMissingDiff(diff.path, change)) || [],
  );
  const texts = diffs.flatMap(({ path, text, added }) => {
    if (!isArms(path, change, blindfold)) return [text];
    // The lines around the agent's own would be the arm's.
    const [from = "", to = "", ...lines] = text.split("\n");
    const own = lines.filter((line) => /^[+]/.test(line) || (/^[- ]/.test(line) && !blindfold.isGiven(line.slice(1))));
    return added.length === 0 && !fileAt(blindfold.shared, path) ? [] : [`${[from, to, ...own].join("\n")}\n`];
  });
  const isBlank = diffs.length > 0 && unreadable.length === diffs.length;
  return { title: TITLES.diff, text: texts.join("").trimEnd() || NOTHING.diff, unreadable, isBlank };
}

function sourcesOf(change: Change, globs: readonly string[], blindfold: Blindfold): Source[] {
  if (globs.length === 0) return [];
  const matches = globMatcher(globs);
  const edited = new Set(change.edits.map(({ path }) => path));
  const isWanted = (path: string): boolean => matches(path) && !blindfold.isInSkill(path);
  const notShown = (path: string, cause: string): Source => ({
    title: `the file ${path}`,
    text: NOT_SHOWN,
    unreadable: [cause],
    isBlank: true,
  });
  const kept = filesOf(change.final).flatMap((file): Source[] => {
    const { path } = file;
    if (!isWanted(path) || change.lost.includes(path)) return [];
    const isGiven = isArms(path, change, blindfold);
    const shown = isGiven && !edited.has(path) ? fileAt(blindfold.shared, path) : file;
    if (!shown) return [];
    const cause = explainUnreadable(shown);
    if (cause) return [notShown(path, cause)];
    const lines = decodeText(shown.read())
      .split("\n")
      .filter((line) => !isGiven || !reduce(line) || !blindfold.isGiven(line));
    return [{ title: `the file ${path}`, text: lines.join("\n").trimEnd() || "(The file is empty.)" }];
  });
  return [...kept, ...change.lost.filter(isWanted).map((path) => notShown(path, describeLostFile(path)))];
}

/** The most that any one text may take: short ones stay whole, and the long ones share what is left. */
function shareOf(lengths: readonly number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

function shortened(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = most >> 1;
  const head = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n[${plural(text.length - head.length - tail.length, "character")} left out here]\n${tail}`;
}
