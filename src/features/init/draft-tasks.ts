// Reads the tasks in a model's draft, and keeps those that are valid, harmless and able to show something.

import { homedir } from "node:os";
import { basename, join, posix } from "node:path";
import { parseCheck } from "../../checks/parse.ts";
import type { CheckInput } from "../../checks/schema.ts";
import { isDocument } from "../../documents/read.ts";
import { allHosts } from "../../hosts/registry.ts";
import { type Check, type Condition, listLeaves } from "../../model/check.ts";
import { isMeasure } from "../../model/measure.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { slugify } from "../../trial/cases.ts";
import { reserveName } from "../../trial/import/suite.ts";
import { readOverlay } from "../../trial/overlays.ts";
import { trialCase } from "../../trial/schema/case.ts";
import { Sources } from "../../trial/sources.ts";
import { validateInput } from "../../trial/validate.ts";
import { namesSkill, repeatsWords } from "../../trial/wording.ts";
import { fields, isFields, text } from "../../util/json.ts";
import { isFile } from "../../util/paths.ts";
import { compilePattern, findMatches } from "../../util/patterns.ts";
import { toList } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import { findUnsafeCheck, listParts } from "./draft-checks.ts";
import { scoreIdleRun } from "./idle-run.ts";
import type { DraftedTask } from "./starter.ts";
import type { InitSubject } from "./subject.ts";

/** The most that one task may have. `characters` counts all of it, as JSON. */
export const TASK_LIMITS = { files: 8, checks: 8, characters: 20_000, levels: 8 };
/** A prompt with this many words in a row from the skill has been copied from it. */
const COPIED_WORDS = 8;

/** The message says why a task is dropped, and reads on from "since". */
class DroppedTaskError extends Error {}

function refuse(reason: string): never {
  throw new DroppedTaskError(reason);
}

const report = (_: unknown, message: string): never => refuse(`it is not a valid case (${clip(message, 160)})`);

/** Returns the task, or why it is dropped. `folder` is that of the trial file. */
export function readTask(item: unknown, subject: InitSubject, folder: string): DraftedTask | string {
  try {
    const task = validateTask(item);
    const sources = new Sources(folder, homedir(), report);
    sources.readText(task.prompt, []);
    const start = readOverlay(task.files ?? {}, [], sources);
    const checks = task.checks.flatMap(parseDraftedCheck);
    const unsafe = findUnsafeCheck(checks);
    if (unsafe) return unsafe;
    const idle = scoreIdleRun(checks, start);
    if (idle !== false) return idle ? "its checks hold when the agent does nothing" : "its checks cannot be decided";
    return findGiveaway(task, checks, subject) ?? task;
  } catch (error) {
    if (error instanceof DroppedTaskError) return error.message;
    throw error;
  }
}

function validateTask(item: unknown): DraftedTask {
  if (isDeeperThan(item, TASK_LIMITS.levels) || JSON.stringify(item).length > TASK_LIMITS.characters)
    refuse("it is too large");
  if (/\$\{[A-Z_][A-Z\d_]*[}:]/.test(JSON.stringify(item))) refuse("it names a variable of the environment");
  const { id, name, tags, should_trigger, ...given } = fields(item);
  const written = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  const other = Object.keys(written).find((key) => !["prompt", "files", "checks"].includes(key));
  if (other !== undefined) refuse(`a model may not draft "${clip(other, 40)}"`);
  const { prompt, files = {}, checks } = validateInput(trialCase, written, report) ?? {};
  if (typeof prompt !== "string" || toList(checks).length === 0) refuse("it lacks a prompt or checks");
  const entries = Object.entries(fields(files));
  if (!isFields(files) || entries.some(([, content]) => typeof content !== "string")) refuseToCopy();
  if (entries.length > TASK_LIMITS.files || toList(checks).length > TASK_LIMITS.checks) refuse("it is too large");
  validatePaths(entries.map(([path]) => path));
  const own = Object.fromEntries(entries.map(([path, content]) => [path, text(content)]));
  return { prompt: prompt.trim(), ...(entries.length > 0 && { files: own }), checks: nameChecks(toList(checks)) };
}

function refuseToCopy(): never {
  refuse("it would read a file of yours");
}

const isDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((one) => isDeeperThan(one, levels - 1)));

/** A host's settings can start programs, and its instructions or a skill would reach the baseline too. */
function validatePaths(given: readonly string[]): void {
  const read = [SKILL_FILE, ...allHosts().flatMap(({ instructions }) => instructions)];
  const isInstruction = (path: string): boolean =>
    read.some((one) => basename(one).toLowerCase() === basename(path).replace(".local.", "."));
  // A Mac's file system does not tell capitals apart.
  const paths = given.map((path) => posix.normalize(path).normalize().toLowerCase());
  for (const [index, path] of paths.entries()) {
    const file = `its file "${clip(given[index] ?? "", 60)}"`;
    if (/^(\/|~|\.\.(\/|$))|\\/.test(path)) refuse(`${file} is not inside the workspace`);
    if (/(^|\/)(\.|opencode\.jsonc?$)/.test(path) || isInstruction(path))
      refuse(`${file} is hidden, or could be read by a host as settings or instructions`);
    const clashes = paths.some((other, at) => at !== index && (other === path || other.startsWith(`${path}/`)));
    if (clashes || Buffer.byteLength(path) > 200 || /\p{C}|\/$/u.test(path) || isDocument({ path }))
      refuse(`${file} cannot be made as a text file`);
  }
}

/**
 * The ladder's rung "followed" is made of the `process` checks, and reports join the checks of one name. So each check
 * of a rule is marked, and never shares a name with a check that the work was done.
 */
function nameChecks(checks: readonly CheckInput[]): CheckInput[] {
  const names = new Set<string>();
  const hasRule = checks.some(({ dimension }) => dimension !== "outcome");
  return checks.map(({ name = "rule", dimension, ...check }) => {
    if (hasRule && dimension === "outcome") return { name: reserveName("done", names), dimension, ...check };
    const own = slugify(name);
    const free = isMeasure(own) || /^done(-\d+)?$/.test(own) ? `rule-${own}` : own;
    return { name: reserveName(free, names), dimension: "process", ...check };
  });
}

function parseDraftedCheck(input: CheckInput): Check | [] {
  const check = parseCheck(input, input.name ?? "", [], {
    report,
    readText: (given) => (typeof given === "object" ? refuseToCopy() : (given ?? null)),
    readSchema: (given) => (given === undefined ? null : refuse('a model may not draft "schema"')),
    snapshotHidden: refuseToCopy,
  });
  return check ?? [];
}

/** Says why the task's result is known beforehand: the baseline is told the skill's rule, or could never pass. */
function findGiveaway({ prompt }: DraftedTask, checks: readonly Check[], subject: InitSubject): string | null {
  const { name, source, folder } = subject;
  const parts = listLeaves(checks).flatMap((leaf) => listParts(leaf) ?? []);
  const isOwnFile = (word: string): boolean => word.includes("{skill}") || isFile(join(folder, join("/", word)));
  const needsSkill = parts.some(
    ({ rules, commands }) =>
      commands.some((command) => command.split(/\s+/).some(isOwnFile)) ||
      rules.some(({ contains }) => contains.some((one) => namesSkill(one, name))),
  );
  if (needsSkill) return "a check asks for the skill's name or script, which no run without the skill could pass";
  if (repeatsWords(prompt, source, COPIED_WORDS)) return "its prompt quotes the skill";
  const rules = checks.filter(({ dimension }) => dimension === "process");
  const told = rules.filter((rule) => isSpelledOut(rule, prompt));
  const isTold = told.length === rules.length || told.some((rule) => isSpelledOut(rule, source));
  return isTold ? "its prompt gives away what a check looks for" : null;
}

/** Whether a text holds all that a check wants to find. A check of order, or of an absence, has no such words. */
function isSpelledOut(check: Condition, where: string): boolean {
  if ("of" in check) {
    const found = check.of.map((part) => isSpelledOut(part, where));
    return check.kind !== "not" && (check.kind === "any" ? found.some(Boolean) : found.every(Boolean));
  }
  const { rules = [], commands = [], paths = [] } = listParts(check) ?? {};
  const has = (part: string): boolean => where.toLowerCase().includes(part.toLowerCase());
  if (check.kind === "runs") return !check.never && !check.before && commands.every(has);
  const found = rules.flatMap(({ contains, matches, times }) => [
    ...contains.map(has),
    ...matches.map((one) => times === undefined && !!findMatches(compilePattern(one), where, false)?.length),
  ]);
  if (rules.some(({ excludes }) => excludes.length > 0)) return false;
  const isMade = check.kind === "created" || (check.kind === "file" && check.exists);
  if (found.length === 0 && isMade) found.push(...paths.map(has));
  return found.length > 0 && found.every(Boolean);
}
