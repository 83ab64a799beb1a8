// The preflight. Before anything is spent, it plays scripted runs against the stand-in to prove that each host and arm
// will be measured correctly. A proof that passes is cached.

import type { Machine } from "../../attempt/machine.ts";
import { CacheEntry, findOwnHome } from "../../attempt/user.ts";
import { getHost } from "../../hosts/registry.ts";
import type { ArmListing } from "../../results/manifest.ts";
import type { Cell } from "../../trial/cells.ts";
import { BlockedError } from "../../util/errors.ts";
import { distinct, groupBy, inParallel } from "../../util/lists.ts";
import { type CellFacts, gatherFacts } from "./facts.ts";
import { type CellGroup, groupCells } from "./groups.ts";
import { findListedEntries, getInstalledSkills, hasCollection } from "./listing.ts";
import { toProbedMocks } from "./mocks.ts";
import { findSwallowedPrompts, type Proof, proveHooksAndServers } from "./scenarios.ts";
import { getPlayedJob, proveGroup, reviewSiblings } from "./siblings.ts";
import { findNeverShownSkills, findUncalledHiddenSkills } from "./unloadable.ts";

export interface PreflightResult {
  listings: ArmListing[];
  getFacts(cell: Cell): CellFacts;
}

interface Options {
  jobs: number;
  signal: AbortSignal;
  /** Called once, with the number of proofs that are not cached, unless there is none. */
  onStart(plays: number): void;
}

/** Throws a BlockedError that lists every fault that it finds. */
export async function runPreflight(
  cells: readonly Cell[],
  machine: Machine,
  options: Options,
): Promise<PreflightResult> {
  const { jobs, signal, onStart } = options;
  // Hooks and MCP servers get a play of their own, since a hook may rightly refuse the calls of the other plays. Arms
  // that differ only in those share the other plays.
  const bases = await groupCells(cells, machine, (job) => ({
    ...job,
    hooks: [],
    mcp: {},
    mocks: undefined,
    scripts: [],
  }));
  const withTools = cells.filter(({ job }) => job.mocks || job.hooks.length + Object.keys(job.mcp).length > 0);
  const tools = await groupCells(withTools, machine, (job) => ({
    ...job,
    mocks: job.mocks && toProbedMocks(job.mocks),
  }));
  const proofs = new Map<CellGroup, Proof>();
  const openCache = ({ key }: CellGroup): CacheEntry => new CacheEntry(machine.user, "preflight", key);
  for (const group of [...bases, ...tools]) {
    const cached = openCache(group).read();
    if (Array.isArray(cached.listed)) proofs.set(group, cached as unknown as Proof);
  }
  const queue = [...bases, ...tools].filter((group) => !proofs.has(group));
  if (queue.length > 0) onStart(queue.length);
  // One proof usually makes two plays at once, so half as many proofs run as there are jobs.
  await inParallel(queue, Math.ceil(jobs / 2), async (group) => {
    if (signal.aborted) return;
    const { job } = group;
    const proof = await (bases.includes(group)
      ? proveGroup(group, machine, signal)
      : proveHooksAndServers(job, machine, signal));
    proofs.set(group, proof);
    // A proof in the user's own home is not cached, since their settings may change without our knowing.
    if (proof.faults.length === 0 && job.home === "fresh" && !signal.aborted) openCache(group).write(proof);
  });

  const mapByCell = (groups: readonly CellGroup[]): Map<Cell, Proof | undefined> =>
    new Map(groups.flatMap((group) => group.cells.map((cell) => [cell, proofs.get(group)])));
  const [proofByCell, toolsProofByCell] = [mapByCell(bases), mapByCell(tools)];
  const faults = new Set(
    [...proofByCell].flatMap(([cell, proof]) =>
      // A fault of the base proof also breaks the proof of hooks and servers, so only the first is reported.
      ((proof?.faults.length ? proof : toolsProofByCell.get(cell))?.faults ?? []).map((fault) =>
        formatFault(cell, fault),
      ),
    ),
  );
  const listings = buildListings(bases, proofs, machine, faults);
  for (const own of groupBy(cells, ({ host, arm }) => [host, arm]).values()) {
    const [{ host, arm, job }] = own;
    const found = [...findUncalledHiddenSkills(own, machine), ...findNeverShownSkills(own, cells, machine)];
    const listing = listings.find((one) => one.host === host && one.arm === arm);
    const hasOthers = distinct(own.map((cell) => cell.job.subject?.name)).length > found.length;
    if (!listing || !hasOthers || !hasCollection(job))
      for (const fault of found) faults.add(formatFault({ host, arm }, fault));
    else if (found.length > 0) listing.notes = [...(listing.notes ?? []), ...found];
  }
  if (faults.size === 0) {
    await inParallel(bases, jobs, async (group) => {
      for (const fault of await findSwallowedPrompts(group, machine, signal)) faults.add(fault);
    });
  }
  if (faults.size > 0 && !signal.aborted)
    throw new BlockedError(["Preflight failed. Nothing was spent.", ...faults].join("\n"));
  const getFacts = await gatherFacts(bases, proofs, machine, options);
  return { listings, getFacts };
}

function formatFault({ host, arm }: Pick<Cell, "host" | "arm">, fault: string): string {
  return `  ${host}, arm "${arm}": ${fault}`;
}

/** Builds what each host showed its model in each arm. Faults of the skills that were not played go into `faults`. */
function buildListings(
  groups: readonly CellGroup[],
  proofs: ReadonlyMap<CellGroup, Proof>,
  machine: Machine,
  faults: Set<string>,
): ArmListing[] {
  const listings = new Map<string, ArmListing>();
  for (const group of groups) {
    const proof = proofs.get(group);
    if (!proof) continue;
    const job = getPlayedJob(group, proof);
    const siblings = reviewSiblings(group, proof, machine);
    const own = getInstalledSkills(job).flatMap((skill) => findListedEntries(skill.name, proof.listed));
    const others = proof.listed.filter((entry) => !own.includes(entry)).map((entry) => entry.name);
    const unplayed = (proof.alone ?? []).flatMap(([, entries]) => entries);
    const nameOnly = [...own, ...unplayed].filter(({ description }) => description === null).map((entry) => entry.name);
    const settings = job.home === "own" ? (findOwnHome(getHost(job.host.host), machine.user)?.settings ?? []) : [];
    for (const [name, [{ host, arm }]] of groupBy(group.cells, (cell) => [cell.host, cell.arm])) {
      for (const fault of siblings.faults) faults.add(formatFault({ host, arm }, fault));
      const join = (key: "name_only" | "others" | "unlisted" | "notes", more: string[]): string[] =>
        distinct([...(listings.get(name)?.[key] ?? []), ...more]);
      const [unlisted, notes] = [join("unlisted", siblings.unlisted), join("notes", siblings.notes)];
      listings.set(name, {
        host,
        arm,
        name_only: join("name_only", nameOnly),
        others: join("others", others),
        own_settings: settings.map((path) => path.replace(machine.user.home, "~")),
        ...(unlisted.length > 0 && { unlisted }),
        ...(notes.length > 0 && { notes }),
      });
    }
  }
  return [...listings.values()];
}
