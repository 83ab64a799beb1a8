// The preflight of an arm with several skills. One of them is played, and the listing speaks for the others.
import type { Machine } from "../../attempt/machine.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Job } from "../../model/job.ts";
import { distinct } from "../../util/lists.ts";
import type { CellGroup } from "./groups.ts";
import { findLeaks, findListedEntries, findListingFaults, findSkillFaults, hasCollection } from "./listing.ts";
import { type Proof, proveArm, readListing } from "./scenarios.ts";

/** If this many skills fail their plays, the fault is taken to be the arm's. */
const MOST_PLAYED = 3;

/** This many skills fit any host's listing, unless their descriptions are very long. */
const LISTED_AT_ONCE = 10;

export async function proveGroup(group: CellGroup, machine: Machine, signal: AbortSignal): Promise<Proof> {
  const proof = await playOneSkill(group, machine, signal);
  if (proof.faults.length > 0 || group.job.collection !== "alone") return proof;
  return { ...proof, alone: await listUnplayed(group, proof, machine, signal) };
}

/**
 * With `alone`, the played run lists none of the other skills. They are installed a few at a time, since one that is
 * shown well among others is shown well by itself. One that is not gets a run of its own.
 */
async function listUnplayed(
  group: CellGroup,
  proof: Proof,
  machine: Machine,
  signal: AbortSignal,
): Promise<NonNullable<Proof["alone"]>> {
  const played = getPlayedJob(group, proof);
  const host = getHost(played.host.host);
  const hasDescriptions = proof.listed.some(({ description }) => description !== null);
  const others = [...group.subjects].filter(([name]) => name !== played.subject?.name);
  const found: NonNullable<Proof["alone"]> = [];
  while (others.length > 0 && !signal.aborted) {
    const some = others.splice(0, LISTED_AT_ONCE);
    const skills = new Map(some.flatMap(([, job]) => job.skills.map((skill) => [skill.name, skill])));
    const together = await readListing({ ...played, skills: [...skills.values()], subject: null }, machine, signal);
    for (const [name, job] of some) {
      const entries = findListedEntries(name, together);
      const isWellShown =
        !findSkillFaults(job, together, host, machine.inputs).some((fault) => fault.name === name) &&
        entries.every(({ description }) => description !== null || !hasDescriptions);
      const listed = isWellShown || some.length === 1 ? together : await readListing(job, machine, signal);
      found.push([name, findListedEntries(name, listed)]);
    }
  }
  return found;
}

/** In a collection, a skill whose plays fail may itself be broken, so another is played in its place. */
async function playOneSkill(group: CellGroup, machine: Machine, signal: AbortSignal): Promise<Proof> {
  const first = await proveArm(group.job, group.page, machine, signal);
  if (first.faults.length === 0 || !hasCollection(group.job)) return first;
  const host = getHost(group.job.host.host);
  const isSound = (job: Job): boolean => findListingFaults(job, first.listed, host, machine.inputs).length === 0;
  const others = [...group.subjects.values()].filter(({ subject }) => subject?.name !== group.job.subject?.name);
  let played = 1;
  for (const job of others) {
    if (played === MOST_PLAYED || signal.aborted) break;
    if (job.collection !== "alone" && !isSound(job)) continue;
    played++;
    const proof = await proveArm(job, null, machine, signal);
    if (proof.faults.length > 0) continue;
    const notes = isSound(group.job) ? first.faults.map((one) => `with "${group.job.subject?.name}", ${one}`) : [];
    return { ...proof, subject: job.subject?.name, notes: job.collection === "alone" ? first.faults : notes };
  }
  return first;
}

export function getPlayedJob({ job, subjects }: CellGroup, { subject }: Proof): Job {
  return (subject && subjects.get(subject)) || job;
}

/** Says what the listing shows to be wrong with the skills that were not played. `faults` stop the batch. */
export function reviewSiblings(
  group: CellGroup,
  proof: Proof,
  { inputs }: Machine,
): { faults: string[]; notes: string[]; unlisted: string[] } {
  if (proof.faults.length > 0) return { faults: [], notes: [], unlisted: [] };
  const job = getPlayedJob(group, proof);
  const host = getHost(job.host.host);
  const unplayed = (proof.alone ?? []).flatMap(([name, entries]) =>
    findSkillFaults(group.subjects.get(name) ?? job, entries, host, inputs).filter((fault) => fault.name === name),
  );
  const found = [...findSkillFaults(job, proof.listed, host, inputs), ...unplayed];
  const others = job.collection === "alone" ? [] : [...group.subjects.values()];
  const leaks = distinct(others.flatMap((other) => findLeaks(other, proof.listed, inputs)));
  const tested = [...found.filter(({ name }) => group.subjects.has(name)).map(({ message }) => message), ...leaks];
  return {
    faults: hasCollection(job) ? [] : tested,
    notes: distinct([...(proof.notes ?? []), ...found.map(({ message }) => message), ...leaks]),
    unlisted: found.filter(({ kind }) => kind === "unlisted").map(({ name }) => name),
  };
}
