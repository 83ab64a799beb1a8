import { isFields, mapValues } from "../model/json.ts";
import { distinct } from "../model/lists.ts";
import { shellWord } from "../model/text.ts";
import type { Case, Check } from "../model/trial.ts";
import type { Report } from "./conform.ts";
import { overlayOf } from "./overlay.ts";
import type { CaseInput, CheckInput } from "./schema/case.ts";
import type { TrialFile } from "./schema/trial.ts";
import { listOf, type StubsInput } from "./schema/values.ts";
import { scriptsOf } from "./scripts.ts";
import type { Sources } from "./sources.ts";
import type { SubjectFinder } from "./subjects.ts";
import type { Path } from "./yaml.ts";

const TIMEOUT_SECONDS = 600;

export interface CaseContext {
  file: TrialFile;
  arms: readonly string[];
  subjectOf: SubjectFinder;
  sources: Sources;
  report: Report;
}

/** One case for each input, in order, so that a case's index is its place in the file. */
export function resolveCases(inputs: readonly CaseInput[], context: CaseContext): Case[] {
  const given = new Set(inputs.map((input) => input?.id));
  const ids = new Set<string>();
  const counts = new Map<string, number>();
  return inputs.map((input = {}, index) => {
    const base = input.id ?? slug(typeof input.prompt === "object" ? (input.prompt.file ?? "") : (input.prompt ?? ""));
    let id = base;
    while (!input.id && (ids.has(id) || given.has(id))) {
      counts.set(base, (counts.get(base) ?? 1) + 1);
      id = `${base}-${counts.get(base)}`;
    }
    if (ids.has(id)) context.report(["cases", index, "id"], `two cases have the id "${id}". Rename one.`);
    ids.add(id);
    return resolveCase(id, input, ["cases", index], context);
  });
}

function slug(prompt: string): string {
  const words = prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["case"];
  return [...words.slice(0, 5).join("-")].slice(0, 40).join("");
}

function resolveCase(
  id: string,
  given: CaseInput,
  at: Path,
  { file, arms, subjectOf, sources, report }: CaseContext,
): Case {
  const [own, defaults] = [withCaseId(given, id), withCaseId(file.defaults ?? {}, id)];
  const input = { ...defaults, ...own };
  const layers = [
    [defaults, ["defaults"]],
    [own, at],
  ] as const;
  const place = (key: keyof CaseInput): Path =>
    key in own ? [...at, key] : key in defaults ? ["defaults", key] : [key];

  const checks = checksOf(
    layers.flatMap(([layer]) => listOf(layer.checks)),
    place("checks"),
    report,
  );
  // To name a case's skill, with nothing else to measure, is to expect it.
  const should = "should_trigger" in input ? input.should_trigger : own.skill && checks.length === 0 ? true : undefined;
  for (const key of ["before", "then_reads"] as const) {
    if (own[key] && !(should ?? "should_trigger" in input))
      report([...at, key], `"${key}" counts only with "should_trigger: true". Set that, or remove it.`);
  }
  const skill = subjectOf(input.skill ?? file.skill, place("skill"));
  const workspace = input.workspace ?? file.workspace;
  const { before, then_reads }: CaseInput = should ? input : {};
  return {
    id,
    prompt: sources.text(input.prompt, place("prompt")) ?? "",
    tags: distinct(layers.flatMap(([layer]) => listOf(layer.tags))),
    workspace: [
      workspace && sources.workspace(workspace, place("workspace")),
      ...layers.map(([layer, where]) => layer.files && overlayOf(layer.files, [...where, "files"], sources, report)),
    ].flatMap((hash) => hash || []),
    skill,
    expectation:
      should === undefined
        ? null
        : { should_trigger: should, before: before ?? "default", then_reads: listOf(then_reads) },
    checks,
    stubs: Object.assign(
      stubsOf(file.stubs, ["stubs"], sources),
      ...layers.map(([layer, where]) => stubsOf(layer.stubs, [...where, "stubs"], sources)),
    ),
    repeats: input.repeats ?? null,
    timeout: input.timeout ?? file.timeout ?? TIMEOUT_SECONDS,
    scripts: scriptsOf(input.script, place("script"), arms, skill?.name ?? "", report),
  };
}

/** Fills `{case}` in wherever a path is. */
function withCaseId(input: CaseInput, id: string): CaseInput {
  const inPath = (value: unknown): unknown =>
    typeof value === "string"
      ? value.replaceAll("{case}", () => id)
      : Array.isArray(value)
        ? value.map(inPath)
        : inFile(value);
  const inFile = (value: unknown): unknown =>
    isFields(value) ? mapValues(value, (item, key) => (key === "file" ? inPath(item) : inFile(item))) : value;
  const fill = (value: unknown, key: string): unknown =>
    ["workspace", "files", "then_reads", "skill"].includes(key)
      ? inPath(value)
      : ["prompt", "stubs"].includes(key)
        ? inFile(value)
        : value;
  return mapValues(input, fill);
}

function checksOf(inputs: readonly CheckInput[], at: Path, report: Report): Check[] {
  const names = new Set<string>();
  return inputs.map(({ name = "first_lookup", dimension = "process", first_lookup: given }) => {
    if (names.has(name)) report(at, `two checks are called "${name}". Give each a "name" of its own.`);
    names.add(name);
    const { is, ignore } = typeof given === "object" && !Array.isArray(given) ? given : { is: given, ignore: [] };
    return { name, dimension, first_lookup: { is: listOf(is), ignore: listOf(ignore) } };
  });
}

function stubsOf(given: StubsInput | undefined, at: Path, sources: Sources): Record<string, string> {
  const texts = isFields(given)
    ? mapValues(given, (text, name) => sources.text(text, [...at, name]) ?? "")
    : Object.fromEntries(listOf(given).map((name) => [name, ""]));
  return mapValues(texts, (text) =>
    text.startsWith("#!") ? text : `#!/bin/sh\n${text && `printf '%s\\n' ${shellWord(text.trimEnd())}\n`}`,
  );
}
