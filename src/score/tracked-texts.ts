// Decides which skills and files scoring must watch for in what the model was shown, and indexes their text.
import { posix } from "node:path";
import picomatch from "picomatch";
import {
  buildHomeTree,
  buildWorkspaceKey,
  buildWorkspaceTree,
  findSkillPlace,
  SCRIPTS_FOLDER,
} from "../attempt/layout.ts";
import type { FileWatch } from "../checks/context.ts";
import type { Host } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import type { Job, Places } from "../model/job.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { buildTree, decodeEntry, type FileEntry, findTreeFile, listTreeFiles, moveUnder } from "../snapshot/tree.ts";
import { findExposures } from "../trace/exposure.ts";
import {
  buildTextIndex,
  prepareTextIndex,
  type TextIndex,
  type TrackedDocument,
  toSkillDocument,
} from "../trace/text-index.ts";
import type { Trace } from "../trace/trace.ts";
import { compileGlobs } from "../util/globs.ts";
import { hashJson } from "../util/json.ts";
import { cached } from "../util/lists.ts";

/** The skills and pages whose reading a job's verdict depends on. */
export interface TrackedTexts {
  textIndex: TextIndex;
  /** The pages that `then_reads` names, relative to the skill under test. */
  required: ReadonlySet<string>;
}

type FileWatcher = (trace: Trace, places: Places) => FileWatch;

/** Joins all that the case gives the user to say. If that quotes a skill, the quote must not be taken for a load. */
export function joinUserTexts({ prompt, conversation }: Job): string {
  const { replies = [], user } = conversation ?? {};
  return [prompt, ...replies, ...[user?.wants, user?.knows].filter(Boolean)].join("\n\n");
}

/** Caches the indexes for all the runs of a batch, because building one means reading the whole workspace. */
export class TextIndexes {
  readonly #inputs: Inputs;
  readonly #beforePrompt = new Map<string, (prompt: string) => TrackedTexts>();
  readonly #trackedTexts = new Map<string, TrackedTexts>();
  readonly #fileWatchers = new Map<string, FileWatcher>();

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  getTrackedTexts(job: Job): TrackedTexts {
    const key = hashTrackedTexts(job);
    const withPrompt = cached(this.#beforePrompt, key, () =>
      prepareTrackedTexts(job, getHost(job.host.host), this.#inputs),
    );
    return cached(this.#trackedTexts, key + joinUserTexts(job), () => withPrompt(joinUserTexts(job)));
  }

  getFileWatcher(glob: string, job: Job): FileWatcher {
    const key = hashJson([glob, joinUserTexts(job), hashTrackedTexts(job)]);
    return cached(this.#fileWatchers, key, () => buildFileWatcher(glob, job, getHost(job.host.host), this.#inputs));
  }
}

/** Finds a skill's folder, under `home/` or `workspace/`. With no skill under test, the default is an unused name. */
function findSkillFolder(job: Job, name = job.subject?.name ?? "(none)"): string {
  const { root, path } = findSkillPlace(name, job.skills);
  return `${root}/${path}`;
}

/** Lists every file of the run, by its path relative to the installed skill under test. */
function listRunFiles(job: Job, host: Host, inputs: Inputs): Map<string, FileEntry> {
  const folder = findSkillFolder(job);
  const installed = job.skills.some((skill) => skill.name === job.subject?.name);
  const run = buildTree([
    // A baseline has no copy of the skill, but its text may still reach the model from somewhere.
    ...(job.subject && !installed ? moveUnder(folder, inputs.get(job.subject.input)) : []),
    ...moveUnder("home", buildHomeTree(job, host, inputs)),
    ...moveUnder("workspace", buildWorkspaceTree(job, host, inputs)),
  ]);
  const linked = run.entries.flatMap((entry) => {
    const file = entry.kind === "link" && entry.path.startsWith(`${folder}/`) && findTreeFile(run, entry.path);
    return file ? [{ ...file, path: entry.path }] : [];
  });
  const relativeFolders = new Map<string, string>();
  const fromSkill = (path: string): string => {
    const parent = posix.dirname(path);
    const prefix = cached(relativeFolders, parent, () => posix.relative(`/${folder}`, `/${parent}`));
    return prefix === "" ? path.slice(parent.length + 1) : prefix + path.slice(parent.length);
  };
  return new Map([...listTreeFiles(run), ...linked].map((file) => [fromSkill(file.path), file]));
}

function matchPages(files: ReadonlyMap<string, FileEntry>, globs: readonly string[]): string[] {
  const matchers = globs.map((glob) => picomatch(posix.normalize(glob), { dot: true }));
  const matched = [...files].filter(([path]) => path !== SKILL_FILE && matchers.some((matches) => matches(path)));
  return matched.filter(([, file]) => decodeEntry(file)?.trim()).map(([path]) => path);
}

/** Lists the text files that these globs match in a run of `job`. */
export function listMatchingPages(globs: readonly string[], job: Job, host: Host, inputs: Inputs): string[] {
  return globs.length === 0 ? [] : matchPages(listRunFiles(job, host, inputs), globs);
}

/** Two jobs with the same hash have the same files and track the same texts. Only their prompts may differ. */
export function hashTrackedTexts(job: Job): string {
  const { skills, plugins, scripts, stubs, subject, ambient, expectation, host } = job;
  const files = [buildWorkspaceKey(job), skills, plugins, scripts, stubs, subject, ambient?.skills];
  return hashJson([host.host, ...files, expectation?.then_reads ?? []]);
}

/** Indexes the job's files once, and returns a function that gives its tracked texts for any prompt. */
export function prepareTrackedTexts(job: Job, host: Host, inputs: Inputs): (prompt: string) => TrackedTexts {
  const files = listRunFiles(job, host, inputs);
  const required = new Set(matchPages(files, job.expectation?.then_reads ?? []));
  const documents: TrackedDocument[] = [];
  const copies: string[] = [];
  for (const [path, file] of files) {
    const source = posix.basename(path) === SKILL_FILE && !required.has(path) ? decodeEntry(file) : null;
    if (source === null) continue;
    const skill = toSkillDocument(source, posix.basename(posix.dirname(file.path)));
    const isSubject = path === SKILL_FILE || skill.name === job.subject?.name;
    // A SKILL.md elsewhere in a repository is just a file, unless it is the skill under test.
    const isInstalled = /^home\/|\/\.[^/]+\/skills?\//.test(file.path);
    if (!isSubject && (!isInstalled || !path.startsWith("../"))) continue;
    documents.push(isSubject && job.subject ? { ...skill, name: job.subject.name } : skill);
    const folder = file.path.slice(0, -SKILL_FILE.length);
    copies.push(isSubject && folder !== "workspace/" ? folder : file.path);
  }

  // With no skill under test, a negative case is about them all.
  const folders = (job.subject ? [job.subject] : job.skills).map(({ name }) => `${findSkillFolder(job, name)}/`);
  const isPage = (path: string, file: FileEntry): boolean =>
    required.has(path) || folders.some((folder) => file.path.startsWith(folder) && file.path !== folder + SKILL_FILE);
  const pagePaths = new Set<string>();
  for (const [path, file] of files) {
    const text = isPage(path, file) ? decodeEntry(file) : null;
    if (text !== null) documents.push({ kind: "page", name: path, text });
    if (isPage(path, file)) pagePaths.add(file.path);
  }
  // A hook's script that holds a skill's text is a way to load that skill.
  copies.push(`home/${SCRIPTS_FOLDER}/`);
  function* surroundings(): Generator<string> {
    for (const file of files.values()) {
      if (!pagePaths.has(file.path) && !copies.some((copy) => file.path.startsWith(copy)))
        yield decodeEntry(file) ?? "";
    }
  }
  const withPrompt = prepareTextIndex(documents, surroundings());
  return (prompt) => ({ textIndex: withPrompt(prompt), required });
}

/** Watches for the reading of the files that a `reads` glob names: in the workspace, the skill under test or `~`. */
function buildFileWatcher(glob: string, job: Job, host: Host, inputs: Inputs): FileWatcher {
  const skill = findSkillFolder(job);
  const rooted = glob.replace(/^\{skill\}/, () => `/${skill}`).replace(/^~(?=\/)/, "/home");
  const globs = rooted === glob ? [posix.join("workspace", glob), posix.join(skill, glob)] : [rooted.slice(1)];
  const isNamed = compileGlobs(globs);
  const files = [...listRunFiles(job, host, inputs).values()];
  const formatName = (path: string): string =>
    path
      .replace(`${skill}/`, "")
      .replace(/^workspace\//, "")
      .replace(/^home\//, "~/");
  const documents = files.flatMap((file) => {
    const text = isNamed(file.path) ? decodeEntry(file) : null;
    return text?.trim() ? [{ kind: "page" as const, name: formatName(file.path), text, path: file.path }] : [];
  });
  function* surroundings(): Generator<string> {
    yield joinUserTexts(job);
    for (const file of files) if (!isNamed(file.path)) yield decodeEntry(file) ?? "";
  }
  const textIndex = buildTextIndex(documents, surroundings());
  return (trace, { workspace, home }) => {
    // What the host shows the model by itself, such as the workspace's instructions, is no read of the agent's.
    const exposures = findExposures({ ...trace, addedTexts: [] }, textIndex).filter(({ kind }) => kind === "page");
    const isDoubtful = (name: string): boolean =>
      exposures.some((one) => one.name === name && one.state === "doubtful");
    const isUnwatched = (given: string): boolean => {
      const expanded = given.replace(/^~(?=\/)/, () => home);
      const absolute = posix.resolve(workspace, expanded);
      const path = absolute.replace(`${workspace}/`, "workspace/").replace(`${home}/`, "home/");
      const isMatched = isNamed(path) || compileGlobs([glob])(absolute);
      return isMatched && documents.every((one) => one.path !== path || isDoubtful(one.name));
    };
    return { exposures, isUnwatched };
  };
}
