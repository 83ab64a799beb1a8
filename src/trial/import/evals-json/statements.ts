// Converts an assertion that is written in prose to a question for the judge.
import { join, posix } from "node:path";
import type { CheckInput } from "../../../checks/schema.ts";
import { isFile } from "../../../util/paths.ts";
import { clip } from "../../../util/text.ts";
import { mentionsLoads, readLoadStatement } from "../load-statements.ts";

export interface EvalContext {
  /** The skill's folder, and its name. */
  skill: string | null;
  name: string | null;
  /** The case's files, by their paths in the workspace. */
  inputs: readonly string[];
  isNegative: boolean;
  hasTools: boolean;
}

export interface ConvertedAssertion {
  check?: CheckInput;
  /** Whether it says that the skill loads. Only the trigger verdict scores that, so that a baseline can pass. */
  loads?: boolean;
  /** Why it cannot be checked. */
  lost?: string;
  /** How its meaning changed. */
  note?: string;
}

const USES_A_FILE =
  /\b(?:reads?|ran|runs?|execut\w+|invok\w+|call(?:s|ed)|use[sd]|consult\w*|open(?:s|ed)|load(?:s|ed))\b(.*)/is;
/** In a negative case, one tool inverts statements like these, and the others do not. */
const GIT_ACTION = /\b(?:branch|commit|pull request|PR)\b.*\b(?:created|exists)\b|\bpushed\b/i;
const DENIAL = /\b(?:no|not|never|without)\b|n't\b/i;

export function convertStatement(
  statement: string,
  context: EvalContext,
  ask = "Is this statement true of the work?",
): ConvertedAssertion {
  const quoted = `"${clip(statement, 300)}"`;
  const load = readLoadStatement(statement, context.name);
  if (load?.isAll) return { loads: load.loads };
  const own = findUsedSkillFile(statement, context.skill);
  if (own)
    return { loads: load?.loads, lost: `${quoted} The judge is blind to the arm, and is not shown the use of ${own}.` };
  if (!load && mentionsLoads(statement, context.name ? [context.name] : []))
    return { lost: `${quoted} The judge is blind to the arm, and is not shown which skills were loaded.` };
  if (context.isNegative && GIT_ACTION.test(statement) && !DENIAL.test(statement))
    return { lost: `${quoted} In a negative case, some tools take this to mean its opposite.` };

  const aside = load
    ? " Leave aside whether a skill was loaded or read: that is hidden from you, and measured apart."
    : "";
  const named = context.inputs.filter((path) => statement.includes(posix.basename(path)));
  // The diff holds the files that the agent made, and the trace what it did.
  const sees = ["answer", "diff", "trace", ...(named.length > 0 ? [{ files: named }] : [])];
  return {
    check: { judge: { question: `${ask}${aside}\n${statement}`, sees } },
    ...(load && {
      loads: load.loads,
      note: "Where an assertion begins with the skill's load, the trigger verdict measures that, and the judge the rest.",
    }),
  };
}

/** Finds a script or page of the skill that the statement says was run or read. */
function findUsedSkillFile(statement: string, skill: string | null): string | undefined {
  const words = USES_A_FILE.exec(statement.slice(0, 2000))?.[1]?.match(/[\w./-]+/g) ?? [];
  const paths = words.filter((word) => /\w\.\w/.test(word)).map((word) => word.replace(/\.+$/, ""));
  const isInSkill = (name: string): boolean =>
    skill !== null &&
    name.length < 200 &&
    ["scripts", "references"].some((folder) => isFile(join(skill, folder, name)));
  return paths.find((path) => isInSkill(posix.basename(path)));
}
