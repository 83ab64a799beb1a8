// Cases that would give a number, but not the one that their author wants.

import type { Case, Skill } from "../../model/trial.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { textAt } from "../../snapshot/tree.ts";
import { invocationIn } from "../../trial/job.ts";
import type { Plan } from "../../trial/plan.ts";
import { echoes, gistOf, namesSkill, nearPairs, PLACEHOLDER } from "../../trial/wording.ts";
import { text } from "../../util/json.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { suggestion } from "../../util/suggest.ts";
import { clip, plural, some } from "../../util/text.ts";

const line = (what: string, items: readonly string[], advice: string): string[] =>
  items.length > 0 ? [`${what} (${some(items.map((item) => clip(item, 90)))}). ${advice}`] : [];
const idsOf = (cases: readonly Case[]): string[] => cases.map(({ id }) => id);

/** One line for each kind of weakness among the cases that the plan runs. */
export function weaknessesOf(plan: Plan): string[] {
  const planned = new Set(plan.cells.map((cell) => cell.case));
  const cases = plan.trial.cases.filter(({ id }) => planned.has(id));
  const unwritten = cases.filter(({ prompt }) => prompt.includes(PLACEHOLDER));
  const written = cases.filter(({ prompt }) => !prompt.includes(PLACEHOLDER));
  return [
    ...line(`"${PLACEHOLDER}" is still in ${plural(unwritten.length, "prompt")}`, idsOf(unwritten), "Write real ones."),
    ...unopposed(cases, plan),
    ...giveaways(written, plan),
    ...repeats(written),
    ...strayCalls(written, plan),
  ];
}

/** A negative that a flag or a stage of `tune` leaves out still counts: the design has it. */
function unopposed(cases: readonly Case[], { trial, written }: Plan): string[] {
  const negatives = written.trial.cases.filter(({ expectation }) => expectation?.should_trigger === false);
  const opposed = new Set(negatives.map(({ skill }) => skill?.name));
  const positives = cases.filter((one) => one.expectation?.should_trigger && !invocationIn(one.prompt, trial));
  const skills = distinct(positives.map(({ skill }) => skill?.name)).filter((name) => !opposed.has(name));
  const advice = 'A skill that loads on every prompt would score 100%. Add near misses, with "should_trigger: false".';
  return opposed.has(undefined) ? [] : line("No case is negative", skills, advice);
}

function giveaways(cases: readonly Case[], { trial, sources }: Plan): string[] {
  const descriptions = new Map<string, string>();
  const descriptionOf = ({ input }: Skill): string => {
    const read = (): string =>
      text(parseSkillFile(textAt(sources.get(input), SKILL_FILE) ?? "").frontmatter.description);
    descriptions.set(input, descriptions.get(input) ?? read());
    return descriptions.get(input) ?? "";
  };
  const open = cases.filter((one) => one.expectation?.should_trigger !== false && !invocationIn(one.prompt, trial));
  const naming = new Set(open.filter(({ prompt, skill }) => skill && namesSkill(prompt, skill.name)));
  const echoing = open.filter(
    (one) => one.expectation && one.skill && !naming.has(one) && echoes(one.prompt, descriptionOf(one.skill)),
  );
  return [
    ...line(
      `The skill is named in ${plural(naming.size, "prompt")}`,
      idsOf([...naming]),
      "That tells the agent what to load. Ask for the task alone, or begin with /NAME to call the skill on purpose.",
    ),
    ...line(
      `The skill's description is echoed in ${plural(echoing.length, "prompt")}`,
      idsOf(echoing),
      "That flatters the rate. Use the words of someone who has not read it.",
    ),
  ];
}

/** One prompt in two workspaces is two tasks. */
function repeats(cases: readonly Case[]): string[] {
  const settingOf = ({ workspace, skill, vars, stubs }: Case): unknown => [workspace, skill?.name, vars, stubs];
  const expected = ({ expectation }: Case): boolean | undefined => expectation?.should_trigger;
  const same = [...groupBy(cases, (one) => [gistOf(one.prompt), settingOf(one)]).values()];
  const isTorn = (own: Case[]): boolean => distinct(own.map(expected)).length > 1;
  // A case about the load and one about the work are in different rates.
  const twins = same
    .filter((own) => !isTorn(own))
    .flatMap((own) => [...groupBy(own, (one) => [expected(one), one.checks.length > 0]).values()])
    .filter((own) => own.length > 1);
  // A small change that turns the expectation, or the answer, is what a good pair is made of.
  const firsts = same.map(([first]) => first);
  const near = [...groupBy(firsts, (one) => [settingOf(one), expected(one), one.checks]).values()].flatMap(nearPairs);
  const told = (groups: Case[][], sign: string): string[] => groups.map((own) => idsOf(own).join(sign));
  return [
    ...line(
      "One prompt is expected both ways",
      told(same.filter(isTorn), " and "),
      "One case must fail. Keep the other.",
    ),
    ...line(
      "Prompts are duplicates, or nearly",
      [...told(twins, " = "), ...told(near, " ≈ ")],
      'They count as separate evidence, and are not. Vary them, or keep one and raise "repeats".',
    ),
  ];
}

/** A plugin or a workspace may bring a command, or a skill, of that name. */
function strayCalls(cases: readonly Case[], { trial, sources }: Plan): string[] {
  const texts = [
    ...cases.map(({ id, prompt }) => ({ where: id, prompt })),
    ...trial.arms.map(({ name, prompt_prefix }) => ({ where: `arm ${name}`, prompt: prompt_prefix ?? "" })),
  ];
  const calls = texts.flatMap(({ where, prompt }) => {
    const [, name] = /^\s*\/(?:[\w-]+:)?([\p{L}\p{N}][\p{L}\p{N}_-]*)[,.:]?(?:\s|$)/u.exec(prompt) ?? [];
    return name && !invocationIn(prompt, trial) ? [{ where, name }] : [];
  });
  if (calls.length === 0) return [];
  const paths = [...sources.trees.values()].flatMap(({ entries }) => entries.map(({ path }) => path));
  const brought = new Set(paths.map((path) => /(?:^|\/)(?:commands?|skills)\/([^/.]+)/.exec(path)?.[1]));
  const strays = calls.filter(({ name }) => !brought.has(name));
  const skills = distinct(trial.arms.flatMap((arm) => arm.skills.map(({ name }) => name)));
  return line(
    "A /name is no skill of this trial",
    strays.map(({ where, name }) => `/${name} in ${where}`),
    `A host may take it for a command of its own. ${suggestion(strays[0]?.name ?? "", skills, "skills")}`,
  );
}
