// Reads an eval file of waza, and the tasks that it names.
import { basename, dirname, join, relative, resolve } from "node:path";
import { z } from "zod";
import { fields, text } from "../../../util/json.ts";
import { LIMITS } from "../../../util/limits.ts";
import { distinct } from "../../../util/lists.ts";
import { findCheckout, isFile, isFolder, shortPath } from "../../../util/paths.ts";
import { path, repeats, seconds, toList, words } from "../../../util/schema-values.ts";
import { readTable } from "../../../util/table.ts";
import { listMatchingPaths, listSkillsAt } from "../locate.ts";
import { toPlainName } from "../suite.ts";
import {
  anything,
  getChild,
  listChildren,
  omitUndefined,
  optionalWords,
  type SourceValue,
  unlessEmpty,
} from "../values.ts";
import { describeModel, keepPlainVariables, readServers, variables } from "./equipment.ts";
import type { Scenario, Scope, StagedFile } from "./scope.ts";
import { readWazaGraders } from "./waza-graders.ts";
import { readWazaMocks } from "./waza-mocks.ts";

const TIMEOUT_SECONDS = 300;
export const TRIGGER_TESTS = "trigger_tests.yaml";

const shared = {
  name: anything,
  description: anything,
  graders: anything,
  mcp_mocks: anything,
  command_mocks: anything,
};
const spec = z.strictObject({
  ...shared,
  skill: z.string().optional(),
  scenario: anything,
  schemaVersion: anything,
  version: anything,
  baseline: anything,
  config: anything,
  metrics: anything,
  hooks: anything,
  inputs: z.record(words, z.string()).optional(),
  tasks: anything,
  tasks_from: path.optional(),
  range: z.array(z.int().min(1)).optional(),
});
const config = z.strictObject({
  trials_per_task: repeats.optional(),
  timeout_seconds: seconds.optional(),
  model: words.optional(),
  executor: words.optional(),
  inject_skill_body: z.boolean().optional(),
  skill_directories: optionalWords,
  required_skills: optionalWords,
  instruction_files: optionalWords,
  mcp_servers: anything,
  parallel: anything,
  workers: anything,
});
const task = z.strictObject({
  ...shared,
  id: words.optional(),
  tags: optionalWords,
  enabled: z.boolean().optional(),
  timeout_seconds: seconds.optional(),
  context_dir: path.optional(),
  skill_directories: optionalWords,
  instruction_files: optionalWords,
  inputs: anything,
  expected: anything,
  checkpoints: anything,
});
const inputs = z.strictObject({
  prompt: words.optional(),
  prompt_file: path.optional(),
  follow_up_prompts: z.array(words).optional(),
  responder: anything,
  files: anything,
  context: anything,
  environment: variables,
  repos: anything,
  workdir: anything,
});
const responder = z.strictObject({ instructions: words, max_followups: z.int().min(1).optional(), model: anything });
const file = z.strictObject({ path, content: z.string().optional() });

interface Spec {
  top: SourceValue;
  own: z.infer<typeof spec>;
  settings: z.infer<typeof config>;
}

export function readWaza(top: SourceValue, scope: Scope): Scenario[] {
  const given = getChild(top, "config");
  const [own, settings] = [scope.read(spec, top), scope.read(config, given)];
  if (!own || !settings) return [];
  const { model, executor, inject_skill_body } = settings;
  scope.loseKeys(top, { metrics: '"metrics" and their thresholds: the report gives each rate with its interval.' });
  const jobs = '"parallel" and "workers": --jobs sets how many runs go at once.';
  if (settings.parallel) scope.lose(given.place(["parallel"]), jobs);
  scope.loseKeys(given, { workers: jobs });
  if (model) scope.lose(given.place(["model"]), describeModel(model));
  if (executor === "mock")
    scope.lose(given.place(["executor"]), 'the executor "mock". For a free run, add --rehearse.');
  if (inject_skill_body !== false)
    scope.lose(
      given.place(["inject_skill_body"]),
      "the skill's text in the system prompt: the agent has to find the skill.",
    );
  for (const hook of Object.keys(fields(own.hooks))) {
    const [place, what] = [top.place(["hooks", hook]), `the hook "${hook}", which is not run.`];
    if (hook.startsWith("before")) scope.loseGraded(place, what);
    else scope.lose(place, what);
  }
  const tasks = own.tasks_from ? readRows(top, own, scope) : listTasks(getChild(top, "tasks"), scope);
  return tasks.flatMap(({ part, folder }) => {
    const { id, name } = fields(part.value);
    const label = text(id) || (id === undefined ? text(name) : JSON.stringify(id));
    return readTask(part, folder, { top, own, settings }, scope.enterCase(label)) ?? [];
  });
}

/** `folder` is what the task's `prompt_file` is relative to. */
type Task = { part: SourceValue; folder: string };

function listTasks(list: SourceValue, scope: Scope): Task[] {
  const { suite, folder } = scope;
  const seen = new Set([scope.path, join(folder, TRIGGER_TESTS)]);
  return listChildren(list).flatMap((part): Task[] => {
    if (typeof part.value !== "string" && !("task_files" in fields(part.value))) return [{ part, folder }];
    const globs = [fields(part.value).task_files ?? part.value].flat().map(text);
    const paths = globs.flatMap((glob) => expandGlob(glob, folder));
    if (paths.length === 0)
      suite.refuse(part.place([]), `${globs.join(", ")} names no file in ${shortPath(folder)}. Check the path.`);
    return paths.flatMap((one) => {
      if (seen.has(one)) return [];
      seen.add(one);
      suite.withheld.add(one);
      suite.filesRead.add(one);
      const read = suite.parseFile(one);
      return read ? [{ part: read, folder: dirname(one) }] : [];
    });
  });
}

/** As in Go, a wildcard stands for a part of one name, and `**` is no different. */
function expandGlob(glob: string, folder: string): string[] {
  return listMatchingPaths(folder, relative(folder, resolve(folder, glob)).split("/")).filter(isFile);
}

function readRows(top: SourceValue, own: Spec["own"], scope: Scope): Task[] {
  const table = scope.find(own.tasks_from ?? "", top.place(["tasks_from"]));
  if (!table) return [];
  scope.suite.withheld.add(table);
  scope.suite.filesRead.add(table);
  const columns = { headings: { prompt: ["prompt"], id: ["id"], name: ["name"] }, required: ["prompt"] } as const;
  const rows = scope.suite.mistakes.attempt(() => readTable(table, shortPath(table), columns)) ?? [];
  const [from = 1, to] = own.range ?? [];
  return rows.slice(from - 1, to).flatMap(({ place, cells, others }, index) => {
    const values = new Map(Object.entries({ ...own.inputs, ...cells, ...others }));
    const prompt = cells.prompt.replace(
      /\{\{\s*\.Vars\.(\w+)\s*\}\}/g,
      (whole, key: string) => values.get(key) ?? whole,
    );
    const id = cells.id || cells.name || `row-${index + 1}`;
    if (!prompt.includes("{{"))
      return [{ part: { value: { id, inputs: { prompt } }, place: () => place }, folder: scope.folder }];
    scope.lose(place, `the task ${id}, whose template needs more than the values of {{.Vars.NAME}}.`);
    return [];
  });
}

function readTask(
  part: SourceValue,
  folder: string,
  { top, own: whole, settings }: Spec,
  scope: Scope,
): Scenario | null {
  const [given, place] = [getChild(part, "inputs"), part.place([])];
  if (fields(part.value).enabled === false) {
    scope.suite.lose(place, `the task ${scope.id}, which is not enabled.`);
    return null;
  }
  const [own, input] = [scope.read(task, part), scope.read(inputs, given)];
  if (!own || !input) return null;
  const promptFile = input.prompt_file && scope.readText(input.prompt_file, given.place(["prompt_file"]), [folder]);
  const prompt = input.prompt ?? promptFile?.trim();
  if (!prompt)
    return promptFile === null ? null : scope.suite.refuse(given.place([]), 'a task needs "inputs.prompt". Add it.');
  if (input.repos || input.workdir)
    scope.loseGraded(given.place([]), '"repos" and "workdir": no run gets the repositories.');
  for (const checkpoint of listChildren(getChild(part, "checkpoints")))
    scope.loseGraded(
      checkpoint.place([]),
      `a checkpoint, which grades one turn alone: ${JSON.stringify(checkpoint.value)}`,
    );

  // waza's --context-dir may name another folder of fixtures, and is not in the file.
  const roots = distinct([scope.folder, findCheckout(scope.folder)]);
  const fixtures = own.context_dir
    ? roots.map((root) => resolve(root, own.context_dir ?? ""))
    : [join(scope.folder, "fixtures"), ...roots];
  const instructions = [...toList(settings.instruction_files), ...toList(own.instruction_files)].flatMap((name) => {
    scope.lose(place, "instruction files as a system prompt: they go into the workspace's instruction file.");
    return scope.readText(name, place, fixtures) ?? [];
  });
  const installs = toList(own.skill_directories ?? settings.skill_directories)
    .map((name) => resolve(scope.folder, name))
    .flatMap(listSkillsAt);
  const { mocks, counts } = readWazaMocks(top, part, scope);
  const servers = readServers(getChild(getChild(top, "config"), "mcp_servers"), roots, scope);
  const isMocked = (name: string): boolean => Object.keys(mocks?.tools ?? {}).some((key) => key.startsWith(`${name}.`));
  return {
    scope,
    place,
    own: omitUndefined({
      prompt,
      replies: unlessEmpty(input.follow_up_prompts ?? []),
      user: input.responder ? readResponder(getChild(given, "responder"), scope) : undefined,
      tags: unlessEmpty(toList(own.tags).map(toPlainName)),
      repeats: settings.trials_per_task,
      timeout: own.timeout_seconds ?? settings.timeout_seconds ?? TIMEOUT_SECONDS,
      mocks,
    }),
    staging: { files: readFiles(given, fixtures, scope) },
    graders: [...readWazaGraders(top, part, { scope, fixtures }), ...counts],
    about: toList(whole.skill || undefined),
    installs,
    needs: toList(settings.required_skills),
    equipment: {
      env: unlessEmpty(keepPlainVariables(input.environment, given.place(["environment"]), scope)),
      mcp: unlessEmpty(Object.fromEntries(Object.entries(servers).filter(([name]) => !isMocked(name)))),
      instructions: instructions.join("\n\n").trim() || undefined,
    },
  };
}

function readResponder(part: SourceValue, scope: Scope): Scenario["own"]["user"] {
  const own = scope.read(responder, part);
  if (!own) return undefined;
  scope.lose(
    part.place([]),
    "a responder's abstaining as a failure: a user who cannot answer does not count against the skill.",
  );
  scope.loseKeys(part, { model: "the responder's model: the judge plays the user." });
  return omitUndefined({
    knows: own.instructions,
    max_replies: own.max_followups && Math.min(own.max_followups, LIMITS.replies),
  });
}

function readFiles(given: SourceValue, fixtures: readonly string[], scope: Scope): StagedFile[] {
  const context = getChild(given, "context");
  const { fixture, ...notes } = fields(context.value);
  if (unlessEmpty(notes))
    scope.lose(context.place([]), '"context", other than its "fixture". The agent is not told it.');
  const at = context.place(["fixture"]);
  const whole = text(fixture) && scope.find(text(fixture), at);
  const listed = listChildren(getChild(given, "files")).flatMap((part): StagedFile[] => {
    const [own, place] = [scope.read(file, part), part.place([])];
    if (own?.content) return [{ dest: own.path, place, content: own.content }];
    const source = own && scope.find(own.path, place, fixtures);
    return source ? [{ dest: own.path, place, source }] : [];
  });
  return [...(whole ? [{ source: whole, dest: isFolder(whole) ? "." : basename(whole), place: at }] : []), ...listed];
}
