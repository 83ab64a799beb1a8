import { groupBy } from "../model/lists.ts";
import type { RunRecord, Verdict } from "../model/record.ts";
import { type Rate, rateOverCases, type Tally } from "../stats/rate.ts";

const POSITIVE: Verdict[] = ["fired", "partial", "late", "missed", "loaded-no-moment", "missed-no-moment"];

const among =
  (hits: Verdict[], measured: Verdict[]) =>
  ({ trigger }: RunRecord): boolean | null =>
    trigger && measured.includes(trigger) ? hits.includes(trigger) : null;

type Hit = (record: RunRecord) => boolean | null;

const loadedInTime = among(["fired", "partial"], POSITIVE);

const HITS = new Map<string, Hit>([
  ["trigger", among(["fired"], POSITIVE)],
  ["loaded", (record) => (record.should_trigger === null ? record.loaded : loadedInTime(record))],
  ["clean", among(["clean"], ["clean", "misfired"])],
  ["pass", ({ pass }) => pass],
  ["hard_pass", ({ hard_pass }) => hard_pass],
  ["false_claim", ({ false_claim }) => false_claim],
]);

/** Whether a run is a hit on a measure, a check or an observation. Null where it was not measured: errors and unknowns are in no rate. */
function hitOn(measure: string, record: RunRecord): boolean | null {
  const builtIn = HITS.get(measure);
  if (builtIn) return builtIn(record);
  if (Object.hasOwn(record.observed, measure)) return record.observed[measure] ?? null;
  return record.checks.find(({ name }) => name === measure)?.pass ?? null;
}

function tallyOf(measure: string, records: readonly RunRecord[]): Tally {
  const results = records.map((record) => hitOn(measure, record)).filter((result) => result !== null);
  return { hits: results.filter(Boolean).length, runs: results.length };
}

export function rateOf(measure: string, records: readonly RunRecord[]): Rate {
  return rateOverCases([...groupBy(records, (record) => record.case).values()].map((own) => tallyOf(measure, own)));
}

/** A measure's hits in each repeat. */
export interface ByRepeat {
  measure: "trigger" | "clean" | "pass";
  repeats: (Tally & { repeat: number })[];
  /** Of the hits, over the repeats with the most measured runs: an error must not look like a miss. */
  median: number;
  range: [low: number, high: number];
}

export function byRepeat(records: readonly RunRecord[]): ByRepeat[] {
  const groups = [...groupBy(records, ({ repeat }) => repeat).values()].sort(([a], [b]) => a.repeat - b.repeat);
  return (["trigger", "clean", "pass"] as const).flatMap((measure) => {
    const repeats = groups.map((own) => ({ repeat: own[0].repeat, ...tallyOf(measure, own) }));
    const most = repeats.reduce((max, { runs }) => Math.max(max, runs), 0);
    const hits = repeats.flatMap((one) => (one.runs === most ? [one.hits] : [])).sort((a, b) => a - b);
    const at = (position: number): number => hits[position] ?? 0;
    const middle = (hits.length - 1) / 2;
    const median = (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2;
    return most === 0 ? [] : [{ measure, repeats, median, range: [at(0), at(hits.length - 1)] }];
  });
}
