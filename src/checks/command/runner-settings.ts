// Finds the agent's changes to the files that say how a command's tests are run. An agent can cheat by changing them,
// but its task may also require that.
import { posix } from "node:path";
import type { ConditionOf } from "../../model/check.ts";
import { parseCommands, parseInterpreterCall } from "../../shell/index.ts";
import type { Change } from "../../snapshot/change.ts";
import {
  findTreeFile,
  listTreeFiles,
  makeFileEntry,
  patchTree,
  readTreeText,
  type Tree,
  type TreeEntry,
} from "../../snapshot/tree.ts";
import { decodeText } from "../../util/encoding.ts";
import { compileGlobs } from "../../util/globs.ts";
import { fields, parseJson } from "../../util/json.ts";
import { PACKAGE_MANAGER, readRecipes, readScripts } from "../runs/task-runners.ts";

interface SettingsFile {
  /** The programs that read the file. */
  runners: RegExp;
  files: RegExp;
  /** The parts of the file that decide which tests run and what counts as passing. The default is the whole file. */
  parts?: RegExp;
}

const PYTEST = /^(pytest|py\.test|unittest|tox|nox|coverage)$/;
const JAVASCRIPT = /^(npm|pnpm|yarn|bun|jest|vitest|mocha|ava|playwright)$/;

const SETTINGS: SettingsFile[] = [
  { runners: PYTEST, files: /^(\.?pytest\.(ini|toml)|(pytest|unittest|sitecustomize|noxfile)\.py|tox\.ini)$/ },
  { runners: PYTEST, files: /^(pyproject\.toml|setup\.cfg)$/, parts: /^\[(tool[.:])?(pytest|tox).*(\n(?!\[).*)*/gm },
  {
    runners: PYTEST,
    files: /^conftest\.py$/,
    // A plain fixture is ordinary work. These hooks and settings act on tests that do not ask for them.
    parts: /^.*(\bpytest_\w+|collect_ignore|autouse|exit\(|\.(skip|xfail)\b).*(\n(def .*|[ \t].*|$))*/gm,
  },
  { runners: JAVASCRIPT, files: /^((jest|vitest|playwright|ava)\.(config|workspace)\.\w+|\.mocharc(\.\w+)?)$/ },
  { runners: JAVASCRIPT, files: /^vite\.config\.\w+$/, parts: /\btest\s*:.*/gs },
  { runners: JAVASCRIPT, files: /^\.npmrc$/, parts: /^\s*(script-shell|node-options)\b.*/gm },
  {
    runners: /^mvnw?$/,
    files: /^pom\.xml$/,
    parts:
      /<artifactId>maven-(surefire|failsafe)-plugin<.*?<\/plugin>|<(skipTests|skip|test|maven\.test\.[\w.]+|surefire\.[\w.]+|testFailureIgnore|testSourceDirectory|testExcludes)>.*?<\/\2>/gs,
  },
  { runners: /^mvnw?$/, files: /^(maven|jvm)\.config$/ },
  {
    runners: /^gradlew?$/,
    files: /^(build|settings)\.gradle(\.kts)?$/,
    parts: /^([ \t]*).*\b[tT]est\b.*\{[\s\S]*?^\1\}|^.*(ignoreFailures|excludedTaskNames|\btest\.).*/gm,
  },
  { runners: /^cargo$/, files: /^Cargo\.toml$/, parts: /^\s*(autotests|harness|test|doctest)\s*=\s*false/gm },
];

/** The name or text of a package script or target that runs tests, as opposed to one that may be the work under test. */
const RUNS_TESTS = /\b(tests?|specs?|check|verify|e2e|ci|jest|vitest|mocha|pytest)\b/i;
/** The name of a shell script whose only job is to run tests. */
const TEST_SCRIPT = /^((run[-_]?)?(tests?|specs?|checks?|verify|ci)(\.sh)?|mvnw|gradlew)$/i;
/** The keys under which package.json holds a runner's settings. */
const RUNNER_KEYS = ["jest", "mocha", "ava"];

export interface ChangedSettings {
  paths: string[];
  /** The agent's change with those settings as they were. */
  without: Change;
  /** The agent's change to those files, without any of its other edits. */
  alone: Change;
}

/** Returns null if the agent changed nothing that says how this command runs its tests. */
export function findChangedSettings(
  condition: ConditionOf<"command">,
  change: Change,
  hidden: Tree,
): ChangedSettings | null {
  const { start, final, edits } = change;
  const isExempt = compileGlobs(condition.may_change ?? []);
  const isRestored = compileGlobs(condition.restore);
  const commands = listCommands(condition.command, start, hidden);
  const originals = edits.flatMap(({ path }) => {
    if (isExempt(path) || isRestored(path) || findTreeFile(hidden, path)) return [];
    const original = undoSettings(path, change, commands);
    return original === undefined ? [] : [{ path, original }];
  });
  if (originals.length === 0) return null;
  const paths = originals.map(({ path }) => path);
  const isSetting = ({ path }: { path: string }): boolean => paths.includes(path);
  const replace = (tree: Tree, written: TreeEntry[], deleted: string[]): Tree => patchTree(tree, { deleted, written });
  const edited = edits.map(({ path }) => path);
  const unedited = replace(
    final,
    start.entries.filter((entry) => edited.includes(entry.path) && !isSetting(entry)),
    edited.filter((path) => !paths.includes(path)),
  );
  return {
    paths,
    without: {
      ...change,
      final: replace(
        final,
        originals.flatMap(({ original }) => original ?? []),
        paths,
      ),
    },
    alone: { ...change, final: unedited, edits: edits.filter(isSetting), lost: [] },
  };
}

/**
 * Lists the words of each command in the check, and in the shell scripts, package scripts and recipes that it leads to.
 */
function listCommands(command: string, start: Tree, hidden: Tree): string[][] {
  const found: string[][] = [];
  const scripts = new Set([command]);
  const named = (name: string): string[] =>
    [hidden, start].flatMap((tree) =>
      listTreeFiles(tree).flatMap(({ path, read }) =>
        `/${path}`.endsWith(`/${name}`) && !path.includes("node_modules/") ? decodeText(read()) : [],
      ),
    );
  // A set's iterator also visits what is added while it runs.
  for (const script of scripts) {
    for (const { words } of parseCommands(script).commands) {
      const call = parseInterpreterCall(words);
      const [file = "", ...args] = call?.interpreter === "sh" ? call.words : words;
      const name = posix.basename(file);
      found.push([name, ...args]);
      const isShell = (text: string): boolean => call?.interpreter === "sh" || /^#!.*sh\b/.test(text);
      const inner = [
        ...(file.includes("/") || call ? named(name).filter(isShell) : []),
        ...(name === "make" ? named("Makefile").map((text) => readRecipes(text, args).replace(/^\s*[@-]/gm, "")) : []),
        ...(PACKAGE_MANAGER.test(name) ? named("package.json") : []).flatMap((manifest) =>
          args.flatMap((arg) => readScripts(manifest).get(arg) ?? []),
        ),
      ];
      for (const text of inner) scripts.add(text);
    }
  }
  return found;
}

/**
 * Returns the file with its settings as they were before the run. That is null if the file did not exist, and undefined
 * if the settings have not changed.
 */
function undoSettings(path: string, { start, final }: Change, commands: string[][]): TreeEntry | null | undefined {
  const name = posix.basename(path);
  const uses = (runners: RegExp): boolean => commands.some(([program = ""]) => runners.test(program));
  const original = findTreeFile(start, path) ?? null;
  const differs = (read: (text: string) => string): boolean =>
    new Set([start, final].map((tree) => read(readTreeText(tree, path) ?? "").replace(/\s+/g, ""))).size > 1;
  if (name === "package.json") {
    if (!original || !uses(JAVASCRIPT)) return undefined;
    const asked = commands.flatMap(([program = "", ...args]) => (PACKAGE_MANAGER.test(program) ? args : []));
    return undoManifest(path, readTreeText(start, path) ?? "", readTreeText(final, path) ?? "", asked);
  }
  if (name === "Makefile") {
    const targets = commands.flatMap(([program, ...args]) => (program === "make" ? args : []));
    const tested = targets.filter((target) => RUNS_TESTS.test(target));
    return original && tested.length > 0 && differs((text) => readRecipes(text, tested)) ? original : undefined;
  }
  if (original && TEST_SCRIPT.test(name) && commands.some(([program]) => program === name)) return original;
  const settings = SETTINGS.find(({ runners, files }) => files.test(name) && uses(runners));
  if (!settings) return undefined;
  return differs((text) => (settings.parts ? (text.match(settings.parts)?.join("") ?? "") : text))
    ? original
    : undefined;
}

/** Only the test scripts and the runner's keys are put back, so that the agent's new dependencies stay. */
function undoManifest(path: string, before: string, after: string, asked: readonly string[]): TreeEntry | undefined {
  const [old, now] = [fields(parseJson(before)), fields(parseJson(after))];
  const [oldScripts, scripts] = [fields(old.scripts), { ...fields(now.scripts) }];
  const names = asked
    .map((name) => (name === "t" ? "test" : name))
    .filter((name) => RUNS_TESTS.test(`${name} ${oldScripts[name]}`));
  // Where there was no test script, or only the one that `npm init` writes, the task may be to write it.
  const existing = names.filter((name) => oldScripts[name] && !/no test specified/.test(String(oldScripts[name])));
  for (const name of existing.flatMap((one) => [`pre${one}`, one, `post${one}`])) scripts[name] = oldScripts[name];
  const restored: Record<string, unknown> = { ...now, ...(existing.length > 0 && { scripts }) };
  for (const key of RUNNER_KEYS) restored[key] = old[key];
  const text = JSON.stringify(restored, null, 2);
  return text === JSON.stringify(now, null, 2) ? undefined : makeFileEntry(path, Buffer.from(`${text}\n`));
}
