// Removes what a bundle leaves out entirely, before anything is scrubbed: prompts, values, addresses and hidden tests.

import { isPackageRegistry } from "../../analysis/blocked.ts";
import { type Check, type Condition, listLeaves } from "../../model/check.ts";
import { type McpServer, type Mocks, NO_MOCKS } from "../../model/mocks.ts";
import type { CheckResult, PairResult, RunRecord } from "../../model/record.ts";
import type { Arm, Case, Trial } from "../../model/trial.ts";
import { slugify } from "../../trial/cases.ts";
import { type Fields, isFields, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { matchWholeWord, SECRET_NAME } from "./known.ts";
import type { ScrubRule } from "./rules.ts";

export const LEFT_OUT = "[left-out]";

/** Removes the values of arms' variables, headers and secret settings. A variable or header of just `${NAME}` stays. */
export function withoutValues(trial: Trial): Trial {
  const blank = (values: Record<string, string> = {}): Record<string, string> =>
    mapValues(values, (value) => (/^(Bearer )?\$\{\w+\}$/.test(value) ? value : LEFT_OUT));
  const inSettings = (settings: Fields): Fields =>
    mapValues(settings, (value, key) => {
      if (isFields(value)) return inSettings(value);
      return typeof value === "string" && SECRET_NAME.test(key) ? LEFT_OUT : value;
    });
  const blankServer = (server: McpServer): McpServer =>
    "url" in server ? { ...server, headers: blank(server.headers) } : { ...server, env: blank(server.env) };
  const inMocks = (mocks: Mocks | undefined): Mocks | undefined =>
    mocks && {
      ...mocks,
      servers: mapValues(mocks.servers, ({ input, from }) => ({
        input,
        from: from && { ...from, server: blankServer(from.server) },
      })),
    };
  const arms = trial.arms.map((arm) => ({
    ...arm,
    mocks: inMocks(arm.mocks),
    env: blank(arm.env),
    settings: mapValues(arm.settings ?? {}, inSettings),
    mcp: mapValues(arm.mcp ?? {}, blankServer),
  }));
  return { ...trial, arms, cases: trial.cases.map((one) => ({ ...one, mocks: inMocks(one.mocks) })) };
}

/** Replaces workers' names with numbers, since a worker is usually named after its machine. */
export function withoutWorkerNames(records: readonly RunRecord[]): RunRecord[] {
  const names = distinct(records.map(({ worker }) => worker));
  return records.map((run) => (run.worker ? { ...run, worker: `worker-${names.indexOf(run.worker) + 1}` } : run));
}

/** A question that nobody answered is part of the agent's answer. */
export function withoutQuestions(records: readonly RunRecord[]): RunRecord[] {
  return records.map((run) =>
    run.unanswered ? { ...run, unanswered: { ...run.unanswered, question: LEFT_OUT } } : run,
  );
}

/**
 * Removes the pairwise judge's words, which may retell a prompt, an answer or a file in a way that no rule would find.
 * A `raw` bundle has the prompts, answers and steps, so it keeps the words of a judge that was shown no file.
 */
export function withoutReasons({ cases }: Trial, records: readonly RunRecord[], raw: boolean): RunRecord[] {
  const questions = cases.flatMap(({ pairwise = [] }) => pairwise);
  const kept = new Set(
    questions.flatMap(({ name, sees, files }) => (raw && files.length === 0 && !sees.includes("diff") ? name : [])),
  );
  const blank = (pair: PairResult): PairResult => ({
    ...pair,
    detail: pair.detail && LEFT_OUT,
    orders: pair.orders.map((order) => ({ ...order, reason: LEFT_OUT })),
  });
  return records.map((run) =>
    run.pairs ? { ...run, pairs: run.pairs.map((pair) => (kept.has(pair.name) ? pair : blank(pair))) } : run,
  );
}

/**
 * Removes the lines that checks quote from files and answers, and the parts of checks, which quote them too. What a
 * failed command or test says may hold the tests' source or the agent's, so only a `raw` bundle keeps that.
 */
export function withoutFindings(records: readonly RunRecord[], raw: boolean): RunRecord[] {
  const strip = ({ failures, output, excerpts: _, parts = [], ...check }: CheckResult): CheckResult => {
    const kept = raw ? [...(failures ?? []), ...parts.flatMap((part) => part.failures ?? [])] : [];
    return { ...check, ...(kept.length > 0 && { failures: kept }), ...(raw && output && { output }) };
  };
  return records.map((run) => ({ ...run, checks: run.checks.map(strip) }));
}

/** Lists the refused addresses that are not public package registries. */
export function listPrivateAddresses(records: readonly RunRecord[]): string[] {
  return distinct(records.flatMap(({ blocked = [] }) => blocked)).filter((address) => !isPackageRegistry(address));
}

/** Numbers those addresses. An agent may have taken one from a private file, or spelled a secret into its name. */
export function withoutAddresses(records: readonly RunRecord[]): RunRecord[] {
  const marks = new Map(listPrivateAddresses(records).map((address, index) => [address, `[address-${index + 1}]`]));
  const rename = (address: string): string => marks.get(address) ?? address;
  return records.map((run) => {
    if (!run.blocked?.length) return run;
    // A check's detail names what its command was refused. A bare word there is more likely to be prose.
    const own = new Set(run.blocked.filter((address) => /[.:]/.test(address)));
    const inText = (text: string): string =>
      text.replace(/(?:\[[\da-f:.]+\]|[\w-]+(?:\.[\w-]+)*)(?::\d+)?/gi, (word) =>
        own.has(word) ? rename(word) : word,
      );
    return {
      ...run,
      blocked: run.blocked.map(rename),
      checks: run.checks.map((check) => ({ ...check, detail: inText(check.detail) })),
      observed_details: mapValues(run.observed_details ?? {}, inText),
    };
  });
}

/** Numbers the calls that no mock answered, for the same reason. */
export function withoutUnmatchedCalls(records: readonly RunRecord[]): RunRecord[] {
  const keys = distinct(records.flatMap(({ unmatched = [] }) => unmatched.map(({ key }) => key)));
  const marks = new Map(keys.map((key, index) => [key, `[call-${index + 1}]`]));
  return records.map((run) => {
    const unmatched = run.unmatched?.map(({ kind, key, forbidden }) => {
      const mark = marks.get(key) ?? LEFT_OUT;
      return { kind, call: mark, key: mark, forbidden };
    });
    return unmatched ? { ...run, unmatched } : run;
  });
}

export function withoutPrompts(trial: Trial): Trial {
  const arm = (one: Arm): Arm => ({
    ...one,
    instructions: one.instructions && LEFT_OUT,
    prompt_prefix: one.prompt_prefix && LEFT_OUT,
    mocks: one.mocks && NO_MOCKS,
  });
  const task = (one: Case): Case => ({
    ...one,
    prompt: LEFT_OUT,
    replies: one.replies?.map(() => LEFT_OUT),
    user: one.user && { ...one.user, wants: one.user.wants && LEFT_OUT, knows: one.user.knows && LEFT_OUT },
    vars: one.vars && mapValues(one.vars, () => LEFT_OUT),
    output_schema: one.output_schema && { description: LEFT_OUT },
    stubs: mapValues(one.stubs ?? {}, () => LEFT_OUT),
    mocks: one.mocks && NO_MOCKS,
    // Which arms had a script stays known, since a rehearsal's loads count only in those.
    scripts: mapValues(one.scripts, () => []),
  });
  return { ...trial, arms: trial.arms.map(arm), cases: trial.cases.map(task) };
}

/** Builds rules for prompts, which an error or a judge may quote. A very short one is everyday language. */
export function buildPromptRules({ arms, cases }: Trial): ScrubRule[] {
  return distinct([
    ...cases.flatMap(({ prompt, replies = [], user }) => [prompt, ...replies, user?.wants, user?.knows]),
    ...arms.flatMap((arm) => [arm.instructions, arm.prompt_prefix]),
  ])
    .map((prompt) => prompt.trim())
    .filter((prompt) => prompt.length >= 16)
    .flatMap((prompt) => distinct([prompt, prompt.replace(/\s+/g, " "), JSON.stringify(prompt).slice(1, -1)]))
    .map((find) => ({ kind: "prompt", mark: "[prompt]", find }));
}

/**
 * Gives a new id, by position, to each case that was named after a prompt that `isPrivate`. The prompts of `former`
 * cases are not known, so each of those gets a new id too.
 */
export function assignNeutralIds(
  { cases }: Trial,
  isPrivate: (prompt: string) => boolean,
  former: readonly string[],
): Map<string, string> {
  const all = [
    ...cases.map(({ id, prompt }) => ({
      id,
      reveals: [id, id.replace(/-\d+$/, "")].includes(slugify(prompt)) && isPrivate(prompt),
    })),
    ...former.map((id) => ({ id, reveals: true })),
  ];
  const taken = new Set(all.map(({ id }) => id));
  const renamed = all.flatMap(({ id, reveals }, index): [string, string][] => {
    let neutral = `case-${index + 1}`;
    while (taken.has(neutral)) neutral += "x";
    return reveals ? [[id, neutral]] : [];
  });
  return new Map(renamed);
}

/** Builds rules for the replaced ids, because `{case}` puts an id in paths and commands too. */
export function buildIdRules(ids: ReadonlyMap<string, string>): ScrubRule[] {
  return [...ids]
    .filter(([id]) => id.split("-").length > 2)
    .map(([id, mark]) => ({ kind: "prompt", mark, find: id.length >= 16 ? id : matchWholeWord(id) }));
}

const isHidden = (leaf: Condition): boolean => leaf.kind === "command" && Boolean(leaf.hidden);

export function hasHiddenTests({ cases, observe = [] }: Trial): boolean {
  return listLeaves([...cases.flatMap(({ checks }) => checks), ...observe]).some(isHidden);
}

/** Removes the names and output of hidden tests, which would give them away. Their results stay. */
export function withoutHiddenTests(
  trial: Trial,
  records: readonly RunRecord[],
): { trial: Trial; records: RunRecord[] } {
  const { observe = [] } = trial;
  const revealing = new Map(trial.cases.map(({ id, checks }) => [id, findHiddenTestUsers([...checks, ...observe])]));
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
      const reveals = (name: string): boolean => revealing.get(run.case)?.has(name) ?? false;
      return {
        ...run,
        checks: run.checks.map((check) => (reveals(check.name) ? result(check) : check)),
        observed_details: mapValues(run.observed_details ?? {}, (detail, name) =>
          reveals(name) ? brief(detail) : detail,
        ),
      };
    }),
  };
}

/** Finds the checks that use hidden tests, and the observations that name those checks and so repeat their detail. */
function findHiddenTestUsers(checks: readonly Check[]): Set<string> {
  const namesWith = (wanted: (leaf: Condition) => boolean): string[] =>
    checks.filter((check) => listLeaves([check]).some(wanted)).map(({ name }) => name);
  const names = new Set(namesWith(isHidden));
  for (const name of names)
    for (const other of namesWith((leaf) => leaf.kind === "named" && leaf.name === name)) names.add(other);
  return names;
}
