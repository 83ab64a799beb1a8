// Imports the eval folders of `claude plugin eval`.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { allHosts } from "../../../hosts/registry.ts";
import { InputError } from "../../../util/errors.ts";
import { fields, text } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { isFile, isFolder, isWithin, shortPath } from "../../../util/paths.ts";
import { toList } from "../../../util/schema-values.ts";
import { shellQuote } from "../../../util/text.ts";
import type { CaseInput } from "../../schema/case.ts";
import type { TrialFile } from "../../schema/trial.ts";
import { buildArms, type CaseEquipment } from "../arms.ts";
import { type Imported, type ImportOptions, MOVE_FIXTURES_ASIDE } from "../imported.ts";
import { locateSkill, toRelativePath } from "../locate.ts";
import { isPlainSkill, listPluginSkills, readPluginManifest } from "../plugin.ts";
import { Suite, toPlainName } from "../suite.ts";
import { omitUndefined, unlessEmpty } from "../values.ts";
import { type CaseFiles, readCase } from "./case-files.ts";
import { readGrader } from "./graders.ts";
import { readHistory } from "./history.ts";
import { CASE_FILE, findSuiteLayout, PROMPT_FILE, type SuiteLayout } from "./layout.ts";
import { type MockedTools, readMocks } from "./mocks.ts";
import { splitGraders } from "./scoring.ts";

const FORMAT = "plugin-eval";
/** The default timeout of `claude plugin eval`. */
const TIMEOUT_SECONDS = 300;
/** The time that `claude plugin eval` allows a scaffold script. */
const SCAFFOLD_SECONDS = 120;

export function readPluginEval(path: string, given: ImportOptions): Imported | null {
  const layout = findSuiteLayout(path);
  if (!layout) return null;
  const suite = new Suite();
  const base = layout.root ?? dirname(layout.evals);
  const own = given.skill === undefined && layout.root ? layout.root : locateSkill(layout.evals, given);
  const cases = layout.chosen.flatMap((folder) => readCase(folder, suite) ?? []);
  for (const folder of layout.promptless)
    suite.lose(shortPath(folder), `a folder with graders and no ${PROMPT_FILE} or ${CASE_FILE}, which is no case.`);
  withhold(layout, cases, suite);
  const shared = readMocks([layout.evals], null, suite).tools;
  const equipped = cases.map((one) => {
    const named = given.skill === undefined ? toList(one.settings.plugins) : [];
    const folders = named.length > 0 ? named.map((plugin) => resolve(one.folder, plugin)) : own ? [own] : [];
    if (folders.length === 0) {
      const message =
        "is in no plugin's or skill's folder. Name the skill with --skill PATH, or give the case \"plugins\".";
      throw new InputError({ place: shortPath(path), message });
    }
    for (const folder of folders.filter((plugin) => !isFolder(plugin)))
      suite.refuse(one.place("plugins"), `${shortPath(folder)} is not a folder. Check the path.`);
    return addCase(one, folders, layout.evals, base, shared, suite);
  });
  const mocks = Object.keys(shared).length > 0 ? { tools: shared } : undefined;
  const file = { hosts: chooseHosts(cases, suite), timeout: TIMEOUT_SECONDS, mocks, ...buildArms(equipped, base) };
  return suite.finish(FORMAT, base, file, () => cases[0]?.place("plugins") ?? shortPath(path));
}

function addCase(
  one: CaseFiles,
  folders: readonly string[],
  evals: string,
  base: string,
  shared: MockedTools,
  suite: Suite,
): CaseEquipment {
  const { id, settings, place } = one;
  const skills = folders.flatMap(listPluginSkills);
  const names = skills.map(({ name }) => name);
  const graders = one.graders.flatMap((file) => readGrader(file, id, names, suite) ?? []);
  const { trigger, checks } = splitGraders(graders, skills, id, suite);
  const tags = toList(settings.tags).map(toPlainName);
  const { tools, guards } = readMocks([evals, one.folder], id, suite);
  const own = Object.entries(tools).filter(([key, tool]) => JSON.stringify(tool) !== JSON.stringify(shared[key]));
  // A case that only measures triggering has no `pass` for a guard to decide.
  if (checks.length > 0 || suite.isReviewed(id)) checks.push(...guards.map((guard) => guard()));
  const [prompt, ...replies] = [...readHistory(one, suite), settings.prompt ?? ""];
  suite.add(
    {
      id,
      prompt,
      replies: unlessEmpty(replies),
      ...trigger,
      tags: unlessEmpty(tags),
      repeats: settings.runs,
      timeout: settings.timeout_seconds,
      workspace: buildScaffold(one, evals, base, suite),
      files: convertAddedFolders(one, base, suite),
      mocks: own.length > 0 ? { tools: Object.fromEntries(own) } : undefined,
    },
    place(),
    checks,
  );
  recordLosses(one, suite);
  for (const folder of folders) stopServers(folder, Object.keys(tools).length > 0, id, suite);
  suite.allowFetchedDomains(settings.allowed_tools, place("allowed_tools"));
  // An arm would fill in `${...}` from the user's environment, so such a value is left out.
  const env = Object.entries(settings.env ?? {}).filter(([name, value]) => {
    const isPlain = name.startsWith("EVAL_") && !value.includes("${");
    if (!isPlain) suite.lose(place("env"), `the variable ${name}: it must begin EVAL_, and hold no \${...}.`, id);
    return isPlain;
  });
  const listFolders = (kind: boolean): string[] | undefined => {
    const chosen = folders.filter((folder) => isPlainSkill(folder) === kind);
    return chosen.length > 0 ? chosen.map((folder) => toRelativePath(base, folder)) : undefined;
  };
  const instructions = settings.append_system_prompt;
  return {
    id,
    tested: omitUndefined({ skills: listFolders(true), plugins: listFolders(false) }),
    shared: omitUndefined({ instructions, env: env.length > 0 ? Object.fromEntries(env) : undefined }),
    isChecked: checks.length > 0 || suite.isReviewed(id),
  };
}

function buildScaffold(one: CaseFiles, evals: string, base: string, suite: Suite): CaseInput["workspace"] {
  const { id, folder, settings, place } = one;
  const { scaffold_script: script } = settings;
  if (!script) return undefined;
  const [path, at] = [resolve(folder, script), place("scaffold_script")];
  const isInline = !isFile(path) && /\s/.test(script);
  if (!isInline && !(isFile(path) && isWithin(path, evals)))
    suite.refuse(at, `${script} is not a file in the eval folder (looked for ${path}). Check the path.`);
  const lost = "all but the files that a scaffold script leaves, such as git history and its home.";
  suite.lose(at, `${lost} It runs once, in the sandbox, and can read only the eval folder.`, id);
  const run = isInline ? `-c ${shellQuote(script)}` : `"$evals"/${shellQuote(relative(evals, path))}`;
  return {
    path: toRelativePath(base, evals),
    setup: `${MOVE_FIXTURES_ASIDE} && bash ${run}`,
    setup_timeout: SCAFFOLD_SECONDS,
  };
}

function convertAddedFolders(
  { id, folder, settings, place }: CaseFiles,
  base: string,
  suite: Suite,
): CaseInput["files"] {
  const at = place("add_dirs");
  const entries = toList(settings.add_dirs).map((given) => {
    const path = resolve(folder, given);
    if (!isFolder(path)) suite.refuse(at, `${given} is not a folder (looked for ${path}). Check the path.`);
    else if (isWithin(join(folder, "graders"), path))
      suite.refuse(at, `${given} would let the agent read the graders. Name a folder of fixtures.`);
    suite.lose(at, '"add_dirs" as folders outside the workspace: each is copied into it, under its own name.', id);
    return [
      isWithin(path, folder) ? relative(folder, path) : basename(path),
      { file: toRelativePath(base, path) },
    ] as const;
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

const LOST = {
  max_turns: '"max_turns": a run ends only at its timeout.',
  allowed_tools: '"allowed_tools": the agent has all its tools, inside the sandbox.',
  disallowed_tools: '"disallowed_tools": the agent has all its tools, inside the sandbox.',
  append_system_prompt: '"append_system_prompt" as a system prompt: it goes into the workspace\'s instruction file.',
} as const;

function recordLosses({ id, settings, place }: CaseFiles, suite: Suite): void {
  for (const key of Object.keys(LOST) as (keyof typeof LOST)[])
    if (key in settings) suite.lose(place(key), LOST[key], id);
}

/** Beside its mock, a real server would offer the same tools. A plugin is installed without its withheld files. */
function stopServers(plugin: string, isMocked: boolean, id: string, suite: Suite): void {
  const [path, isInManifest] = [join(plugin, ".mcp.json"), readPluginManifest(plugin)?.mcpServers];
  if (!isInManifest && !existsSync(path)) return;
  if (isMocked && !isInManifest) suite.withheld.add(path);
  else if (!suite.withheld.has(path))
    suite.lose(shortPath(plugin), "keeping the plugin's real MCP servers off: they start, in the sandbox.", id);
}

/** The model is set on a host entry, so that --model overrides it, as it does in `claude plugin eval`. */
function chooseHosts(cases: readonly CaseFiles[], suite: Suite): TrialFile["hosts"] {
  const [model, ...others] = distinct(cases.map(({ settings }) => settings.model ?? ""));
  const host = allHosts().find(({ knownAs }) => knownAs?.[FORMAT])?.name;
  if (host && model && others.length === 0) return [{ host, model }];
  for (const { id, place } of cases.filter(({ settings }) => settings.model))
    suite.lose(place("model"), "a model for single cases. Choose one for all with --model.", id);
  return undefined;
}

/** Also withholds each case's files singly, since scaffold scripts get the rest of the eval folder as fixtures. */
function withhold({ root, evals, all }: SuiteLayout, cases: readonly CaseFiles[], suite: Suite): void {
  const own = all.flatMap((folder) => [PROMPT_FILE, CASE_FILE, "graders", "mocks"].map((name) => join(folder, name)));
  const baselines = cases.flatMap(({ folder, graders }) =>
    graders.flatMap(({ value }) => text(fields(value).baseline_file) || []).map((file) => resolve(folder, file)),
  );
  const whole = evals === root ? [] : [evals];
  for (const path of [...whole, join(evals, "results"), join(evals, "mocks"), ...own, ...baselines])
    if (existsSync(path)) suite.withheld.add(path);
}
