// Finds out whether the provider answered two arms with different models although both asked for the same one. The
// difference between such arms may be the models' doing, so it is no finding.

import type { Trial } from "../model/trial.ts";
import { testFisher } from "../stats/effect.ts";
import { ALPHA } from "../stats/sign-flip.ts";
import { pickByHost } from "../trial/job.ts";
import { countBy, distinct } from "../util/lists.ts";
import { clip, joinSome, plural } from "../util/text.ts";
import type { MeasuredRun } from "./measures.ts";

/** The model that an arm asks for on a host entry. Null is the host's default. */
export function findAskedModel({ arms, hosts }: Trial, arm: string, host: string): string | null {
  const entry = hosts.find(({ name }) => name === host);
  const own = arms.find(({ name }) => name === arm)?.model ?? {};
  return pickByHost(own, host, entry?.host ?? host, "*") ?? entry?.model ?? null;
}

/** The measured runs of one arm on one host. */
export interface ArmRuns {
  name: string;
  runs: readonly MeasuredRun[];
}

/** Of the runs whose model is known, how many each model answered. A run that several answered counts for each. */
interface Mix {
  runs: number;
  counts: Map<string, number>;
}

/** A model's shares of two arms that are this far apart may explain a result, even if a router drew them by chance. */
const FAR_APART = 0.5;
/** Shares that are closer than this are alike, however many runs there are. */
const ALIKE = 0.05;

/** Returns null if the same models answered both arms in about the same shares. */
export function compareModels(arm: ArmRuns, over: ArmRuns, where: string): { differ: boolean; caveat: string } | null {
  const [own, other] = [countModels(arm.runs), countModels(over.runs)];
  const models = distinct([...own.counts.keys(), ...other.counts.keys()]);
  if (own.runs === 0 || other.runs === 0 || models.length === 1) return null;
  const shared = models.filter((model) => own.counts.has(model) && other.counts.has(model));
  const differ = shared.length === 0 || models.some((model) => isUneven(model, own, other, models.length - 1));
  if (!differ && shared.length === models.length) return null;
  const mixes = `"${arm.name}" by ${describeMix(own)}; "${over.name}" by ${describeMix(other)}`;
  const caveat = differ
    ? `The arms asked for one model${where} and were answered by different ones: ${mixes}. Name a "model" that the provider does not replace, and run into a new --out.`
    : `Some runs${where} were answered by a model that the other arm never got: ${mixes}.`;
  return { differ, caveat };
}

function countModels(runs: readonly MeasuredRun[]): Mix {
  const known = runs.flatMap(({ model }) => model || []);
  return { runs: known.length, counts: new Map(Object.entries(countBy(known.flatMap((names) => names.split(", "))))) };
}

function isUneven(model: string, own: Mix, other: Mix, tests: number): boolean {
  const tally = ({ runs, counts }: Mix) => ({ hits: Math.min(runs, counts.get(model) ?? 0), runs });
  const [a, b] = [tally(own), tally(other)];
  const gap = Math.abs(a.hits / a.runs - b.hits / b.runs);
  return gap >= FAR_APART || (gap >= ALIKE && testFisher(a, b, "two-sided").p <= ALPHA / tests);
}

function describeMix({ runs, counts }: Mix): string {
  const sorted = [...counts].sort(([a, own], [b, other]) => other - own || (a < b ? -1 : 1));
  return joinSome(
    sorted.map(([model, count]) => clip(model, 60) + (count < runs ? ` (${count} of ${plural(runs, "run")})` : "")),
    4,
  );
}
