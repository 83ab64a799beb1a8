// What a bundle leaves out whole, before anything is scrubbed.
import { type Check, type Condition, leavesOf } from "../../model/check.ts";
import type { CheckResult, RunRecord } from "../../model/record.ts";
import type { Arm, Case, Trial } from "../../model/trial.ts";
import { slug } from "../../trial/cases.ts";
import { type Fields, isFields, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { SECRET_NAME, wholeWord } from "./known.ts";
import type { Rule } from "./rules.ts";

export const LEFT_OUT = "[left-out]";

/** An arm's variables and headers keep their names, and a value that only says `${NAME}`. */
export function withoutValues(trial: Trial): Trial {
  const blank = (values: Record<string, string> = {}): Record<string, string> =>
    mapValues(values, (value) => (/^(Bearer )?\$\{\w+\}$/.test(value) ? value : LEFT_OUT));
  const inSettings = (settings: Fields): Fields =>
    mapValues(settings, (value, key) => {
      if (isFields(value)) return inSettings(value);
      return typeof value === "string" && SECRET_NAME.test(key) ? LEFT_OUT : value;
    });
  const arms = trial.arms.map((arm) => ({
    ...arm,
    env: blank(arm.env),
    settings: mapValues(arm.settings ?? {}, inSettings),
    mcp: mapValues(arm.mcp ?? {}, (server) =>
      "url" in server ? { ...server, headers: blank(server.headers) } : { ...server, env: blank(server.env) },
    ),
  }));
  return { ...trial, arms };
}

/** A worker is usually named after its machine. Numbers still tell them apart. */
export function withoutWorkerNames(records: readonly RunRecord[]): RunRecord[] {
  const names = distinct(records.map(({ worker }) => worker));
  return records.map((run) => (run.worker ? { ...run, worker: `worker-${names.indexOf(run.worker) + 1}` } : run));
}

export function withoutPrompts(trial: Trial): Trial {
  const arm = (one: Arm): Arm => ({
    ...one,
    instructions: one.instructions && LEFT_OUT,
    prompt_prefix: one.prompt_prefix && LEFT_OUT,
  });
  const task = (one: Case): Case => ({
    ...one,
    prompt: LEFT_OUT,
    vars: one.vars && mapValues(one.vars, () => LEFT_OUT),
    output_schema: one.output_schema && { description: LEFT_OUT },
    stubs: mapValues(one.stubs ?? {}, () => LEFT_OUT),
    scripts: {},
  });
  return { ...trial, arms: trial.arms.map(arm), cases: trial.cases.map(task) };
}

/** An error or a judge may quote a prompt. One of a word or two is everyday language. */
export function promptRules({ arms, cases }: Trial): Rule[] {
  return distinct([
    ...cases.map(({ prompt }) => prompt),
    ...arms.flatMap((arm) => [arm.instructions, arm.prompt_prefix]),
  ])
    .map((prompt) => prompt.trim())
    .filter((prompt) => prompt.length >= 16)
    .flatMap((prompt) => distinct([prompt, prompt.replace(/\s+/g, " "), JSON.stringify(prompt).slice(1, -1)]))
    .map((find) => ({ kind: "prompt", mark: "[prompt]", find }));
}

/**
 * New ids, by position, for the cases that were named after a prompt that `isPrivate`. The prompts of `former` cases
 * are not known, so each of those gets one.
 */
export function neutralIds(
  { cases }: Trial,
  isPrivate: (prompt: string) => boolean,
  former: readonly string[],
): Map<string, string> {
  const all = [
    ...cases.map(({ id, prompt }) => ({
      id,
      tells: [id, id.replace(/-\d+$/, "")].includes(slug(prompt)) && isPrivate(prompt),
    })),
    ...former.map((id) => ({ id, tells: true })),
  ];
  const taken = new Set(all.map(({ id }) => id));
  const renamed = all.flatMap(({ id, tells }, index): [string, string][] => {
    let neutral = `case-${index + 1}`;
    while (taken.has(neutral)) neutral += "x";
    return tells ? [[id, neutral]] : [];
  });
  return new Map(renamed);
}

/** `{case}` puts an id in paths and commands too. */
export function idRules(ids: ReadonlyMap<string, string>): Rule[] {
  return [...ids]
    .filter(([id]) => id.split("-").length > 2)
    .map(([id, mark]) => ({ kind: "prompt", mark, find: id.length >= 16 ? id : wholeWord(id) }));
}

const isHidden = (leaf: Condition): boolean => leaf.kind === "command" && Boolean(leaf.hidden);

export function hasHiddenTests({ cases, observe = [] }: Trial): boolean {
  return leavesOf([...cases.flatMap(({ checks }) => checks), ...observe]).some(isHidden);
}

/** The names and the output of hidden tests give them away. Their results stay. */
export function withoutHiddenTests(
  trial: Trial,
  records: readonly RunRecord[],
): { trial: Trial; records: RunRecord[] } {
  const { observe = [] } = trial;
  const telling = new Map(trial.cases.map(({ id, checks }) => [id, restingOnHidden([...checks, ...observe])]));
  const brief = (detail: string): string => `${/^Exit \d+/i.exec(detail)?.[0] ?? "Hidden tests"}: ${LEFT_OUT}`;
  const result = (check: CheckResult): CheckResult => ({
    ...check,
    detail: brief(check.detail),
    tests: check.tests?.map(({ status }) => ({ name: LEFT_OUT, status })),
  });
  const unnamed = <T extends Condition>(one: T): T => {
    if ("of" in one) return { ...one, of: one.of.map(unnamed) };
    return one.kind === "command" && one.hidden ? { ...one, tests: one.tests.map(() => LEFT_OUT) } : one;
  };
  return {
    trial: {
      ...trial,
      cases: trial.cases.map((one) => ({ ...one, checks: one.checks.map(unnamed) })),
      observe: observe.map(unnamed),
    },
    records: records.map((run) => {
      const tells = (name: string): boolean => telling.get(run.case)?.has(name) ?? false;
      return {
        ...run,
        checks: run.checks.map((check) => (tells(check.name) ? result(check) : check)),
        observed_details: mapValues(run.observed_details ?? {}, (detail, name) =>
          tells(name) ? brief(detail) : detail,
        ),
      };
    }),
  };
}

/** An observation that names a check takes over its detail. */
function restingOnHidden(checks: readonly Check[]): Set<string> {
  const namesWith = (wanted: (leaf: Condition) => boolean): string[] =>
    checks.filter((check) => leavesOf([check]).some(wanted)).map(({ name }) => name);
  const names = new Set(namesWith(isHidden));
  for (const name of names)
    for (const other of namesWith((leaf) => leaf.kind === "named" && leaf.name === name)) names.add(other);
  return names;
}
