// Resolves a trial file's cases: assigns ids, applies `defaults`, and snapshots the files that each one names.

import { withClaim } from "../checks/claim.ts";
import { mergeMocks } from "../model/mocks.ts";
import type { Case } from "../model/trial.ts";
import { type Fields, isFields, mapValues } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { type StubsInput, toItemsWithPaths, toList } from "../util/schema-values.ts";
import { shellQuote } from "../util/text.ts";
import { resolveChecks } from "./checks.ts";
import { resolveConversation } from "./conversation.ts";
import type { Mistakes } from "./mistakes.ts";
import { mapMockPaths, resolveMocks } from "./mocks.ts";
import { snapshotOverlay } from "./overlays.ts";
import type { CaseInput } from "./schema/case.ts";
import type { TrialFile } from "./schema/trial.ts";
import { resolveScripts } from "./scripts.ts";
import type { SubjectFinder } from "./skills.ts";
import type { GivenSolution } from "./solutions.ts";
import type { Sources } from "./sources.ts";
import { resolveJsonSchema } from "./user-schema.ts";
import { fillCasePrompt } from "./vars.ts";
import type { Workspaces } from "./workspaces.ts";
import type { Path } from "./yaml.ts";

const TIMEOUT_SECONDS = 600;

export interface CaseContext {
  file: TrialFile;
  arms: readonly string[];
  findSubject: SubjectFinder;
  workspaces: Workspaces;
  /** Each case's `solution` is appended here. */
  solutions: GivenSolution[];
  sources: Sources;
  mistakes: Mistakes;
}

/** Returns one case for each input, in order, so that a case's index is also its index in the file. */
export function resolveCases(inputs: readonly CaseInput[], context: CaseContext): Case[] {
  const given = new Set(inputs.map((input) => input?.id));
  const ids = new Set<string>();
  const counts = new Map<string, number>();
  return inputs.map((input = {}, index) => {
    const base =
      input.id ?? slugify(typeof input.prompt === "object" ? (input.prompt.file ?? "") : (input.prompt ?? ""));
    let id = base;
    while (!input.id && (ids.has(id) || given.has(id))) {
      counts.set(base, (counts.get(base) ?? 1) + 1);
      id = `${base}-${counts.get(base)}`;
    }
    if (ids.has(id)) context.sources.report(["cases", index, "id"], `two cases have the id "${id}". Rename one.`);
    ids.add(id);
    return resolveCase(id, input, ["cases", index], context);
  });
}

export function slugify(prompt: string): string {
  const words = prompt
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? ["case"];
  return [...words.slice(0, 5).join("-")].slice(0, 40).join("");
}

function resolveCase(id: string, given: CaseInput, at: Path, context: CaseContext): Case {
  const { file, arms, findSubject, sources } = context;
  const [own, defaults] = [withCaseId(given, id), withCaseId(file.defaults ?? {}, id)];
  const input = { ...defaults, ...own };
  const layers = [
    [defaults, ["defaults"]],
    [own, at],
  ] as const;
  const place = (key: keyof CaseInput): Path =>
    key in own ? [...at, key] : key in defaults ? ["defaults", key] : [key];

  const written = layers.flatMap(([layer, where]) => toItemsWithPaths(layer.checks, [...where, "checks"]));
  const mounted = context.workspaces.resolvePath(input.workspace ?? file.workspace, place("workspace"));
  const checks = resolveChecks(written, context, mounted);
  const output_schema = resolveOutputSchema(input, place, sources);
  // The schema is checked only beside other checks. Alone, it would give a trigger case a pass rate and a baseline.
  if (
    input.output_schema &&
    output_schema &&
    checks.length > 0 &&
    checks.every(({ name }) => name !== "output_schema")
  ) {
    const rules = { contains: [], excludes: [], matches: [], schema: output_schema };
    checks.push({ name: "output_schema", dimension: "outcome", kind: "answer", rules });
  }
  // A case that names its skill and has no checks expects that skill to load.
  const should = "should_trigger" in input ? input.should_trigger : own.skill && checks.length === 0 ? true : undefined;
  for (const key of ["before", "then_reads"] as const) {
    if (own[key] && !(should ?? "should_trigger" in input))
      sources.report([...at, key], `"${key}" counts only with "should_trigger: true". Set that, or remove it.`);
  }
  const skill = findSubject(input.skill ?? file.skill, place("skill"));
  const from = input.workspace ?? file.workspace;
  const workspace = from ? context.workspaces.resolve(from, place("workspace")) : null;
  if (input.solution) context.solutions.push({ id, files: input.solution, at: place("solution") });
  const { before, then_reads }: CaseInput = should ? input : {};
  const values = layers.map(([layer, where]) =>
    mapValues(layer.vars ?? {}, (value, name) =>
      typeof value === "string" ? value : (sources.readText(value, [...where, "vars", name]) ?? ""),
    ),
  );
  const vars: Case["vars"] = input.vars && Object.assign({}, ...values);
  return {
    id,
    prompt: fillCasePrompt(
      sources.readText(input.prompt, place("prompt")) ?? "",
      vars,
      place("prompt"),
      sources.report,
    ),
    vars,
    ...resolveConversation(input, vars, place, sources),
    tags: distinct(layers.flatMap(([layer]) => toList(layer.tags))),
    workspace: [
      workspace?.name,
      ...layers.map(([layer, where]) => layer.files && snapshotOverlay(layer.files, [...where, "files"], sources)),
    ].flatMap((hash) => hash || []),
    origin: workspace?.origin,
    ...(mounted && { at: mounted }),
    skill,
    expectation:
      should === undefined
        ? null
        : { should_trigger: should, before: before ?? "default", then_reads: toList(then_reads) },
    checks,
    output_schema,
    claim: input.claim ?? false,
    stubs: Object.assign(
      resolveStubs(file.stubs, ["stubs"], sources),
      ...layers.map(([layer, where]) => resolveStubs(layer.stubs, [...where, "stubs"], sources)),
    ),
    mocks: mergeMocks(
      ...layers.map(([layer, where]) => resolveMocks(layer.mocks, [...where, "mocks"], sources, context.mistakes)),
    ),
    repeats: input.repeats ?? null,
    timeout: input.timeout ?? file.timeout ?? TIMEOUT_SECONDS,
    ...(file.max_requests && { max_requests: file.max_requests }),
    scripts: resolveScripts(input.script, place("script"), arms, skill?.name ?? "", sources.report),
  };
}

/** Replaces `{case}` by the case's id in every value that is a path. */
function withCaseId(input: CaseInput, id: string): CaseInput {
  const inPath = (value: unknown): unknown =>
    typeof value === "string"
      ? value.replaceAll("{case}", () => id)
      : Array.isArray(value)
        ? value.map(inPath)
        : inFile(value);
  const inFile = (value: unknown): unknown =>
    isFields(value)
      ? mapValues(value, (item, key) => (key === "file" ? inPath(item) : inFile(item)))
      : Array.isArray(value)
        ? value.map(inFile)
        : value;
  const everywhere = (value: unknown): unknown =>
    isFields(value) ? mapValues(value, everywhere) : Array.isArray(value) ? value.map(everywhere) : inPath(value);
  const fill = (value: unknown, key: string): unknown => {
    if (key === "solution" && isFields(value) && typeof value.run === "string") return everywhere(value);
    if (key === "mocks") return mapMockPaths(value, (path) => path.replaceAll("{case}", () => id));
    if (["solution", "files", "then_reads", "skill", "output_schema"].includes(key)) return inPath(value);
    return ["checks", "workspace"].includes(key)
      ? everywhere(value)
      : ["prompt", "replies", "user", "stubs", "vars"].includes(key)
        ? inFile(value)
        : value;
  };
  return mapValues(input, fill);
}

/** Resolves the JSON Schema that the agent is asked to answer in. */
function resolveOutputSchema(input: CaseInput, place: (key: keyof CaseInput) => Path, sources: Sources): Fields | null {
  const schema = resolveJsonSchema(input.output_schema, place("output_schema"), sources);
  if (input.claim && schema && (schema.type ?? "object") !== "object")
    sources.report(place("claim"), '"claim" adds a property to "output_schema", which must then be of type object.');
  return input.claim ? withClaim(schema) : schema;
}

function resolveStubs(given: StubsInput | undefined, at: Path, sources: Sources): Record<string, string> {
  const texts = isFields(given)
    ? mapValues(given, (text, name) => sources.readText(text, [...at, name]) ?? "")
    : Object.fromEntries(toList(given).map((name) => [name, ""]));
  return mapValues(texts, (text) =>
    text.startsWith("#!") ? text : `#!/bin/sh\n${text && `printf '%s\\n' ${shellQuote(text.trimEnd())}\n`}`,
  );
}
