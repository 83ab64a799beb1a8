// Renders the output of `plan --validate` for the terminal.
import type { TaskValidation, Tried, Validation } from "../../index.ts";
import { formatTable, type Paint } from "../../report/table.ts";
import { countBy } from "../../util/lists.ts";
import { clip, plural } from "../../util/text.ts";

/** Past this many rows, only the tasks with a fault are listed. */
const MAX_ROWS = 50;

const STATUS_LABELS: Record<TaskValidation["status"], string> = {
  valid: "valid",
  "nothing-to-validate": "nothing to validate",
  "passes-untouched": "passes untouched",
  "solution-fails": "solution fails",
  "patch-fails": "patch does not apply",
  undecided: "undecided",
  "grader-broke": "grader broke",
};

export function renderValidation({ cases }: Validation, paint: Paint): string {
  const formatOutcome = (tried: Tried | null): string =>
    !tried ? "-" : tried.pass === null ? "unknown" : tried.pass ? "passes" : "fails";
  const shown = cases.filter(({ next }, index) => next || index < MAX_ROWS);
  const rows = shown.map((task) => [
    paint(clip(task.case, 40)),
    formatOutcome(task.untouched),
    formatOutcome(task.solution),
    paint(STATUS_LABELS[task.status], task.next ? "red" : task.status === "valid" ? "green" : "dim"),
  ]);
  const faults = cases.flatMap(({ case: id, arm, reason, next }) =>
    next
      ? [
          "",
          `${paint(arm ? `${id} (arm "${arm}")` : id, "bold")}: ${paint(reason).replaceAll("\n", "\n    ")}`,
          `  ${next}`,
        ]
      : [],
  );
  const counts = Object.entries(countBy(cases.map(({ status }) => STATUS_LABELS[status])));
  const unproven = cases.filter(({ status, solution }) => status === "valid" && !solution).length;
  return [
    ...formatTable([["case", "untouched", "solution", "task"].map((text) => paint(text, "bold")), ...rows]),
    ...(shown.length < cases.length ? [`and ${cases.length - shown.length} more with no fault: see --json`] : []),
    ...faults,
    "",
    `${plural(cases.length, "case")}: ${counts.map(([word, count]) => `${count} ${word}`).join(", ")}.`,
    ...(unproven > 0
      ? [`With no "solution", nothing shows that ${plural(unproven, "valid task")} can be passed.`]
      : []),
    "",
  ].join("\n");
}
