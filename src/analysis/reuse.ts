// What reports say about the runs that `--reuse` took from other results folders, and about those that it did not take.
import type { Reused } from "../model/record.ts";
import type { BatchReuse } from "../results/manifest.ts";
import type { Results } from "../results/read.ts";
import { countBy, distinct, groupBy } from "../util/lists.ts";
import { joinSome, plural } from "../util/text.ts";
import { quoteNames } from "./format.ts";
import { findAskedModel } from "./models.ts";

export function describeNotTaken({ not_taken }: BatchReuse): string[] {
  return not_taken.map(({ reason, runs }) => `${plural(runs, "run")} could not be reused: ${reason}.`);
}

export function describeReusedRun({ from, started }: Reused): string {
  return `This run was made on ${started.slice(0, 10)} and reused from "${from}", so it was not interleaved with the others, and is not counted as spent here.`;
}

export function listReuseNotes({ manifest, records }: Results): string[] {
  const latest = manifest.batches.findLast(({ reuse }) => reuse);
  const where = manifest.batches.length > 1 ? `In batch ${latest?.number}, ` : "";
  const notTaken = latest?.reuse ? describeNotTaken(latest.reuse).map((line) => where + line) : [];
  const reused = records.flatMap(({ reused, arm }) => (reused ? { ...reused, arm } : []));
  if (reused.length === 0) return notTaken;
  const [first = "", ...later] = distinct(reused.map(({ started }) => started.slice(0, 10))).sort();
  const when = later.length > 0 ? `from ${first} to ${later.at(-1)}` : `on ${first}`;
  const arms = Object.entries(countBy(reused.map(({ arm }) => arm))).map(([arm, runs]) => `${runs} in "${arm}"`);
  const byModel = groupBy(records, ({ arm, host }) => [host, findAskedModel(manifest.trial, arm, host)]);
  const unconfirmed = [...byModel.values()].filter((own) => !manifest.rehearsal && own.every((run) => run.reused));
  const { registration } = manifest;
  const sentences = [
    `${plural(reused.length, "run")} ${reused.length === 1 ? "was" : "were"} reused from ${quoteNames(reused.map(({ from }) => from))} (${joinSome(arms)}), made ${when}.`,
    "Reused runs were not interleaved with the others, so whatever changed in between is part of any difference.",
    unconfirmed.length > 0 &&
      `No fresh run showed that ${joinSome(distinct(unconfirmed.flat().map(({ model }) => model)))} still answers.`,
    registration &&
      reused.some(({ started }) => started < registration.date) &&
      "They include runs from before the registration, whose results may have been known.",
  ];
  return [sentences.filter(Boolean).join(" "), ...notTaken];
}
