// Whether the judge can be asked.
import { loginFor } from "../attempt/login.ts";
import type { Site } from "../attempt/site.ts";
import { judgeRefusal } from "../grade/judge/judgement.ts";
import { hostNamed } from "../hosts/registry.ts";
import { BlockedError, InputError } from "../model/errors.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { Manifest } from "../results/manifest.ts";
import { resultsOf } from "../results/read.ts";
import type { ListPrices } from "../score/cost.ts";
import { type Caps, isPriced, PRICE_KEY } from "./budget.ts";
import type { Stop } from "./progress.ts";
import type { Scorer } from "./record.ts";

/** A host's default model changes without notice, and the verdicts would change with it. */
export function pinnedJudge({ judge }: Trial, { maxCost }: Caps, listPrices: ListPrices | null, then = ""): HostEntry {
  if (!judge?.model) {
    const cause = judge ? 'its "judge" names no model' : 'it has no "judge"';
    const entry = `judge: { host: ${judge?.host ?? "HOST"}, model: MODEL }`;
    throw new InputError({ place: "the trial", message: `it asks a judge, and ${cause}. Pin one${then}: ${entry}` });
  }
  if (maxCost === undefined || !listPrices || isPriced(judge, judge.model, false, listPrices)) return judge;
  const message = `the judge has no known price for ${judge.model}, so the cap cannot be kept. Give "judge" a ${PRICE_KEY}, or use --max-tokens.`;
  throw new InputError({ place: "--max-cost", message });
}

/** Its host must be installed and, but in a rehearsal, logged in. */
export async function checkJudge(entry: HostEntry, home: Trial["home"], rehearsal: boolean, site: Site): Promise<void> {
  const host = hostNamed(entry.host);
  try {
    await site.installation(host);
    if (!rehearsal) loginFor(entry, host, site.user, home);
  } catch (error) {
    throw error instanceof BlockedError ? new BlockedError(`The judge cannot be asked. ${error.message}`) : error;
  }
}

/** Why judgements were left, where no run was made. */
export function gradingStops(manifest: Manifest, { site, budget, results }: Scorer): Stop[] {
  const refusal = judgeRefusal(site);
  if (refusal) return [{ kind: "auth", message: refusal }];
  const { reached } = budget;
  const isLeft = reached && resultsOf(results.folder, manifest).records.some(({ pending }) => pending === "grading");
  return isLeft ? [{ kind: "budget", message: reached }] : [];
}
