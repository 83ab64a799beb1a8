// `skilltrial init`: writes a first trial file from a skill, from a model's draft, or from another tool's evals.

import { dirname } from "node:path";
import { createUser } from "../../attempt/user.ts";
import type { Spend } from "../../model/record.ts";
import type { Uncarried } from "../../model/trial.ts";
import { isAmbient } from "../../skill/ambient.ts";
import { toHostEntry } from "../../trial/hosts.ts";
import { importTrial } from "../../trial/import/index.ts";
import { DEFAULT_TRIAL_FILE } from "../../trial/import/locate.ts";
import { formatTrialCommand } from "../../trial/open.ts";
import { type Plan, planTrial } from "../../trial/plan.ts";
import { PLACEHOLDER } from "../../trial/wording.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import { joinSome, shellQuote } from "../../util/text.ts";
import { buildCollectionStarter, type FoundCollection, findInitCollection } from "./collection.ts";
import { convertEvals, importOrThrow } from "./convert.ts";
import type { DraftOptions } from "./draft.ts";
import type { Dropped } from "./draft-prompt.ts";
import { chooseHosts, chooseImportedHosts, chooseJudge, type HostOptions, listHostNotes } from "./hosts.ts";
import { buildStarter, type Prompts } from "./starter.ts";
import { noteExistingEvals, readSubject } from "./subject.ts";
import { COPIED_SCHEMA, findInstalledSchema, resolveTarget, writeTrial } from "./target.ts";
import { countTasksNeeded } from "./task-example.ts";
import { formatTrialFile, type TrialOutline } from "./text.ts";

export interface InitOptions extends HostOptions, DraftOptions, Partial<Prompts> {
  /** A skill's folder, its SKILL.md, or a folder with skills under it. Default: the working folder. */
  skill?: string;
  /** Default: `trial.yaml`. Null writes nothing, and the text's paths are then relative to the working folder. */
  out?: string | null;
  /** The path of another tool's evals to convert. */
  from?: string;
  /** With `from`: `HOST` or `HOST:MODEL`. Default: the one that `run` would choose. */
  judge?: string;
  /** Ask the first host's model for cases. This calls a paid model. */
  draft?: boolean;
}

export interface Initialized {
  /** Null if none was written. */
  file: string | null;
  text: string;
  cases: number;
  /** How many of them have a prompt that the author must replace. */
  placeholders: number;
  /** The fewest tasks with checks that can show that the skill helps. Set if the file's comments show how to add them. */
  tasks_needed?: number;
  /** The format of the evals in `from`. */
  format: string | null;
  uncarried: Uncarried[];
  /** `cases` includes the `tasks`, which have checks. */
  draft: { by: string; cases: number; tasks: number; dropped: Dropped[]; spent: Spend } | null;
  notes: string[];
  /** The commands to run next. */
  next: string[];
}

interface Generated extends Pick<Initialized, "format" | "uncarried" | "draft" | "notes" | "tasks_needed"> {
  outline: TrialOutline;
  original?: Plan;
}

export async function initTrial(options: InitOptions = {}): Promise<Initialized> {
  const { out = DEFAULT_TRIAL_FILE, from } = options;
  if (from === undefined && options.judge !== undefined)
    throw new InputError({ place: "--judge", message: "goes with --from: a first trial asks no judge. Leave it out." });
  const file = out === null ? null : resolveTarget(out);
  const folder = file ? dirname(file) : process.cwd();
  const collection = from === undefined ? findInitCollection(options.skill) : null;
  const { outline, original, ...made } = collection
    ? await fromCollection(collection, folder, options)
    : from === undefined
      ? await fromSkill(folder, options)
      : await fromEvals(from, folder, options);
  const schema = findInstalledSchema(folder) ?? (file && COPIED_SCHEMA);
  const text = formatTrialFile(outline, schema);
  if (file) writeTrial(file, text, schema);
  if (file) made.notes.push(...verifyWritten(file, original, options));
  if (!schema) made.notes.push("There is no schema line for editors: it needs a file, which --out FILE would write.");
  const cases = outline.cases.flatMap(({ value }) => value ?? []);
  const [plan, run] = [formatTrialCommand("plan", file), formatTrialCommand("run", file)];
  return {
    file,
    text,
    cases: cases.length,
    placeholders: cases.filter(({ prompt }) => String(prompt).includes(PLACEHOLDER)).length,
    ...made,
    next: [plan, `${run} --rehearse`, run],
  };
}

async function fromSkill(folder: string, options: InitOptions): Promise<Generated> {
  const { should = [], shouldNot = [], home, env = process.env } = options;
  const [subject, user, given] = [readSubject(options.skill), createUser(env), { should, shouldNot }];
  const hosts = chooseHosts(options, user, subject.isCalledOnly);
  const notes = [...noteExistingEvals(subject), ...listHostNotes(hosts, user)];
  if (!subject.description)
    notes.push(`${subject.name} has no description, and most hosts will not list it. See \`skilltrial check\`.`);
  const neverLoads = isAmbient(subject.source) || (options.draft && subject.isCalledOnly);
  if (neverLoads && (options.draft || should.length + shouldNot.length > 0)) {
    const message =
      "is never loaded by a model's choice, so prompts cannot test that. Run `skilltrial init` on it alone.";
    throw new InputError({ place: subject.name, message });
  }
  const [first] = hosts;
  const drafted =
    options.draft && first
      ? await (await import("./draft.ts")).draftCases(subject, toHostEntry(first), given, folder, options)
      : null;
  return {
    outline: buildStarter(subject, { hosts, home }, folder, given, drafted),
    ...(!drafted?.tasks.length && { tasks_needed: countTasksNeeded(hosts.length) }),
    format: null,
    uncarried: [],
    draft: drafted && {
      by: drafted.by,
      cases: drafted.should.length + drafted.shouldNot.length + drafted.tasks.length,
      tasks: drafted.tasks.length,
      dropped: drafted.dropped,
      spent: drafted.spent,
    },
    notes: [...notes, ...(drafted?.notes ?? [])],
  };
}

async function fromCollection(collection: FoundCollection, folder: string, options: InitOptions): Promise<Generated> {
  const { root, skills } = collection;
  if (options.draft || options.should?.length || options.shouldNot?.length) {
    const commands = skills.slice(0, 10).map((skill) => `\n  skilltrial init ${shellQuote(shortPath(skill.folder))}`);
    const message = `found ${skills.length} skills, and prompts are given or drafted for one. Name one:${commands.join("")}`;
    throw new InputError({ place: options.skill ?? "init", message });
  }
  const notes: string[] = [];
  let evals: Generated | null = null;
  try {
    if (importTrial(root)) evals = await fromEvals(root, folder, { ...options, skill: undefined });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    notes.push(`The skills' evals are left out until this is mended:\n${error.message}`);
  }
  if (evals) return { ...evals, outline: buildCollectionStarter(collection, {}, folder, evals.outline) };
  const user = createUser(options.env ?? process.env);
  const hosts = chooseHosts(options, user, false);
  const outline = buildCollectionStarter(collection, { hosts, home: options.home }, folder, null);
  notes.push(...collection.notes, ...listHostNotes(hosts, user));
  return { outline, format: null, uncarried: [], draft: null, notes };
}

async function fromEvals(source: string, folder: string, options: InitOptions): Promise<Generated> {
  const { skill, model, baseUrl, apiKeyEnv, home, env = process.env } = options;
  const imported = importOrThrow(source, { skill });
  const isChosen = (options.hosts ?? model ?? baseUrl ?? apiKeyEnv) !== undefined;
  const hosts = isChosen ? chooseImportedHosts(toList(imported.file.hosts), options, createUser(env)) : undefined;
  const names = hosts?.map((one) => toHostEntry(one).name);
  // Plan their file first, so that a mistake is reported at its place there, before anything is written.
  const original = planTrial(source, { skill, home, env, judge: options.judge, hosts: names });
  const isJudged = imported.file.judge && options.judge === undefined;
  const judge = isJudged ? undefined : await chooseJudge(original, hosts ?? [], options);
  const chosen = { ...(hosts && { hosts }), ...(home && { home }), ...(judge && { judge }) };
  return {
    outline: convertEvals(source, original.imported ?? imported, original, folder, chosen),
    format: imported.format,
    uncarried: (original.imported ?? imported).uncarried,
    draft: null,
    notes:
      judge && !judge.model
        ? [`Before a real run, give "judge" a "model": ${judge.host} could not be asked for its own.`]
        : [],
    original: (model ?? baseUrl) === undefined ? original : undefined,
  };
}

/** Plans the new file, and returns notes if it is invalid or lacks runs that the original makes. */
function verifyWritten(file: string, original: Plan | undefined, { env }: InitOptions): string[] {
  try {
    const keys = new Set(planTrial(file, { env }).cells.map(({ key }) => key));
    const lacking = original?.cells.filter(({ key }) => !keys.has(key)) ?? [];
    const cells = joinSome(distinct(lacking.map((cell) => `${cell.case} on ${cell.host}`)));
    return cells ? [`These runs of the original are left out of the new file, or differ in it: ${cells}.`] : [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [`It cannot run until this is mended:\n${error.message}`];
  }
}
