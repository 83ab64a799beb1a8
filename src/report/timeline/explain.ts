// Explains a run's checks. The trial says what each one asked, and the record says what was found.

import { describeWanted } from "../../analysis/wanted.ts";
import { formatFailure } from "../../checks/command/failures.ts";
import { type Check, type Condition, listLeaves } from "../../model/check.ts";
import type { CheckPart, Excerpt, RunRecord } from "../../model/record.ts";
import { groupByValue } from "../../util/lists.ts";
import { clip, clipMiddle, plural } from "../../util/text.ts";
import type { Explanation, Timeline } from "./model.ts";

type Block = Omit<Explanation, "check">;

const OUTPUT_TITLE = "The command's output";

/** `asked` holds the checks of the run's case, and the trial's observations. */
export function explainChecks({ checks, observed = {} }: RunRecord, asked: readonly Check[]): Explanation[] {
  const conditions = new Map(asked.map((check) => [check.name, check]));
  const ofChecks = checks.flatMap((result) => {
    const condition = conditions.get(result.name);
    const leaves = condition ? listLeaves([condition]) : [];
    const { parts = [] } = result;
    const isWantedShown = condition && result.pass === false && !isPlain(condition, result.detail);
    const blocks: Block[] = [
      ...(isWantedShown ? [{ kind: "wanted", title: "Wanted", text: describeWanted(condition) } as const] : []),
      ...(parts.length > 1
        ? parts.flatMap((part, index) => explainPart(part, index, leaves[index]))
        : [...leaves.flatMap(listQuestion), ...listFindings(parts[0] ?? result)]),
    ];
    return blocks.map((block) => ({ check: result.name, ...block }));
  });
  const ofObservations = asked
    .filter(({ name }) => Object.hasOwn(observed, name))
    .flatMap((one) =>
      listLeaves([one])
        .flatMap(listQuestion)
        .map((block) => ({ check: one.name, ...block })),
    );
  return [...ofChecks, ...ofObservations];
}

/** Whether it is plain what a failed check wanted: a yes to its question, or the one thing that its detail says is lacking. */
function isPlain(condition: Condition, detail: string): boolean {
  if (condition.kind !== "answer" && condition.kind !== "file") return "question" in condition;
  const { contains, excludes, matches, schema } = condition.rules;
  if (excludes.length > 0 || schema) return false;
  const [only, ...others] = [...contains.map((text) => `"${text}"`), ...matches.map((one) => `does not match ${one}`)];
  if (only === undefined) return condition.kind === "file" && condition.exists;
  return others.length === 0 && detail.includes(only);
}

function explainPart(part: CheckPart, index: number, leaf: Condition | undefined): Block[] {
  const result = part.pass === null ? "is unknown" : part.pass ? "held" : "did not hold";
  const text = [part.detail, part.quote && `Quoted: ${part.quote}`].filter(Boolean).join("\n");
  const own = [...(leaf ? listQuestion(leaf) : []), ...listFindings(part)];
  return [
    { kind: "part", title: `Part ${index + 1} ${result}`, text },
    ...own.map((block): Block => ({ ...block, nested: true })),
  ];
}

function listQuestion(leaf: Condition): Block[] {
  return "question" in leaf ? [{ kind: "question", title: "Question", text: leaf.question.trim() }] : [];
}

function listFindings({ failures = [], output, excerpts = [] }: CheckPart): Block[] {
  return [
    ...failures.map(
      (one): Block => ({ kind: "test", title: `Failed test: ${clip(one.name, 300)}`, text: formatFailure(one) }),
    ),
    ...(output ? [{ kind: "test", title: OUTPUT_TITLE, text: output } as const] : []),
    ...excerpts.map((one): Block => ({ kind: "line", title: describePlace(one), text: one.text })),
  ];
}

function describePlace({ path, line, removed }: Excerpt): string {
  const file = path === null ? "The answer" : clip(path, 300);
  return line === null ? file : `${file}, line ${line}${removed ? " before the run" : ""}`;
}

/** How many failed tests of a check `show` prints without `--full`, and how many characters of one block. */
const USUAL = { tests: 5, characters: 1500 };

/** Shortens a timeline's explanations for a terminal, and notes what that left out. */
export function shortenExplanations(timeline: Timeline): Timeline {
  const { explanations: all, notes } = timeline;
  if (!all) return timeline;
  // A check's detail already has the lines of its command's output that say most.
  const shown = all.filter(({ title }) => title !== OUTPUT_TITLE);
  const tests = groupByValue(
    shown.filter(({ kind }) => kind === "test"),
    ({ check }) => check,
  );
  const dropped = new Set([...tests.values()].flatMap((own) => own.slice(USUAL.tests)));
  const kept = shown.filter((one) => !dropped.has(one));
  const lacking = [
    dropped.size > 0 && plural(dropped.size, "failed test"),
    shown.length < all.length && "some of a command's output",
    kept.some(({ text }) => text.length > USUAL.characters) && "the middle of a check's long texts",
  ].filter(Boolean);
  const note = `Left out for length: ${lacking.join(", ")}. \`skilltrial show --full\` has more.`;
  return {
    ...timeline,
    explanations: kept.map((one) => ({ ...one, text: clipMiddle(one.text, USUAL.characters) })),
    notes: lacking.length > 0 ? [...notes, note] : notes,
  };
}
