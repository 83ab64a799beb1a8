// Warns of cases that would give a number, but would not measure what their author wants.
import { posix } from "node:path";
import { quoteNames } from "../../analysis/format.ts";
import type { Script } from "../../model/script.ts";
import type { Case, Skill } from "../../model/trial.ts";
import { parseCommands } from "../../shell/index.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { findTreeFile, readTreeText } from "../../snapshot/tree.ts";
import { hasSkill } from "../../trial/hypotheses.ts";
import { findInvocation, parseInvocation } from "../../trial/job.ts";
import type { Plan } from "../../trial/plan.ts";
import { echoesDescription, findNearCopies, namesSkill, normalizePrompt, PLACEHOLDER } from "../../trial/wording.ts";
import { text } from "../../util/json.ts";
import { cached, distinct, groupBy } from "../../util/lists.ts";
import { suggestName } from "../../util/suggest.ts";
import { clip, joinSome, plural } from "../../util/text.ts";

const warn = (what: string, items: readonly string[], advice: string): string[] =>
  items.length > 0 ? [`${what} (${joinSome(items.map((item) => clip(item, 90)))}). ${advice}`] : [];
const listIds = (cases: readonly Case[]): string[] => cases.map(({ id }) => id);

/** Returns one line for each kind of weakness among the cases that the plan runs. */
export function warnOfWeakCases(plan: Plan): string[] {
  const planned = new Set(plan.cells.map((cell) => cell.case));
  const cases = plan.trial.cases.filter(({ id }) => planned.has(id));
  const unwritten = cases.filter(({ prompt }) => prompt.includes(PLACEHOLDER));
  const written = cases.filter(({ prompt }) => !prompt.includes(PLACEHOLDER));
  return [
    ...warn(
      `"${PLACEHOLDER}" is still in ${plural(unwritten.length, "prompt")}`,
      listIds(unwritten),
      "Write real ones.",
    ),
    ...warnOfNoNegatives(cases, plan),
    ...warnOfGiveaways(written, plan),
    ...warnOfDuplicates(written),
    ...warnOfUnknownCalls(written, plan),
    ...warnOfSkillPaths(cases, plan),
    ...(plan.rehearsal ? warnOfUnscriptedTasks(cases, plan) : []),
  ];
}

/** Warns of skills with no negative case. One that a flag or a stage of `tune` leaves out of the plan still counts. */
function warnOfNoNegatives(cases: readonly Case[], { trial, written }: Plan): string[] {
  const negatives = written.trial.cases.filter(({ expectation }) => expectation?.should_trigger === false);
  const withNegatives = new Set(negatives.map(({ skill }) => skill?.name));
  // An arm's prefix may call the skill by name, and then the model has no choice to get wrong.
  const isAlwaysCalled = (one: Case): boolean => {
    const arms = trial.arms.filter((arm) => hasSkill(arm, [one]));
    return arms.length > 0 && arms.every((arm) => findInvocation(one, arm, trial));
  };
  const positives = cases.filter(
    (one) => one.expectation?.should_trigger && !parseInvocation(one.prompt, trial) && !isAlwaysCalled(one),
  );
  const skills = distinct(positives.map(({ skill }) => skill?.name)).filter((name) => !withNegatives.has(name));
  if (skills.length === 0 || withNegatives.has(undefined)) return [];
  const names = quoteNames(skills.map((name) => clip(name, 90)));
  const who = skills.length > 1 ? `${skills.length} skills (${names}) have` : `The skill ${names} has`;
  const advice =
    "A skill that loads on every prompt would score 100%. Add prompts on the same subject that do not need it.";
  return [`${who} no case with "should_trigger: false". ${advice}`];
}

/** The stand-in's default script loads the skill and answers. It does no task, so it passes few checks. */
function warnOfUnscriptedTasks(cases: readonly Case[], { trial }: Plan): string[] {
  const unscripted = cases.filter(({ checks, scripts }) => checks.length > 0 && Object.keys(scripts).length === 0);
  const scripts = trial.arms.slice(0, 3).map((arm) => {
    const load = hasSkill(arm, unscripted) ? "{ load: true }, " : "";
    return `${arm.name}: [${load}{ say: an answer }]`;
  });
  const next = trial.imported
    ? "Only a real run tries them."
    : `To rehearse a pass, add steps that meet the checks to the case, such as \`script: { ${scripts.join(", ")} }\`. A real run needs no script.`;
  return warn(
    `${plural(unscripted.length, "case")} ${unscripted.length === 1 ? "has" : "have"} checks and no "script"`,
    listIds(unscripted),
    `Without one the stand-in does not attempt the task, so a check that does not hold says nothing about the skill. ${next}`,
  );
}

/** Warns of script steps that name a file of the skill as if it were in the workspace, where it is not. */
function warnOfSkillPaths(cases: readonly Case[], { trial, sources }: Plan): string[] {
  const holds = (input: string, path: string): boolean => {
    const tree = sources.trees.get(input);
    return tree !== undefined && findTreeFile(tree, path) !== undefined;
  };
  const pathsByScript = new Map<string, string[]>();
  const strays = cases.flatMap(({ id, skill, workspace, scripts }) =>
    trial.arms.flatMap(({ name, files }) => {
      const script = scripts[name];
      if (!skill || !Array.isArray(script)) return [];
      return cached(pathsByScript, JSON.stringify(script), () => listWorkspacePaths(script))
        .filter((path) => holds(skill.input, path) && ![...workspace, ...files].some((input) => holds(input, path)))
        .map((path) => ({ id, path }));
    }),
  );
  return warn(
    "A script step names a file that is in the skill, and not in the workspace",
    [...groupBy(strays, ({ path }) => path).values()].map(([{ id, path }]) => `${path} in ${id}`),
    `A rehearsal's steps begin in the workspace, so write {skill}/${clip(strays[0]?.path ?? "", 90)}.`,
  );
}

/**
 * Lists the words of a script's `read` and `shell` steps that may be paths in the workspace, without the files that it
 * writes. The list ends at a command that changes folder or uses `{skill}`, which may bring the skill's files in reach.
 */
function listWorkspacePaths(script: Script): string[] {
  const [named, written]: [string[], string[]] = [[], []];
  for (const step of script.flat()) {
    if ("write" in step) written.push(step.write.path);
    if ("read" in step) named.push(step.read);
    if (!("shell" in step)) continue;
    if (/\b(cd|pushd)\s|\{skill\}/.test(step.shell)) break;
    written.push(...[...step.shell.matchAll(/(?:>|\b(?:tee|touch)\s)\s*([^\s;&|]+)/g)].map(([, path = ""]) => path));
    named.push(...parseCommands(step.shell).commands.flatMap(({ words }) => words));
  }
  const made = new Set(written.map(posix.normalize));
  return distinct(named.map(posix.normalize)).filter((path) => !made.has(path) && !posix.isAbsolute(path));
}

/** Warns of prompts that give the skill away, by naming it or by echoing its description. */
function warnOfGiveaways(cases: readonly Case[], { trial, sources }: Plan): string[] {
  const descriptions = new Map<string, string>();
  const readDescription = ({ input }: Skill): string =>
    cached(descriptions, input, () =>
      text(parseSkillFile(readTreeText(sources.get(input), SKILL_FILE) ?? "").frontmatter.description),
    );
  const open = cases.filter((one) => one.expectation?.should_trigger !== false && !parseInvocation(one.prompt, trial));
  const naming = new Set(open.filter(({ prompt, skill }) => skill && namesSkill(prompt, skill.name)));
  const echoing = open.filter(
    (one) =>
      one.expectation && one.skill && !naming.has(one) && echoesDescription(one.prompt, readDescription(one.skill)),
  );
  return [
    ...warn(
      `The skill is named in ${plural(naming.size, "prompt")}`,
      listIds([...naming]),
      "That tells the agent what to load. Ask for the task alone, or begin with /NAME to call the skill on purpose.",
    ),
    ...warn(
      `The skill's description is echoed in ${plural(echoing.length, "prompt")}`,
      listIds(echoing),
      "That makes the skill load more often than it would for a user. Use the words of someone who has not read it.",
    ),
  ];
}

/** Warns of prompts that are the same, or nearly. The same prompt in another workspace is another task. */
function warnOfDuplicates(cases: readonly Case[]): string[] {
  const getContext = ({ workspace, skill, vars, stubs, mocks, replies, user }: Case): unknown => [
    workspace,
    skill?.name,
    vars,
    stubs,
    mocks,
    replies,
    user,
  ];
  const expected = ({ expectation }: Case): boolean | undefined => expectation?.should_trigger;
  const same = [...groupBy(cases, (one) => [normalizePrompt(one.prompt), getContext(one)]).values()];
  const isContradictory = (own: Case[]): boolean => distinct(own.map(expected)).length > 1;
  // A case about the trigger and one with checks count in different rates, so they are not duplicates.
  const duplicates = same
    .filter((own) => !isContradictory(own))
    .flatMap((own) => [...groupBy(own, (one) => [expected(one), one.checks.length > 0]).values()])
    .filter((own) => own.length > 1);
  // Similar prompts with different expectations or checks are a good pair, so they are not compared.
  const firsts = same.map(([first]) => first);
  const near = [...groupBy(firsts, (one) => [getContext(one), expected(one), one.checks]).values()].flatMap(
    findNearCopies,
  );
  const joinIds = (groups: Case[][], sign: string): string[] => groups.map((own) => listIds(own).join(sign));
  return [
    ...warn(
      "One prompt is expected both to load the skill and not to",
      joinIds(same.filter(isContradictory), " and "),
      "One of those cases must fail, so remove one.",
    ),
    ...warn(
      "Prompts are duplicates, or nearly",
      [...joinIds(duplicates, " = "), ...joinIds(near, " ≈ ")],
      'They would be counted as separate evidence, which they are not. Vary them, or keep one and raise "repeats".',
    ),
  ];
}

/** Warns of a leading /name that is no skill of the trial, unless a plugin or a workspace brings one of that name. */
function warnOfUnknownCalls(cases: readonly Case[], { trial, sources }: Plan): string[] {
  const texts = [
    ...cases.map(({ id, prompt }) => ({ where: id, prompt })),
    ...trial.arms.map(({ name, prompt_prefix }) => ({ where: `the arm "${name}"`, prompt: prompt_prefix ?? "" })),
  ];
  const calls = texts.flatMap(({ where, prompt }) => {
    const [, name] = /^\s*\/(?:[\w-]+:)?([\p{L}\p{N}][\p{L}\p{N}_-]*)[,.:]?(?:\s|$)/u.exec(prompt) ?? [];
    return name && !parseInvocation(prompt, trial) ? [{ where, name }] : [];
  });
  if (calls.length === 0) return [];
  const paths = [...sources.trees.values()].flatMap(({ entries }) => entries.map(({ path }) => path));
  const brought = new Set(paths.map((path) => /(?:^|\/)(?:commands?|skills)\/([^/.]+)/.exec(path)?.[1]));
  const strays = calls.filter(({ name }) => !brought.has(name));
  const skills = distinct(trial.arms.flatMap((arm) => arm.skills.map(({ name }) => name)));
  return warn(
    "A prompt begins with a /name that is not a skill of this trial",
    strays.map(({ where, name }) => `/${name} in ${where}`),
    `A host may take it for a command of its own. ${suggestName(strays[0]?.name ?? "", skills, "skills")}`,
  );
}
