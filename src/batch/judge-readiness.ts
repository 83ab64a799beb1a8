// Whether the judge can be asked.
import { resolveAccess } from "../attempt/login.ts";
import type { Site } from "../attempt/site.ts";
import { hostNamed } from "../hosts/registry.ts";
import { BlockedError, InputError } from "../model/errors.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import type { ListPrices } from "../trace/cost.ts";
import { type Caps, isPriced, PRICE_KEY } from "./budget.ts";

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
    if (!rehearsal) resolveAccess(entry, host, site.user, home);
  } catch (error) {
    throw error instanceof BlockedError ? new BlockedError(`The judge cannot be asked. ${error.message}`) : error;
  }
}
