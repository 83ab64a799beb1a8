// Reads an eval file of Vally, with the environments and parameters of the `.vally.yaml` above it.
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { type Fields, fields, isFields, mapValues, text } from "../../../util/json.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { repeats, toList, words } from "../../../util/schema-values.ts";
import { clip } from "../../../util/text.ts";
import { readDataFile } from "../../data-file.ts";
import { Numeral } from "../../yaml-values.ts";
import { listFoldersAround } from "../locate.ts";
import {
  anything,
  getChild,
  listChildren,
  omitUndefined,
  optionalWords,
  type SourceValue,
  unlessEmpty,
} from "../values.ts";
import { buildCallRule, countTools, readCriteria } from "./checks.ts";
import { describeModel } from "./equipment.ts";
import { type Grader, LOST_JUDGE_SETTINGS, type Scenario, type Scope, SUBJECT } from "./scope.ts";
import { readEnvironment, readHiddenFiles } from "./vally-environment.ts";
import { duration, readVallyGraders, toSeconds } from "./vally-graders.ts";
import { convertSimulation } from "./vally-simulation.ts";

/** Vally's own defaults. */
const TIMEOUT = "2m";
const CONFIG_LEVELS = 10;

const shared = {
  description: anything,
  tags: anything,
  environment: anything,
  agent_environment: anything,
  grading_environment: anything,
  config: anything,
};
const spec = z.strictObject({
  ...shared,
  name: anything,
  version: anything,
  type: anything,
  defaults: anything,
  scoring: anything,
  stimuli: anything,
});
const settings = z.strictObject({
  runs: repeats.optional(),
  timeout: duration,
  model: words.optional(),
  executor: anything,
  reasoning_effort: anything,
  judge_model: anything,
  judge_reasoning_effort: anything,
  judge_provider: anything,
});
const scoring = z.strictObject({
  threshold: z.number().min(0).max(1).optional(),
  weights: z.record(words, z.number().min(0)).optional(),
  timeout: anything,
});
const stimulus = z.strictObject({
  ...shared,
  name: words,
  prompt: words.optional(),
  turns: z.array(words).min(1).optional(),
  runs: repeats.optional(),
  expect_activation: z.boolean().optional(),
  graders: anything,
  rubric: anything,
  constraints: anything,
  simulation: anything,
  attachments: optionalWords,
  golden_patch: anything,
});
const constraints = z.strictObject({
  max_duration: duration,
  max_agent_duration: duration,
  max_turns: anything,
  max_tokens: anything,
  expect_tools: optionalWords,
  reject_tools: optionalWords,
  expect_skills: optionalWords,
  reject_skills: optionalWords,
});

const LOST_SETTINGS = {
  reasoning_effort: '"reasoning_effort": each host uses its own.',
  judge_model: LOST_JUDGE_SETTINGS,
  judge_reasoning_effort: LOST_JUDGE_SETTINGS,
  judge_provider: LOST_JUDGE_SETTINGS,
};
const LOST_CONSTRAINTS = {
  max_turns: '"max_turns", which Vally does not enforce either.',
  max_tokens: '"max_tokens", which Vally does not enforce either.',
  max_agent_duration: '"max_agent_duration" as a gentle stop: a run that reaches it fails.',
};

interface Spec {
  top: SourceValue;
  /** The project's configuration and its folder. */
  project: { config: SourceValue; folder: string } | null;
  defaults: z.infer<typeof settings>;
  scoring: z.infer<typeof scoring>;
}

export function readVally(written: SourceValue, scope: Scope): Scenario[] {
  const path = listFoldersAround(scope.folder, CONFIG_LEVELS)
    .map((folder) => join(folder, ".vally.yaml"))
    .find(isFile);
  const config = path ? readSettingsFile(path, scope) : null;
  const own = scope.path.replace(/\.ya?ml$/i, ".params.yaml");
  if (isFile(own)) scope.suite.withheld.add(own);
  const values = [config, readSettingsFile(own, scope)].map((part) => fields(fields(part?.value).params));
  const top = { ...written, value: fillParameters(written, Object.assign({}, ...values), scope) };
  scope.read(spec, top);
  const defaults = {
    ...readSettings(getChild(top, "config"), scope),
    ...readSettings(getChild(top, "defaults"), scope),
  };
  const whole: Spec = {
    top,
    project: path && config ? { config, folder: dirname(path) } : null,
    defaults,
    scoring: scope.read(scoring, getChild(top, "scoring")) ?? {},
  };
  scope.loseKeys(getChild(top, "scoring"), {
    threshold: '"threshold" for the mean of the whole file: it decides each run, and sets no gate.',
    timeout: "a time limit for all of a run's graders together.",
  });
  return listChildren(getChild(top, "stimuli")).flatMap(
    (part) => readStimulus(part, whole, scope.enterCase(String(fields(part.value).name ?? ""))) ?? [],
  );
}

/** A list of a parameter's values may have Vally's own tag, `!zip`. */
function readSettingsFile(path: string, { suite }: Scope): SourceValue | null {
  if (!isFile(path)) return null;
  suite.filesRead.add(path);
  return suite.parse(() => {
    const located = readDataFile(path, shortPath(path));
    return { ...located, problems: located.problems.filter(({ message }) => !message.includes('"!zip"')) };
  });
}

/** Fills in `${KEY}` and `${KEY=default}`. `$${` stands for `${`. */
function fillParameters(part: SourceValue, values: Fields, scope: Scope): unknown {
  const { value, place } = part;
  const fill = (key: string | number): unknown => fillParameters(getChild(part, key), values, scope);
  if (Array.isArray(value)) return value.map((_, index) => fill(index));
  if (isFields(value) && !(value instanceof Numeral)) return mapValues(value, (_, key) => fill(key));
  if (typeof value !== "string") return value;
  return value.replace(/\$\$\{|\$\{([A-Za-z_]\w*)(?:=([^}]*))?\}/g, (whole, key?: string, fallback?: string) => {
    if (!key) return "${";
    const given = Object.hasOwn(values, key) ? values[key] : fallback;
    const [first, ...others] = [given].flat();
    if (first === undefined) scope.lose(place([]), `a value for the parameter ${whole}, which stays as it is written.`);
    if (others.length > 0) scope.lose(place([]), `the other values of the parameter ${key}: only its first is used.`);
    return first instanceof Numeral ? first.written : String(first ?? whole);
  });
}

function readSettings(part: SourceValue, scope: Scope): z.infer<typeof settings> {
  const own = scope.read(settings, part) ?? {};
  scope.loseKeys(part, LOST_SETTINGS);
  if (own.model) scope.lose(part.place(["model"]), describeModel(own.model));
  const executor = text(fields(own.executor).name ?? own.executor);
  if (executor && (executor !== "copilot-sdk" || fields(own.executor).config))
    scope.lose(
      part.place(["executor"]),
      `the executor "${clip(executor, 60)}" and its settings: each host runs as it is.`,
    );
  return own;
}

function readStimulus(part: SourceValue, whole: Spec, scope: Scope): Scenario | null {
  const {
    top,
    project,
    scoring: { threshold, weights = {} },
  } = whole;
  const own = scope.read(stimulus, part);
  const limits = scope.read(constraints, getChild(part, "constraints"));
  if (!own || !limits) return null;
  const [prompt, ...replies] = own.turns ?? toList(own.prompt);
  if (!prompt) return scope.suite.refuse(part.place([]), 'a stimulus needs "prompt" or "turns". Add one.');
  scope.loseKeys(getChild(part, "constraints"), LOST_CONSTRAINTS);
  const { runs, timeout = TIMEOUT } = { ...whole.defaults, ...readSettings(getChild(part, "config"), scope) };
  const { staging, installs, env, servers } = readEnvironment([top, part], project, scope);
  for (const given of toList(own.attachments)) {
    const [place, dest] = [part.place(["attachments"]), basename(given)];
    const source = scope.find(given, place);
    if (source) staging.files.push({ source, dest, place });
    scope.loseGraded(place, `${dest} as an attachment to the prompt: it is put in the workspace.`);
  }
  scope.loseKeys(getChild(part, "golden_patch"), { inline: "a solution that is written inline. Give it as a path." });
  const hidden = readHiddenFiles([top, part], scope);
  const criteria = readCriteria(getChild(part, "rubric"));
  const typed = readVallyGraders(part, { scope, criteria, hidden, lastTurn: replies.length });
  // A type's weight is shared by its graders, and a type that has none counts for nothing.
  const weigh = (type: string): number =>
    unlessEmpty(weights) ? (weights[type] ?? 0) / typed.filter((one) => one.type === type).length : 1;
  const place = part.place(["constraints"]);
  const graders: Grader[] = [
    ...typed.map(({ type, ...grader }) => ({ ...grader, weight: weigh(type) })),
    { name: "tools", place, ...buildCallRule(countTools(toList(limits.expect_tools), toList(limits.reject_tools))) },
    { name: "skills", place, loads: toList(limits.expect_skills), avoids: toList(limits.reject_skills) },
  ];
  if (own.expect_activation !== undefined)
    graders.push({ name: "activation", place, [own.expect_activation ? "loads" : "avoids"]: [SUBJECT] });
  const { mocks, real } = convertSimulation(getChild(part, "simulation"), servers, scope);
  const tags = [top, part].map((one) => getChild(one, "tags"));
  return {
    scope,
    place: part.place([]),
    own: omitUndefined({
      prompt,
      replies: unlessEmpty(replies),
      tags: unlessEmpty(convertTags(tags, scope)),
      repeats: own.runs ?? runs,
      timeout: toSeconds(limits.max_duration ?? limits.max_agent_duration ?? timeout),
      mocks,
      solution: text(fields(own.golden_patch).path) || undefined,
    }),
    staging,
    graders,
    threshold,
    about: tags
      .toReversed()
      .map(({ value }) => text(fields(value).skill))
      .filter(Boolean),
    installs,
    equipment: { env: unlessEmpty(env), mcp: unlessEmpty(real) },
  };
}

/** Each tag becomes `key=value`, as Vally's own --tag takes it. Some executors keep their settings in tags. */
function convertTags(parts: readonly SourceValue[], scope: Scope): string[] {
  const byKey = new Map(
    parts.flatMap((part) => Object.keys(fields(part.value)).map((key) => [key, getChild(part, key)])),
  );
  return [...byKey].flatMap(([key, part]) =>
    listChildren(part).flatMap(({ value }) => {
      const tag = `${key}=${value instanceof Numeral ? value.written : String(value)}`;
      if (/^[^,{\p{Cc}]{0,99}[^\s,\]}]$/u.test(tag)) return tag;
      scope.lose(part.place([]), `the tag "${clip(key, 60)}", whose value is no name.`);
      return [];
    }),
  );
}
