import type { Script, Step } from "../model/script.ts";
import type { Arm, Case, Skill } from "../model/trial.ts";
import type { Report } from "./conform.ts";
import { suggestion } from "./nearest.ts";
import { type CaseInput, itemsOf, type StepInput, type TurnInput } from "./schema.ts";
import type { Sources } from "./sources.ts";
import type { Path } from "./yaml.ts";

/** What every case takes from the top of the file. */
export interface Shared {
  subject: Skill | null;
  workspace: string[];
  repeats: number;
  timeout: number;
  arms: readonly Arm[];
}

export function resolveCases(inputs: readonly CaseInput[], shared: Shared, sources: Sources, report: Report): Case[] {
  const given = new Set(inputs.map((input) => input?.id));
  const ids = new Set<string>();
  return inputs.flatMap((input, index) => {
    if (!input) return [];
    const at = ["cases", index];
    let id = input.id ?? slug(input.prompt ?? "");
    for (let n = 2, base = id; !input.id && (ids.has(id) || given.has(id)); n++) id = `${base}-${n}`;
    if (ids.has(id)) report([...at, "id"], `two cases have the id "${id}". Rename one.`);
    ids.add(id);
    return [resolveCase(id, input, at, shared, sources, report)];
  });
}

function slug(prompt: string): string {
  const words = prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["case"];
  return [...words.slice(0, 5).join("-")].slice(0, 40).join("");
}

function resolveCase(id: string, input: CaseInput, at: Path, shared: Shared, sources: Sources, report: Report): Case {
  const { should_trigger, before, then_reads } = input;
  for (const key of ["before", "then_reads"] as const) {
    const isPositive = should_trigger ?? "should_trigger" in input;
    if (input[key] && !isPositive)
      report([...at, key], `"${key}" counts only with "should_trigger: true". Set that, or remove it.`);
  }
  const globs = [then_reads ?? []].flat().filter(Boolean);
  return {
    id,
    prompt: input.prompt ?? "",
    tags: [input.tags ?? []].flat(),
    workspace: [...shared.workspace, ...(input.files ? [sources.overlay(input.files, [...at, "files"])] : [])],
    skill: shared.subject,
    expectation:
      should_trigger === undefined ? null : { should_trigger, before: before ?? "default", then_reads: globs },
    repeats: shared.repeats,
    timeout: input.timeout ?? shared.timeout,
    scripts: scriptsOf(input.script, [...at, "script"], shared, report),
  };
}

function scriptsOf(
  given: CaseInput["script"],
  at: Path,
  { arms, subject }: Shared,
  report: Report,
): Record<string, Script> {
  if (!given) return {};
  const names = arms.map(({ name }) => name);
  const script = (turns: TurnInput[]): Script =>
    turns.map((turn) =>
      itemsOf(turn, []).flatMap(([step]) => (step ? [stepOf(step, subject?.name ?? "", script)] : [])),
    );
  if (Array.isArray(given)) return Object.fromEntries(names.map((name) => [name, script(given)]));
  for (const name of Object.keys(given).filter((key) => !names.includes(key))) {
    report(
      [...at, name],
      `"script" is a list of turns, or a map from arms to lists, and there is no arm "${name}". ${suggestion(name, names, "arms")}`,
    );
  }
  return Object.fromEntries(Object.entries(given).map(([name, turns]) => [name, script(turns)]));
}

function stepOf(step: StepInput, subject: string, script: (turns: TurnInput[]) => Script): Step {
  const { load, write, call, delegate } = step;
  if (load) return { load: load === true ? subject : load };
  if (write)
    return {
      write: { content: "Written in a rehearsal.\n", ...(typeof write === "string" ? { path: write } : write) },
    };
  if (call) return { call: { tool: call.tool, input: call.input ?? {} } };
  return delegate ? { delegate: script(delegate) } : (step as Step);
}
