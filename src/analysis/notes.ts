// The notes that tell a reader what to know before trusting a results folder's numbers. Every format shows them.

import type { ArmListing } from "../results/manifest.ts";
import type { Results } from "../results/read.ts";
import { LOAD_MAY_BE_UNSEEN } from "../score/trigger.ts";
import { distinct, groupBy, groupByValue, sum } from "../util/lists.ts";
import { joinSome, plural } from "../util/text.ts";
import { describeBlocked, summarizeBlocked } from "./blocked.ts";
import { listConversationNotes } from "./conversations.ts";
import { quoteNames } from "./format.ts";
import { formatGateTitle } from "./gates.ts";
import { type JudgeSummary, listJudgeNotes, summarizeJudge } from "./judge.ts";
import { listMockNotes } from "./mocks.ts";
import { listRegistrationNotes } from "./registration.ts";
import { listReuseNotes } from "./reuse.ts";
import { listSinceNotes } from "./since.ts";
import { describeStopping } from "./stopping.ts";
import { describeUncarried } from "./unsupported.ts";

export function listResultsNotes(results: Results, judge: JudgeSummary | null = summarizeJudge(results)): string[] {
  const { manifest, records, setAside } = results;
  const notes = [
    ...describeStopping(results),
    ...listRegistrationNotes(manifest.registration),
    ...listReuseNotes(results),
    ...listSinceNotes(manifest, formatGateTitle),
    ...listJudgeNotes(judge, manifest.rehearsal),
    ...describeUncarried(manifest.trial.imported?.uncarried, 8),
  ];
  if (manifest.batches.some(({ sandbox }) => sandbox === null)) {
    notes.push("Run with --no-sandbox: agents could read the whole machine, this trial and its skills included.");
  }
  for (const { number } of manifest.batches.filter(({ stopped }) => stopped === "guard")) {
    notes.push(`The guard stopped batch ${number}: something outside the runs' folders changed while it ran.`);
  }
  const blocked = summarizeBlocked(records, manifest.trial);
  if (blocked) notes.push(describeBlocked(blocked));
  notes.push(...listConversationNotes(records, manifest.trial));
  notes.push(...listMockNotes(records));
  notes.push(...listAttemptNotes(results));
  notes.push(...listListingNotes(manifest.listings));
  for (const listings of groupBy(manifest.listings, ({ host }) => host).values()) {
    const [{ host, own_settings, others }] = listings;
    const nameOnly = distinct(listings.flatMap((listing) => listing.name_only));
    if (nameOnly.length > 0) {
      notes.push(
        `${host} showed its model only the name of ${quoteNames(nameOnly)}, with no description. Rewording a description changes nothing there.`,
      );
    }
    if (manifest.trial.home === "own") {
      notes.push(
        `${host} ran in your own home. Every arm had your login and ${joinSome(own_settings, 12) || "no settings"}; these skills were listed too: ${joinSome(others, 40) || "none"}.`,
      );
    }
  }
  const measured = records.filter(({ status }) => status !== "error");
  for (const own of groupByValue(measured, ({ host }) => host).values()) {
    const [{ host }] = own;
    const versions = distinct(own.map((run) => run.host_version));
    const rows = [...groupByValue(own, ({ arm }) => arm).values()];
    if (versions.length > 1) {
      const isMixed = rows.some((runs) => runs.some((run) => run.host_version !== runs[0].host_version));
      const effect = isMixed ? "its rows mix them" : "its arms ran on different ones";
      notes.push(
        `${host} changed version between runs (${versions.join(", ")}), and ${effect}. Run into a new --out to keep them apart.`,
      );
    }
    const mixed = rows.map((runs) => distinct(runs.map((run) => run.model))).find((models) => models.length > 1);
    if (mixed) notes.push(`${host} used more than one model in an arm (${mixed.join(", ")}). Pin one with "model".`);
    const unwatched = own.filter(({ evidence }) => evidence === "transcript").length;
    if (unwatched > 0) {
      notes.push(
        `${plural(unwatched, "run")} on ${host} ${unwatched === 1 ? "was" : "were"} scored from the host's own transcript, since its model traffic could not be read. A load, a refusal or usage that the host does not report is not seen there, and a cap can be passed by two replies.`,
      );
    }
    const lines = sum(own.map((run) => run.unknown_lines));
    const runs = own.filter(({ reason }) => reason === LOAD_MAY_BE_UNSEEN).length;
    const output = `output from ${host} ${versions.join(", ")} could not be understood`;
    if (runs > 0)
      notes.push(
        `Some ${output}, so ${plural(runs, "run")} gave unknown. \`skilltrial doctor\` names the version that we tested.`,
      );
    else if (lines > 0) notes.push(`${plural(lines, "line")} of ${output}. They are kept in the evidence.`);
  }
  if (setAside > 0)
    notes.push(
      `${plural(setAside, "run")} of an earlier state of this trial ${setAside === 1 ? "is" : "are"} set aside, and in no figure here.`,
    );
  return notes;
}

const MOST_LISTING_NOTES = 10;

/** What the preflight found wrong with single skills of a collection, once for each host. */
export function listListingNotes(listings: readonly ArmListing[]): string[] {
  const notes = distinct(listings.flatMap(({ host, notes = [] }) => notes.map((note) => `On ${host}, ${note}`)));
  const rest = notes.length - MOST_LISTING_NOTES;
  const more = `The preflight has ${plural(rest, "more note")} on single skills. \`skilltrial check\` lists their faults.`;
  return rest > 0 ? [...notes.slice(0, MOST_LISTING_NOTES), more] : notes;
}

/** The notes on attempts that no record was scored from. */
function listAttemptNotes({ manifest, records, unrecorded = {} }: Results): string[] {
  const lost = sum(manifest.batches.map(({ lost_attempts = 0 }) => lost_attempts));
  const isCounted = records.some(({ lost_attempts }) => lost_attempts) || Object.keys(unrecorded).length > 0;
  const remade = records.filter(({ capped_attempts }) => capped_attempts);
  const byArm = [...groupByValue(remade, ({ arm }) => arm)].map(([arm, own]) => `${own.length} in "${arm}"`);
  return [
    lost > 0 &&
      `Workers lost ${plural(lost, "attempt")}. A worker that was cut off may have spent more than it reported.`,
    isCounted && "The spend includes what interrupted and lost attempts are known to have used.",
    remade.length > 0 &&
      `${plural(remade.length, "run")} reached the provider's cap on output and ${remade.length === 1 ? "was" : "were"} made again (${joinSome(byArm)}). Unless the cap was raised in between, that favours the arms with long replies.`,
  ].filter((note) => note !== false);
}
