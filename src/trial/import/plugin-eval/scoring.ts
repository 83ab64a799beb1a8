// Splits a case's graders into its trigger expectation and the checks that decide `pass`.
import type { CallPatternInput } from "../../../checks/calls/call-pattern.ts";
import { checkText } from "../../../checks/text/match.ts";
import { parseJson } from "../../../util/json.ts";
import { toList } from "../../../util/schema-values.ts";
import { deriveTrigger, type SkillAssertion, type Trigger, toLoadCheck } from "../load-statements.ts";
import type { PlacedCheck, Suite } from "../suite.ts";
import type { Grader } from "./graders.ts";

type Skills = readonly { name: string; plugin: string }[];
type Use = SkillAssertion & { grader: Grader };
type Tries = CallPatternInput & { min?: number; max?: number };

const getTries = ({ check }: Grader): Tries =>
  typeof check === "object" && typeof check.tries === "object" ? check.tries : {};
const isAboutSkills = (grader: Grader): boolean => getTries(grader).tool === "Skill";

/** `claude plugin eval` shows these graders without scoring them, since a run without the plugin could never pass. */
const isIndicator = (grader: Grader): boolean =>
  grader.arm === "with-only" || (grader.arm !== "both" && isAboutSkills(grader) && getTries(grader).max !== 0);

export function splitGraders(
  graders: readonly Grader[],
  skills: Skills,
  id: string,
  suite: Suite,
): { trigger: Trigger; checks: PlacedCheck[] } {
  const uses = graders.flatMap((grader) => toSkillAssertion(grader, skills, id, suite) ?? []);
  const names = skills.map(({ name }) => name);
  const { trigger, rest } = deriveTrigger(uses, names);
  const left = graders.filter((grader) => uses.every((use) => use.grader !== grader || rest.includes(use)));
  const hasScored = left.some((grader) => !isIndicator(grader));
  const checks = left.flatMap((grader): PlacedCheck[] => {
    const { name, place } = grader;
    const use = rest.find((one) => one.grader === grader);
    const check = use ? toLoadCheck(use) : grader.check;
    if (hasScored && isIndicator(grader))
      suite.lose(place, `the grader "${name}", which their tool shows but does not score. Try "observe".`, id);
    else if (typeof check === "string") suite.lose(place, check, id, true);
    else return [{ place, check: { name, ...check } }];
    return [];
  });
  return { trigger, checks };
}

/** Returns null for a grader that names none of the skills: it may be about a command, or a call's arguments. */
function toSkillAssertion(grader: Grader, skills: Skills, id: string, suite: Suite): Use | null {
  if (!isAboutSkills(grader)) return null;
  const { input, min = 1, max } = getTries(grader);
  if (min === 0 && max !== 0) return null;
  const rules = { contains: [], excludes: [], matches: toList(input?.matches), schema: null };
  const isNamed = (skill: string): boolean => checkText("", JSON.stringify({ skill }), rules, parseJson).pass === true;
  const named = skills.filter(({ name, plugin }) => isNamed(name) || isNamed(`${plugin}:${name}`));
  if (named.length === 0) return null;
  if (min > 1 || max) suite.lose(grader.place, "how often a skill is called: it is loaded, or it is not.", id);
  return { grader, wanted: min > 0, skills: named.map(({ name }) => name) };
}
