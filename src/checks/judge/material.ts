// Gathers what is shown of a run to the judge or to a person. It leaves out what would reveal the arm, and shortens the
// rest to fit.
import { isDocument, loadDocumentsSync, readDocument } from "../../documents/read.ts";
import type { ConditionOf } from "../../model/check.ts";
import type { Trial } from "../../model/trial.ts";
import type { Change } from "../../snapshot/change.ts";
import { diffChange, NOT_SHOWN } from "../../snapshot/diff.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { type FileEntry, findTreeEntry, findTreeFile, listTreeFiles } from "../../snapshot/tree.ts";
import { formatChat, listExchanges } from "../../trace/conversation.ts";
import { reduceToLetters } from "../../trace/fingerprint.ts";
import { decodeText } from "../../util/encoding.ts";
import { compileGlobs } from "../../util/globs.ts";
import { LIMITS } from "../../util/limits.ts";
import { distinct } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import type { FinishedRun } from "../grading.ts";
import { describeLostFile, explainMissingDiff, explainUnreadable } from "../text/unreadable.ts";
import { ArmRedactor } from "./arm-redactor.ts";
import { formatDocument, listDocumentLines, listEditedDocuments, listGaps, replaceDocuments } from "./documents.ts";
import { attachImage, formatImageMark, type JudgeImage } from "./images.ts";
import { listSteps } from "./steps.ts";

/** Which parts of a run, and which of its files, are shown. */
export type JudgeView = Pick<ConditionOf<"judge">, "sees" | "files">;

interface Section {
  title: string;
  text: string;
}

/** A section before it is shortened. `unreadable` has a clause for each of its files that is not shown as text. */
interface RawSection extends Section {
  unreadable?: string[];
  /** The section has nothing but such files. */
  isBlank?: boolean;
}

export interface Material {
  /** The case's prompt, without the arm's prefix. */
  task: string;
  parts: Section[];
  /** The titles of what was too long to be shown whole. */
  cuts: string[];
  /**
   * Why some files are shown by name alone, and whether that leaves nothing to read. It is absent if all are readable.
   */
  unreadable?: { causes: string[]; isAll: boolean };
  /** What could not be read of the documents that are shown. It is absent if all could. */
  gaps?: string[];
  /** The images that the parts refer to by number. It is absent if there are none. */
  images?: JudgeImage[];
}

export const TITLES = { answer: "the final answer", diff: "the diff", trace: "the steps taken" } as const;
export const NOTHING = {
  answer: "(The agent gave no answer.)",
  diff: "(No file was changed.)",
  trace: "(The agent took no step.)",
  files: "(There is no such file.)",
} as const;

/** Lists the files whose content a view shows. */
export function listShownFiles({ sees, files }: JudgeView, change: Change): FileEntry[] {
  const matches = compileGlobs(files);
  const named = files.length > 0 ? listTreeFiles(change.final).filter(({ path }) => matches(path)) : [];
  return [...named, ...(sees.includes("diff") ? listEditedDocuments(change) : [])];
}

/** `maxLength` is the number of characters that the task and all the sections may take together. */
export function gatherMaterial(
  run: Pick<FinishedRun, "case" | "arm" | "trace" | "answer" | "change">,
  { sees, files }: JudgeView,
  trial: Trial,
  inputs: Inputs,
  maxLength: number = LIMITS.judgeCharacters,
): Material {
  const [one, arm] = [trial.cases.find(({ id }) => id === run.case), trial.arms.find(({ name }) => name === run.arm)];
  if (!one || !arm) throw new Error(`The trial has no case "${run.case}", or no arm "${run.arm}".`);
  const redactor = new ArmRedactor(one, arm, trial.arms, inputs);
  const cuts = new Set<string>();
  const fit = (title: string, text: string, most: number): string => {
    if (text.length > most) cuts.add(title);
    return cutMiddle(text, most);
  };
  const step = (text: string): string => fit("a long step", text, LIMITS.judgeStepCharacters);
  // A reply that calls a skill is shown as the case has it, which is the same in every arm.
  const chat = listExchanges(run.trace).map(({ said, reply }, index) => ({
    said,
    reply: reply && (one.replies?.[index] ?? reply),
  }));
  const later = sees.includes("answer")
    ? []
    : chat.flatMap(({ reply }) => (reply ? `The user said later: ${reply}` : []));
  const task = [one.prompt, ...later].join("\n\n");
  const titles = { ...TITLES, ...(run.trace.conversation && { answer: "the conversation that followed" }) };
  const texts = {
    answer: () => (run.trace.conversation ? formatChat(chat) : (run.answer?.trim() ?? "")),
    trace: () =>
      listSteps(run.trace, redactor)
        .map(({ call, output }) => `${step(call)}\n${step(output)}`.trim())
        .join("\n\n"),
  };
  const shown = listShownFiles({ sees, files }, run.change);
  loadDocumentsSync(shown);
  const gaps = distinct(shown.filter((file) => findTreeFile(run.change.final, file.path) === file).flatMap(listGaps));
  const images: JudgeImage[] = [];
  const sources = makeFileSections(run.change, files, redactor, images);
  const unshown = sources.splice(LIMITS.judgeFiles).map(({ title }) => title);
  if (unshown.length > 0) {
    cuts.add(`${plural(unshown.length, "file")} past the first ${LIMITS.judgeFiles}`);
    sources.push({ title: "the files that are not shown", text: unshown.join("\n") });
  }
  if (files.length > 0 && sources.length === 0) sources.push({ title: files.join(", "), text: NOTHING.files });
  const parts = [
    ...sees.map((view): RawSection => {
      if (view === "diff") return makeDiffSection(run.change, redactor);
      return { title: titles[view], text: texts[view]() || NOTHING[view] };
    }),
    ...sources,
  ];
  const causes = distinct(parts.flatMap(({ unreadable = [] }) => unreadable));
  const share = findLengthCap([task.length, ...parts.map(({ text }) => text.length)], maxLength);
  return {
    task: fit("the task", task, share),
    parts: parts.map(({ title, text }) => ({ title, text: fit(title, redactor.maskSkillNames(text), share) })),
    cuts: [...cuts],
    ...(causes.length > 0 && { unreadable: { causes, isAll: parts.every(({ isBlank }) => isBlank) } }),
    ...(gaps.length > 0 && { gaps }),
    ...(images.length > 0 && { images }),
  };
}

/** Whether the arm put this file there, or made it differ from the case's. */
function isFromArm(path: string, { start }: Change, { shared }: ArmRedactor): boolean {
  const entry = findTreeEntry(start, path);
  return entry?.kind === "file" && entry.digest !== findTreeFile(shared, path)?.digest;
}

/** Returns a function that says whether a line came from the arm, for a file that the arm added or replaced. */
function matchArmLines(path: string, { start }: Change, redactor: ArmRedactor): (line: string) => boolean {
  const shared = new Set(listDocumentLines(findTreeFile(redactor.shared, path)));
  const own = new Set(listDocumentLines(findTreeFile(start, path)).filter((line) => !shared.has(line)));
  return (line) => own.has(line) || redactor.isArmLine(line);
}

function makeDiffSection(change: Change, redactor: ArmRedactor): RawSection {
  const asText = replaceDocuments(change, listEditedDocuments(change));
  const diffs = diffChange(asText).filter(({ path }) => !redactor.isInSkill(path));
  // A deleted file's content is not needed, so it never counts as unreadable.
  const unreadable = diffs.flatMap(({ path, change: how }) => {
    const cause = how !== "deleted" && explainMissingDiff(path, asText);
    const file = cause && !change.lost.includes(path) && findTreeFile(change.final, path);
    const reading = file && isDocument(file) && readDocument(file);
    return reading && "fault" in reading ? `${path} ${reading.fault}` : cause || [];
  });
  const texts = diffs.flatMap(({ path, text, added }) => {
    if (!isFromArm(path, change, redactor)) return [text];
    // The context lines around the agent's own would show the arm's text.
    const [from = "", to = "", ...lines] = text.split("\n");
    const isArmLine = matchArmLines(path, change, redactor);
    const own = lines.filter((line) => /^[+]/.test(line) || (/^[- ]/.test(line) && !isArmLine(line.slice(1))));
    return added.length === 0 && !findTreeFile(redactor.shared, path) ? [] : [`${[from, to, ...own].join("\n")}\n`];
  });
  const isBlank = diffs.length > 0 && unreadable.length === diffs.length;
  return { title: TITLES.diff, text: texts.join("").trimEnd() || NOTHING.diff, unreadable, isBlank };
}

/** Adds the images among the files to `images`. */
function makeFileSections(
  change: Change,
  globs: readonly string[],
  redactor: ArmRedactor,
  images: JudgeImage[],
): RawSection[] {
  if (globs.length === 0) return [];
  const matches = compileGlobs(globs);
  const edited = new Set(change.edits.map(({ path }) => path));
  const isWanted = (path: string): boolean => matches(path) && !redactor.isInSkill(path);
  const notShown = (path: string, cause: string): RawSection => ({
    title: `the file ${path}`,
    text: NOT_SHOWN,
    unreadable: [cause],
    isBlank: true,
  });
  let count = 0;
  const kept = listTreeFiles(change.final).flatMap((file): RawSection[] => {
    const { path } = file;
    if (!isWanted(path) || change.lost.includes(path)) return [];
    const isGiven = isFromArm(path, change, redactor);
    const shown = isGiven && !edited.has(path) ? findTreeFile(redactor.shared, path) : file;
    if (!shown) return [];
    const image = ++count <= LIMITS.judgeFiles ? attachImage(path, shown, images) : null;
    if (typeof image === "number") return [{ title: `the file ${path}`, text: formatImageMark(image) }];
    const content = image ? { cause: image } : readContent(shown);
    if ("cause" in content) return [notShown(path, content.cause)];
    const isArmLine = isGiven ? matchArmLines(path, change, redactor) : null;
    const lines = content.text.split("\n").filter((line) => !isArmLine || !reduceToLetters(line) || !isArmLine(line));
    return [{ title: `the file ${path}`, text: lines.join("\n").trimEnd() || "(The file is empty.)" }];
  });
  return [...kept, ...change.lost.filter(isWanted).map((path) => notShown(path, describeLostFile(path, change)))];
}

function readContent(file: FileEntry): { text: string } | { cause: string } {
  if (!isDocument(file)) {
    const cause = explainUnreadable(file);
    return cause ? { cause } : { text: decodeText(file.read()) };
  }
  const reading = readDocument(file);
  if (!("fault" in reading)) return { text: formatDocument(reading) };
  return reading.isOtherFormat ? { text: `(The file ${reading.fault}.)` } : { cause: `${file.path} ${reading.fault}` };
}

/**
 * Finds the greatest length that any one text may keep. Short texts stay whole, and the long ones share what is left.
 */
function findLengthCap(lengths: readonly number[], maxLength: number): number {
  let left = maxLength;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return maxLength;
}

/** Cuts the middle out of a long text, without splitting a surrogate pair. */
function cutMiddle(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = most >> 1;
  const head = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n[${plural(text.length - head.length - tail.length, "character")} left out here]\n${tail}`;
}
