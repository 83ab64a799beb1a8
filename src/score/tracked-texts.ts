import { posix } from "node:path";
import picomatch from "picomatch";
import { homeTree, skillPlace, workspaceKey, workspaceTree } from "../attempt/layout.ts";
import type { FileWatch } from "../checks/context.ts";
import type { Host } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Job, Places } from "../model/job.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { type FileEntry, fileAt, filesOf, textOf, treeOf, under } from "../snapshot/tree.ts";
import { findExposures } from "../trace/exposure.ts";
import { buildTextIndex, catalogsOf, type Document, skillDocument, type TextIndex } from "../trace/text-index.ts";
import type { Trace } from "../trace/trace.ts";
import { globMatcher } from "../util/globs.ts";
import { hashOf } from "../util/json.ts";
import { cached } from "../util/lists.ts";

/** The texts whose reading a job's scoring must notice. */
export interface TrackedTexts {
  textIndex: TextIndex;
  /** The pages that `then_reads` names, relative to the skill under test. */
  required: ReadonlySet<string>;
}

/** No skill can have this name. */
const NO_SKILL = "(none)";

/** Under `home/` or `workspace/`. */
function subjectFolder(job: Job): string {
  const { root, path } = skillPlace(job.subject?.name ?? NO_SKILL, job.skills);
  return `${root}/${path}`;
}

/** Every file of the run, by its path relative to the installed skill under test. */
function filesAround(job: Job, host: Host, inputs: Inputs): Map<string, FileEntry> {
  const folder = subjectFolder(job);
  const installed = job.skills.some((skill) => skill.name === job.subject?.name);
  const run = treeOf([
    // A baseline has no copy of the skill, but its text may still reach the model from somewhere.
    ...(job.subject && !installed ? under(folder, inputs.get(job.subject.input)) : []),
    ...under("home", homeTree(job, host, inputs)),
    ...under("workspace", workspaceTree(job, host, inputs)),
  ]);
  const linked = run.entries.flatMap((entry) => {
    const file = entry.kind === "link" && entry.path.startsWith(`${folder}/`) && fileAt(run, entry.path);
    return file ? [{ ...file, path: entry.path }] : [];
  });
  const ways = new Map<string, string>();
  const fromSkill = (path: string): string => {
    const parent = posix.dirname(path);
    const way = ways.get(parent) ?? posix.relative(`/${folder}`, `/${parent}`);
    ways.set(parent, way);
    return way === "" ? path.slice(parent.length + 1) : way + path.slice(parent.length);
  };
  return new Map([...filesOf(run), ...linked].map((file) => [fromSkill(file.path), file]));
}

function requiredIn(files: ReadonlyMap<string, FileEntry>, globs: readonly string[]): string[] {
  const matchers = globs.map((glob) => picomatch(posix.normalize(glob), { dot: true }));
  const matched = [...files].filter(([path]) => path !== SKILL_FILE && matchers.some((matches) => matches(path)));
  return matched.filter(([, file]) => textOf(file)?.trim()).map(([path]) => path);
}

/** The text files that these globs name in a run of `job`. */
export function pagesMatching(globs: readonly string[], job: Job, host: Host, inputs: Inputs): string[] {
  return globs.length === 0 ? [] : requiredIn(filesAround(job, host, inputs), globs);
}

/** Two jobs with the same key differ, in what they give their agents and must watch for, only by their prompts. */
export function textsKey(job: Job): string {
  const { skills, plugins, scripts, stubs, subject, ambient, expectation, host } = job;
  return hashOf([
    host.host,
    workspaceKey(job),
    skills,
    plugins,
    scripts,
    stubs,
    subject,
    ambient?.skills,
    expectation?.then_reads ?? [],
  ]);
}

/** The job's watch list under any prompt. */
export function watchLists(job: Job, host: Host, inputs: Inputs): (prompt: string) => TrackedTexts {
  const files = filesAround(job, host, inputs);
  const required = new Set(requiredIn(files, job.expectation?.then_reads ?? []));
  const documents: Document[] = [];
  const copies: string[] = [];
  for (const [path, file] of files) {
    const source = posix.basename(path) === SKILL_FILE && !required.has(path) ? textOf(file) : null;
    if (source === null) continue;
    const skill = skillDocument(source, posix.basename(posix.dirname(file.path)));
    const isSubject = path === SKILL_FILE || skill.name === job.subject?.name;
    // A SKILL.md elsewhere in a repository is just a file, unless it is the skill under test.
    const isInstalled = /^home\/|\/\.[^/]+\/skills?\//.test(file.path);
    if (!isSubject && (!isInstalled || !path.startsWith("../"))) continue;
    documents.push(isSubject && job.subject ? { ...skill, name: job.subject.name } : skill);
    const folder = file.path.slice(0, -SKILL_FILE.length);
    copies.push(isSubject && folder !== "workspace/" ? folder : file.path);
  }

  // With no skill under test, a negative case is about them all.
  const folders = (job.subject ? [job.subject] : job.skills).map(({ name }) => {
    const { root, path } = skillPlace(name, job.skills);
    return `${root}/${path}/`;
  });
  const isPage = (path: string, file: FileEntry): boolean =>
    required.has(path) || folders.some((folder) => file.path.startsWith(folder) && file.path !== folder + SKILL_FILE);
  const own = new Set<string>();
  for (const [path, file] of files) {
    const text = isPage(path, file) ? textOf(file) : null;
    if (text !== null) documents.push({ kind: "page", name: path, text });
    if (isPage(path, file)) own.add(file.path);
  }
  function* surroundings(): Generator<string> {
    for (const file of files.values()) {
      if (!own.has(file.path) && !copies.some((copy) => file.path.startsWith(copy))) yield textOf(file) ?? "";
    }
  }
  const withPrompt = catalogsOf(documents, surroundings());
  return (prompt) => ({ textIndex: withPrompt(prompt), required });
}

export type FileWatcher = (trace: Trace, places: Places) => FileWatch;

/** Notices the reading of the files that a `reads` glob names: in the workspace, in the skill under test, or under `~`. */
function fileWatcher(glob: string, job: Job, host: Host, inputs: Inputs): FileWatcher {
  const skill = subjectFolder(job);
  const rooted = glob.replace(/^\{skill\}/, () => `/${skill}`).replace(/^~(?=\/)/, "/home");
  const globs = rooted === glob ? [posix.join("workspace", glob), posix.join(skill, glob)] : [rooted.slice(1)];
  const isNamed = globMatcher(globs);
  const files = [...filesAround(job, host, inputs).values()];
  const nameOf = (path: string): string =>
    path
      .replace(`${skill}/`, "")
      .replace(/^workspace\//, "")
      .replace(/^home\//, "~/");
  const documents = files.flatMap((file) => {
    const text = isNamed(file.path) ? textOf(file) : null;
    return text?.trim() ? [{ kind: "page" as const, name: nameOf(file.path), text, path: file.path }] : [];
  });
  function* surroundings(): Generator<string> {
    yield job.prompt;
    for (const file of files) if (!isNamed(file.path)) yield textOf(file) ?? "";
  }
  const textIndex = buildTextIndex(documents, surroundings());
  return (trace, { workspace, home }) => {
    const exposures = findExposures(trace, textIndex).filter(({ kind }) => kind === "page");
    const isDoubtful = (name: string): boolean =>
      exposures.some((one) => one.name === name && one.state === "doubtful");
    const isUnwatched = (given: string): boolean => {
      const absolute = posix.resolve(
        workspace,
        given.replace(/^~(?=\/)/, () => home),
      );
      const path = absolute.replace(`${workspace}/`, "workspace/").replace(`${home}/`, "home/");
      return (
        (isNamed(path) || globMatcher([glob])(absolute)) &&
        documents.every((one) => one.path !== path || isDoubtful(one.name))
      );
    };
    return { exposures, isUnwatched };
  };
}

// Scoring looks for the text of skills and files in what reached the model. Indexing that text means reading the whole
// workspace, so the indexes are kept here and shared by the runs of a batch.

export class TextIndexes {
  readonly #inputs: Inputs;
  readonly #beforePrompt = new Map<string, (prompt: string) => TrackedTexts>();
  readonly #watchLists = new Map<string, TrackedTexts>();
  readonly #fileWatchers = new Map<string, FileWatcher>();

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  /** The skills and pages whose reading the job's verdict depends on. */
  watchList(job: Job): TrackedTexts {
    const key = textsKey(job);
    const withPrompt = cached(this.#beforePrompt, key, () => watchLists(job, hostNamed(job.host.host), this.#inputs));
    return cached(this.#watchLists, key + job.prompt, () => withPrompt(job.prompt));
  }

  /** The files that the glob of a `reads` check names. */
  fileWatcher(glob: string, job: Job): FileWatcher {
    const key = hashOf([glob, job.prompt, textsKey(job)]);
    return cached(this.#fileWatchers, key, () => fileWatcher(glob, job, hostNamed(job.host.host), this.#inputs));
  }
}
