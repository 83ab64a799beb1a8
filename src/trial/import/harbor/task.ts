// Converts one Harbor task to a case, with the skills and variables that its arms need.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import picomatch from "picomatch";
import { findPathFault } from "../../../attempt/workspace-path.ts";
import { InputError } from "../../../util/errors.ts";
import { list, text } from "../../../util/json.ts";
import { LIMITS } from "../../../util/limits.ts";
import { distinct } from "../../../util/lists.ts";
import { isFile, isFolder, isWithin, shortPath } from "../../../util/paths.ts";
import { toList } from "../../../util/schema-values.ts";
import { clip, shellQuote } from "../../../util/text.ts";
import type { CaseInput } from "../../schema/case.ts";
import { listFolderPaths, listSkillsAt, toRelativePath } from "../locate.ts";
import { type PlacedCheck, Suite, toPlainName } from "../suite.ts";
import { omitUndefined, unlessEmpty } from "../values.ts";
import {
  buildEmptyImage,
  type Image,
  isPlainImage,
  isSkillPath,
  listMentionedPaths,
  readImage,
  refuseForContainer,
} from "./image.ts";
import { buildSolution, buildTestCheck, type ScriptCall } from "./scripts.ts";
import { checkCompose, readTaskSettings, type TaskSettings } from "./settings.ts";

export const [SETTINGS_FILE, PROMPT_FILE] = ["task.toml", "instruction.md"];
/** Harbor's default for the build and for the tests. */
const DEFAULT_SECONDS = 600;
/** Harbor removes such lines from the start of an instruction. */
const CANARIES = /^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|$))*/i;
const NAMES_SKILLS = /[/"']skills?[/"'\s]/;
/** The environment's files are moved away first, since the Dockerfile says which of them the workspace gets. */
const MOVE_CONTEXT_ASIDE =
  'context=$(mktemp -d)\nfind . -mindepth 1 -maxdepth 1 ! -name .git -exec mv {} "$context" \\;';

export interface Task {
  id: string;
  place: string;
  case: CaseInput;
  check: PlacedCheck;
  /** The folders of its skills. */
  skills: string[];
  /** The skill under test, if the task has only one. */
  subject?: string | undefined;
  /** The variables that its agent is to have. */
  variables: Record<string, string>;
  /** The entries of `sandbox.network` that it needs. */
  network: { entry: string; place: string }[];
  mode: "public" | "no-network" | "allowlist";
  /** The hosts that its settings allow, which count unless `mode` is public. */
  allowed: string[];
  /** Holds its losses and the files that it read, which count only if the task is imported. */
  suite: Suite;
}

/** Throws an InputError that says why the task cannot be imported. */
export function readTask(folder: string, id: string, base: string): Task {
  const suite = new Suite();
  const read = (name: string): string => readRequired(join(folder, name), suite);
  const settings = readTaskSettings(join(folder, SETTINGS_FILE), read(SETTINGS_FILE), id, suite);
  const environment = join(folder, "environment");
  checkCompose(environment, id, suite);
  const image = readEnvironment(environment, settings, suite);
  for (const { place, what } of image.losses) suite.lose(place, what, id);
  const promptPlace = shortPath(join(folder, PROMPT_FILE));
  const prompt = read(PROMPT_FILE).replace(CANARIES, "").trim();
  if (prompt === "") throw new InputError({ place: promptPlace, message: "is empty. Write the task in it." });
  const [test, solve] = [read("tests/test.sh"), isFile(join(folder, "solution/solve.sh")) && read("solution/solve.sh")];
  const [testSources, solutionSources] = [readSources(join(folder, "tests")), readSources(join(folder, "solution"))];

  const isInSkills = (path: string): boolean => isSkillPath(path, image);
  const mentioned = listMentionedPaths(prompt);
  for (const path of mentioned.filter(isInSkills).slice(0, 1))
    suite.lose(promptPlace, `the skills at ${path}: they are installed where each host looks for them.`, id);
  // A path that both the instruction and the tests name is where the agent must leave its work.
  const results = mentioned.filter(
    (path) => !isInSkills(path) && !/^\/(usr|tmp$)/.test(path) && testSources.includes(path),
  );
  const given = settings.environment.workdir ?? image.workdir ?? "/";
  const at = chooseFolder(given, [...image.uses, ...results.map((path) => ({ path, place: promptPlace }))], settings);
  const workdir = given === "/" ? at : posix.resolve(given);
  if (given !== at) suite.lose(promptPlace, `the working folder ${given}: the agent starts in ${at}.`, id);
  if (isFile(join(folder, "trajectory.json")))
    suite.lose(shortPath(join(folder, "trajectory.json")), "the earlier turns: the run starts without.", id, true);

  const shared = { ...image.skillVariables, ...image.variables, ...fillDefaults(settings, "environment", id, suite) };
  const call = (part: "verifier" | "solution", script: string, sources: string): ScriptCall => {
    const usesSkills = NAMES_SKILLS.test(sources) || Object.keys(image.skillVariables).length > 0;
    const copies = usesSkills ? [...image.skillCopies] : [];
    return {
      text: script,
      source: toRelativePath(base, join(folder, part === "verifier" ? "tests" : part)),
      skills: copies.map(([path, source]) => ({ path, source: toRelativePath(base, source) })),
      at,
      workdir,
      variables: { ...shared, ...fillDefaults(settings, part, id, suite) },
    };
  };
  const timeout = settings.verifier.timeout_sec ?? DEFAULT_SECONDS;
  const check = { name: "reward", ...buildTestCheck(call("verifier", test, testSources)), timeout };
  const steps = ["set -e", MOVE_CONTEXT_ASIDE, ...image.steps];
  const workspace = omitUndefined({
    path: isFolder(environment) ? toRelativePath(base, environment) : undefined,
    at,
    setup: [...steps, ...(workdir === at ? [] : [`mkdir -p ${shellQuote(workdir)}`])].join("\n"),
    // An image's limit is for a build that Docker may have cached in part, so the usual one is never lowered.
    setup_timeout:
      (settings.environment.build_timeout_sec ?? 0) > 900 ? settings.environment.build_timeout_sec : undefined,
  });
  const { category, difficulty, tags } = settings.metadata;
  const labels = distinct([category, difficulty, ...list(tags)].map(text).filter(Boolean).map(toPlainName));
  const solution = solve && buildSolution(call("solution", solve, solutionSources));
  return {
    id,
    place: promptPlace,
    case: {
      id,
      prompt,
      tags: unlessEmpty(labels),
      workspace,
      timeout: settings.agent.timeout_sec,
      solution: solution || undefined,
    },
    check: { check, place: shortPath(join(folder, "tests/test.sh")) },
    skills: listSkills(environment, image, suite),
    variables: { ...image.variables, ...settings.environment.env },
    ...listNetwork(settings, image),
    suite,
  };
}

function readRequired(file: string, suite: Suite): string {
  const place = shortPath(file);
  if (!isFile(file)) throw new InputError({ place, message: "does not exist, and a Harbor task needs it." });
  const source = suite.readText(file) ?? "";
  suite.mistakes.throwIfAny();
  if (file.endsWith(".sh") && readFileSync(file).includes(0))
    throw new InputError({ place, message: "is saved as UTF-16, which no shell can run. Save it as UTF-8." });
  suite.filesRead.add(file);
  return source.replaceAll("\r\n", "\n");
}

/** Joins the scripts at the top of a folder, to search them for paths. */
function readSources(folder: string): string {
  const scripts = listFolderPaths(folder).filter((path) => /\.(sh|py|[cm]?js|ts)$/.test(path) && isFile(path));
  return scripts
    .map((path) => (statSync(path).size > LIMITS.documentBytes ? "" : readFileSync(path, "utf8")))
    .join("\n");
}

function readEnvironment(folder: string, { environment, place }: TaskSettings, suite: Suite): Image {
  const [file, ignoreFile] = [join(folder, "Dockerfile"), join(folder, ".dockerignore")];
  if (!isFile(file) && environment.docker_image) {
    const at = place("environment", "docker_image");
    if (!isPlainImage(environment.docker_image))
      refuseForContainer(at, `it runs in the image ${clip(environment.docker_image, 80)}`);
    const what = `the image ${clip(environment.docker_image, 80)}: runs have this machine's programs, at their versions.`;
    // Harbor copies such an environment's files into the working folder.
    return { ...buildEmptyImage(), steps: ['cp -a "$context"/. .'], losses: [{ place: at, what }] };
  }
  const image = readImage(file, readRequired(file, suite));
  suite.withheld.add(file);
  if (isFile(ignoreFile))
    for (const path of listIgnored(folder, readRequired(ignoreFile, suite))) suite.withheld.add(path);
  return image;
}

/** Lists the files that a .dockerignore keeps out of the image. The last line that matches decides. */
function listIgnored(folder: string, source: string): string[] {
  const rules = source.split("\n").flatMap((line) => {
    const [, not, pattern] = /^\s*(!?)\/?([^#\s].*?)\/?\s*$/.exec(line) ?? [];
    return pattern ? { ignores: !not, matches: picomatch([pattern, `${pattern}/**`], { dot: true }) } : [];
  });
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const ignored = paths.filter(
    (path) => !isWithin(path, "skills") && rules.findLast(({ matches }) => matches(path))?.ignores,
  );
  return ignored.map((path) => join(folder, path)).filter(isFile);
}

/** Finds the one folder that holds the working folder and all that the task uses. It becomes the workspace. */
function chooseFolder(workdir: string, uses: Image["uses"], settings: TaskSettings): string {
  let at = workdir === "/" ? `/${uses[0]?.path.split("/")[1] ?? "app"}` : posix.resolve(workdir);
  const place = uses[0]?.place ?? settings.place("environment", "workdir");
  if (findPathFault(at))
    refuseForContainer(place, `it works in ${workdir === "/" ? uses[0]?.path : at}, among the system's files`);
  for (const use of uses) {
    const before = at;
    while (!isWithin(use.path, at)) at = dirname(at);
    if (findPathFault(at))
      refuseForContainer(use.place, `it uses ${clip(use.path, 80)}, and a run can change only ${before}`);
  }
  return at;
}

/** The tests and the solution get none of the user's variables, so `${NAME}` is its default. Tests need one. */
function fillDefaults(
  settings: TaskSettings,
  part: "environment" | "verifier" | "solution",
  id: string,
  suite: Suite,
): Record<string, string> {
  const filled = Object.entries(settings[part].env ?? {}).flatMap(([name, value]) => {
    const [isTemplate, variable, fallback] = /^\$\{([^}:]+)(?::-(.*))?\}$/.exec(value) ?? [];
    if (!isTemplate) return [[name, value]];
    const place = settings.place(part, "env", name);
    if (part === "verifier" && fallback === undefined)
      throw new InputError({
        place,
        message: `its tests need your ${variable}, and hidden tests get none of your variables.`,
      });
    suite.lose(place, `your ${variable}, for the tests or the solution: they get none of your variables.`, id);
    return fallback === undefined ? [] : [[name, fallback]];
  });
  return Object.fromEntries(filled);
}

/** The workspace gets no skill's folder, since the baseline would read it there. */
function listSkills(environment: string, { skillCopies }: Image, suite: Suite): string[] {
  const folders = distinct([join(environment, "skills"), ...skillCopies.values()]).filter((path) => existsSync(path));
  for (const folder of folders.filter((path) => path !== environment)) suite.withheld.add(folder);
  return distinct(folders.flatMap(listSkillsAt));
}

function listNetwork(settings: TaskSettings, { downloads }: Image): Pick<Task, "network" | "mode" | "allowed"> {
  const { environment, agent } = settings;
  const mode =
    agent.network_mode ?? environment.network_mode ?? (environment.allow_internet === false ? "no-network" : "public");
  const listed = (["environment", "agent", "verifier"] as const).flatMap((part) =>
    toList(settings[part].allowed_hosts).map((entry) => ({ entry, place: settings.place(part, "allowed_hosts") })),
  );
  const isPublic = mode === "public" || (settings.verifier.network_mode ?? environment.network_mode) === "public";
  // GitHub serves its downloads from other hosts.
  const fetched = downloads.flatMap(({ host, place }) =>
    [host, ...(host === "github.com" ? ["codeload.github.com", "*.githubusercontent.com"] : [])].map((entry) => ({
      entry,
      place,
    })),
  );
  return {
    mode,
    allowed: listed.map(({ entry }) => entry),
    network: [...(isPublic ? [{ entry: "packages", place: settings.place() }] : []), ...listed, ...fetched],
  };
}
