import { countBy, groupByValue } from "../model/lists.ts";
import type { RunRecord } from "../model/record.ts";
import type { Case } from "../model/trial.ts";

/** The runs of one arm and host that expected one skill, by what they loaded first. */
export interface Confusion {
  /** Null for negative cases. */
  expected: string | null;
  runs: number;
  /** Skills that were first loaded in one turn are each counted. */
  loaded: Record<string, number>;
  /** Runs that had loaded no skill by the moment; in a negative case, by the end. */
  none: number;
}

export function confusionOf(records: readonly RunRecord[], cases: ReadonlyMap<string, Case>): Confusion[] {
  const measured = records.filter(({ trigger }) => trigger !== null && trigger !== "unknown");
  const expectedIn = (record: RunRecord): string | null =>
    (record.should_trigger && cases.get(record.case)?.skill?.name) || null;
  return [...groupByValue(measured, expectedIn).values()].map((own) => {
    const firsts = own.map(firstLoaded);
    return {
      expected: expectedIn(own[0]),
      runs: own.length,
      loaded: countBy(firsts.flat()),
      none: firsts.filter(({ length }) => length === 0).length,
    };
  });
}

/** A load after the moment is left out: whether a run shows it depends on how soon it was stopped. */
function firstLoaded({ skills, moment_turn }: RunRecord): string[] {
  const loads = skills.filter(({ failed, turn }) => !failed && turn <= (moment_turn ?? turn));
  if (loads.length < 2) return loads.map(({ name }) => name);
  const first = Math.min(...loads.map(({ turn }) => turn));
  return loads.filter(({ turn }) => turn === first).map(({ name }) => name);
}
