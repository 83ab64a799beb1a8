// Imports the `eval.yaml` files of Vally, waza and dotnet/skills: one file, or all that a folder has.
import { basename, dirname, join } from "node:path";
import { InputError } from "../../../util/errors.ts";
import { fields, list } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { isFile, isFolder, isWithin, shortPath } from "../../../util/paths.ts";
import { buildArms, type CaseEquipment } from "../arms.ts";
import type { Imported, ImportOptions } from "../imported.ts";
import {
  isSkill,
  listFolderPaths,
  listFoldersAround,
  locateSkill,
  readDeclaredName,
  TRIAL_FILES,
  toRelativePath,
  tryReadDataFile,
} from "../locate.ts";
import { Suite } from "../suite.ts";
import { omitUndefined, unlessEmpty } from "../values.ts";
import { readDotnet } from "./dotnet.ts";
import { isYaml, SkillFinder } from "./layout.ts";
import { type Scenario, Scope, SUBJECT } from "./scope.ts";
import { scoreScenario } from "./scoring.ts";
import { convertStaging } from "./staging.ts";
import { readVally } from "./vally.ts";
import { readWaza, TRIGGER_TESTS } from "./waza.ts";

const READERS = { vally: readVally, waza: readWaza, "dotnet-skills": readDotnet };
type Format = keyof typeof READERS;

function findFormat(path: string): Format | null {
  const mayBeOne = isYaml(path) && isFile(path) && !TRIAL_FILES.includes(basename(path));
  const top = fields(mayBeOne ? tryReadDataFile(path, path)?.value : null);
  if ("cases" in top || "prompts" in top) return null;
  if (Array.isArray(top.stimuli)) return "vally";
  if (list(top.scenarios).some((one) => "prompt" in fields(one) && "name" in fields(one))) return "dotnet-skills";
  const isTask = (task: unknown): boolean =>
    typeof task === "string" || "inputs" in fields(task) || "task_files" in fields(task);
  const hasTasks = "tasks_from" in top || list(top.tasks).some(isTask);
  return hasTasks && ["skill", "scenario", "graders", "metrics"].some((key) => key in top) ? "waza" : null;
}

export function readEvalYaml(path: string, given: ImportOptions): Imported | null {
  // A skill's or a project's own folder may have evals in other formats too, so its files are read one by one.
  const isWhole = isFolder(path) && !isSkill(path) && !isFolder(join(path, "evals"));
  const formats = new Map((isWhole ? listFolderPaths(path) : [path]).map((one) => [one, findFormat(one)]));
  const paths = [...formats.keys()].filter((one) => formats.get(one));
  const [first] = paths;
  if (!first) return null;
  const base = dirname(first);
  const [suite, finder] = [new Suite(), new SkillFinder(base)];
  for (const one of paths) suite.withheld.add(one);

  const scenarios = paths.flatMap((one) => {
    const original = one.replace(/\.vally(\.ya?ml)$/, "$1");
    if (original === one || !paths.includes(original))
      return readSpec(formats.get(one) ?? "vally", new Scope(suite, one, finder));
    suite.lose(shortPath(one), `a second form of ${basename(original)}. It is read only if you name it.`);
    return [];
  });
  suite.mistakes.throwIfAny();
  // The folder's other eval files hold answers too, which matters where a scenario copies the whole folder.
  if (scenarios.some(({ staging }) => staging.files.some((file) => "source" in file && isWithin(base, file.source))))
    for (const one of listFolderPaths(base).filter(findFormat)) suite.withheld.add(one);
  const top = `${shortPath(first)}:1`;
  if (scenarios.length === 0) throw new InputError({ place: top, message: "has no case to run. Add at least one." });
  suite.lose(
    top,
    'the open network: to let runs reach more, write a trial file with `init --from` and set "sandbox.network".',
  );
  const triggers = join(base, TRIGGER_TESTS);
  if (!isWhole && !isSkill(base) && isFile(triggers))
    suite.lose(shortPath(triggers), "the trigger tests beside the file. To run both, name their folder.");
  const equipped = addCases(scenarios, base, finder, given);
  if (equipped.length === 0) {
    const message =
      "is in no skill's folder, and no skill of its project has its name. Name the skill with --skill PATH.";
    throw new InputError({ place: shortPath(path), message });
  }
  const subjects = distinct(equipped.flatMap(({ tested }) => [tested.skills].flat()));
  const skill = subjects.length === 1 && typeof subjects[0] === "string" ? subjects[0] : undefined;
  if (skill) for (const one of suite.cases) delete one.skill;
  const format = distinct(paths.map((one) => formats.get(one))).join(", ");
  return suite.finish(format, base, { skill, ...buildArms(equipped, base) }, () => top);
}

function readSpec(format: Format, scope: Scope): Scenario[] {
  const top = scope.suite.parseFile(scope.path);
  return top ? READERS[format](top, scope) : [];
}

function addCases(
  scenarios: readonly Scenario[],
  base: string,
  finder: SkillFinder,
  given: ImportOptions,
): CaseEquipment[] {
  const fixed = given.skill === undefined ? listFoldersAround(base).find(isSkill) : locateSkill(base, given);
  const listNamed = ({ graders }: Scenario, keys: readonly ("loads" | "avoids")[]): string[] =>
    graders.flatMap((grader) => keys.flatMap((key) => grader[key] ?? [])).filter((name) => name !== SUBJECT);
  const findSubject = (one: Scenario): string | undefined => {
    const find = (name: string): string | undefined =>
      one.installs.find((folder) => readDeclaredName(folder) === name) ?? finder.find(name);
    const names = [
      ...one.about,
      basename(base),
      basename(one.scope.path).split(".")[0] ?? "",
      ...listNamed(one, ["loads"]),
    ];
    // A file that names something else, such as a custom agent, is not about the project's only skill.
    const project = one.about.length > 0 ? [] : finder.all.map(({ folder }) => folder);
    const [only, other] = one.installs.length > 0 ? one.installs : project;
    return names.map(find).find(Boolean) ?? (other ? listNamed(one, ["avoids"]).map(find).find(Boolean) : only);
  };
  // A skill that a grader names must be there to be loaded or passed over. All cases get it, so that they share arms.
  const named = distinct(scenarios.flatMap((one) => listNamed(one, ["loads", "avoids"])));
  return scenarios.flatMap((one) => {
    const { scope, place, own, staging, installs, needs = [], equipment } = one;
    const folder = fixed ?? findSubject(one);
    if (!folder) {
      scope.lose(place, "a case that names no skill of this project. It is left out, unless you give --skill.");
      return [];
    }
    const subject = readDeclaredName(folder);
    for (const name of needs.filter((needed) => !finder.find(needed)))
      scope.loseGraded(place, `the skill "${name}", which is not in this project.`);
    const wanted = [...needs, ...named].filter((name) => name !== subject);
    const byName = new Map(
      distinct([...wanted.map((name) => finder.find(name)), ...installs, folder]).map((path) => [
        readDeclaredName(path),
        path,
      ]),
    );
    const others = [...byName].flatMap(([name, path]) => (name === subject ? [] : toRelativePath(base, path))).sort();
    const start = convertStaging(staging, base, scope);
    const { should_trigger, checks } = scoreScenario(one, { subject, installed: [...byName.keys()] });
    // A case that names its skill and has no checks would expect it to load.
    const skill = should_trigger !== undefined || checks.length > 0 ? subject : undefined;
    const id = scope.id ?? "";
    scope.suite.add({ id, ...own, skill, should_trigger, ...start }, place, checks);
    const shared = omitUndefined({ ...equipment, skills: unlessEmpty(others) });
    return [{ id, tested: { skills: [toRelativePath(base, folder)] }, shared, isChecked: checks.length > 0 }];
  });
}
