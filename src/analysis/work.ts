// Summarizes what one row's runs did beyond loading a skill: their checks, observations, claims and efficiency.
import type { Dimension } from "../model/check.ts";
import type { CheckResult, RunRecord } from "../model/record.ts";
import { mean } from "../stats/distributions.ts";
import type { Rate } from "../stats/rate.ts";
import { countBy, distinct, groupByValue } from "../util/lists.ts";
import { computeRate } from "./measures.ts";

export interface CheckSummary {
  name: string;
  dimension: Dimension;
  passed: number;
  measured: number;
  /** Runs in which the check's result is not known. Errors are not counted. */
  unknown: number;
  /** The commonest reason for which the check failed or, if it never did, was not known. */
  why: string | null;
  /** For `first_lookup`: how often each tool or program ran first, and how often the model tried it first. */
  first: Record<string, number> | null;
  tried: Record<string, number> | null;
}

export function summarizeChecks(records: readonly RunRecord[]): CheckSummary[] {
  const results = records.flatMap(({ status, checks }) => (status === "error" ? [] : checks));
  const tool = (lookup: string | null | undefined): string => lookup?.split(" ")[0] ?? "none";
  return [...groupByValue(results, ({ name }) => name).values()].map((own) => {
    const having = (wanted: boolean | null): CheckResult[] => own.filter(({ pass }) => pass === wanted);
    const [failed, unknown] = [having(false), having(null)];
    const lookups = own.filter(({ pass, first }) => pass !== null && first !== undefined);
    const reasons = groupByValue(failed.length > 0 ? failed : unknown, ({ detail }) => detail);
    const [commonest] = [...reasons.values()].sort((a, b) => b.length - a.length);
    return {
      name: own[0].name,
      dimension: own[0].dimension,
      passed: own.length - failed.length - unknown.length,
      measured: own.length - unknown.length,
      unknown: unknown.length,
      why: commonest?.[0].detail ?? null,
      first: lookups.length > 0 ? countBy(lookups.map(({ first }) => tool(first))) : null,
      tried: lookups.length > 0 ? countBy(lookups.map(({ tried }) => tool(tried))) : null,
    };
  });
}

export interface Observed extends Rate {
  name: string;
  unknown: number;
}

export function summarizeObservations(records: readonly RunRecord[]): Observed[] {
  return distinct(records.flatMap(({ observed }) => Object.keys(observed ?? {}))).map((name) => ({
    name,
    ...computeRate(name, records),
    unknown: records.filter(({ status, observed }) => status !== "error" && observed[name] === null).length,
  }));
}

/** Counts the runs that ended on a claim and have a known result, those that failed, and those that claimed falsely. */
export interface Claims {
  runs: number;
  failed: number;
  false_claims: number;
}

export function countClaims(records: readonly RunRecord[]): Claims | null {
  const claimed = records.filter(({ false_claim }) => false_claim !== null);
  if (claimed.length === 0) return null;
  return {
    runs: claimed.length,
    failed: claimed.filter(({ pass }) => !pass).length,
    false_claims: claimed.filter(({ false_claim }) => false_claim).length,
  };
}

/** Means over whole runs. Errors and runs that were stopped early are left out, and missing usage is not zero. */
export interface Efficiency {
  runs: number;
  calls: number | null;
  fresh_tokens: number | null;
  cached_tokens: number | null;
  output_tokens: number | null;
  seconds: number | null;
  usd: number | null;
}

export function summarizeEfficiency(records: readonly RunRecord[]): Efficiency {
  const whole = records.filter(({ status, stopped_early }) => status !== "error" && !stopped_early);
  const metered = whole.filter(({ usage_complete }) => usage_complete);
  const average = (runs: readonly RunRecord[], valueIn: (run: RunRecord) => number | null): number | null => {
    const values = runs.map(valueIn).filter((value) => value !== null);
    return values.length > 0 ? mean(values) : null;
  };
  return {
    runs: whole.length,
    calls: average(whole, ({ calls }) => calls),
    fresh_tokens: average(metered, ({ usage }) => usage && usage.input - usage.cached),
    cached_tokens: average(metered, ({ usage }) => usage?.cached ?? null),
    output_tokens: average(metered, ({ usage }) => usage?.output ?? null),
    seconds: average(whole, ({ seconds }) => seconds),
    usd: average(metered, ({ cost_usd }) => cost_usd),
  };
}
