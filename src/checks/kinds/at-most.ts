import { CAPPED, type Condition } from "../../model/check.ts";
import type { Assessment } from "../../model/record.ts";
import { allOf, blindSpot, type Conduct, callsIn, failed, held, STOPPED, unknown } from "../context.ts";

/** `at_most`. What was counted is a floor, so it can fail a run even where it is incomplete. */
export function checkCaps({ caps }: Extract<Condition, { kind: "at_most" }>, run: Conduct): Assessment {
  const { tokens, tokensComplete } = run.trace;
  const usage = !run.isOver ? STOPPED : tokensComplete ? null : "the host did not report all its usage";
  const measured = {
    calls: [callsIn(run.trace).length, blindSpot(run)],
    tokens: [tokens && tokens.input + tokens.output, usage],
    seconds: [run.seconds, run.isOver ? null : STOPPED],
    usd: [run.usd, usage],
  } as const;
  return allOf(
    CAPPED.flatMap((what) => {
      const [cap, [amount, blind]] = [caps[what], measured[what]];
      if (cap === undefined) return [];
      if (amount === null)
        return unknown(what === "usd" ? "the run's cost is not known" : "the host reported no usage");
      const shown = `${amount.toLocaleString("en-US", { maximumFractionDigits: 4 })} ${what}`;
      if (amount > cap) return failed(`${shown}, over ${cap}`);
      return blind ? unknown(blind) : held(`${shown}, within ${cap}`);
    }),
  );
}
