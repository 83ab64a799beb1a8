// The `judge` check asks a model one yes-or-no question about the run. Its grader is in ../judge/.
import { z } from "zod";
import { atLeastOne, path, text, toList, words } from "../../util/schema-values.ts";
import { gradeJudge } from "../judge/index.ts";
import { listShownFiles } from "../judge/material.ts";
import { defineKind, type ParseContext, parsePaths } from "../kind.ts";

/** The parts of a run that the judge can be shown, besides files. */
const VIEWS = ["answer", "diff", "trace"] as const;

export interface JudgeCondition {
  kind: "judge";
  question: string;
  sees: (typeof VIEWS)[number][];
  /** Globs for the files of the final workspace that the judge is shown too. */
  files: string[];
}

declare module "../../model/check.ts" {
  interface ConditionsByKind {
    judge: JudgeCondition;
  }
}

export const VIEW_OPTIONS = {
  sees: atLeastOne(z.union([path, z.strictObject({ files: atLeastOne(path) })]))
    .optional()
    .describe(
      "What the judge is shown: `answer`, `diff`, `trace`, or globs of files in the final workspace. Default: `answer`.",
    ),
};

/** Splits `sees` into the parts of a run and the globs of its files. */
export function parseView(
  sees: z.infer<typeof VIEW_OPTIONS.sees>,
  at: Parameters<typeof parsePaths>[1],
  context: Pick<ParseContext, "report" | "workspace">,
): Pick<JudgeCondition, "sees" | "files"> {
  // The ./ keeps a file that is called `diff` apart from the view of that name.
  const named = toList(sees ?? "answer").flatMap((one) =>
    typeof one === "string" ? one : toList(one.files).map((glob) => `./${glob}`),
  );
  const globs = named.filter((one) => !VIEWS.some((view) => view === one));
  for (const word of globs.filter((one) => /^[a-z]+$/.test(one)))
    context.report(
      at,
      `a judge sees ${VIEWS.join(", ")} or paths, not "${word}". For files, write their path or glob, such as ./${word} or src/**.`,
    );
  const files = globs.map((glob) => glob.replace(/^\.\//, ""));
  return { sees: VIEWS.filter((view) => named.includes(view)), files: parsePaths(files, at, context) };
}

export const judge = defineKind({
  schema: z.union([words, z.strictObject({ question: text, ...VIEW_OPTIONS })]),
  options: VIEW_OPTIONS,
  description: "The trial's judge answers this question with yes.",
  dimension: "outcome",
  parse(value, at, context, beside): JudgeCondition {
    const { question, sees } = { ...beside, ...(typeof value === "string" ? { question: value } : value) };
    return { kind: "judge", question: context.readText(question, at) ?? "", ...parseView(sees, at, context) };
  },
  grade: gradeJudge,
  listFiles: (condition, change) => listShownFiles(condition, change),
  starts: "host",
  isOpinion: true,
});
