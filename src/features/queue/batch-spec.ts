import { hostNamed } from "../../hosts/registry.ts";
import { inputsOf, type Job } from "../../model/job.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { fileEntry, type Tree, treeOf } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { OFFER_FILE, type Offer } from "./protocol.ts";

/** A batch's cells, as workers get them. */
export interface Offered {
  lanes: { name: string; host: string; title: string }[];
  /** The offer itself is one of `trees`. */
  hash: string;
  trees: Tree[];
  placeOf(job: Job): { lane: number; cell: number };
}

export function offerOf(cells: readonly Cell[], inputs: Inputs): Offered {
  const groups = [...groupBy(cells, ({ host }) => host).values()];
  const trees = distinct(cells.flatMap(({ job }) => inputsOf(job))).map((name) => ({ name, tree: inputs.get(name) }));
  const offer: Offer = {
    inputs: Object.fromEntries(trees.map(({ name, tree }) => [name, tree.hash])),
    lanes: groups.map((group) => ({
      name: group[0].host,
      host: group[0].job.host.host,
      cells: group.map(({ case: id, arm, job }) => ({ case: id, arm, job })),
    })),
  };
  const own = treeOf([fileEntry(OFFER_FILE, Buffer.from(JSON.stringify(offer)))]);
  const places = new Map(groups.flatMap((group, lane) => group.map(({ job }, cell) => [job, { lane, cell }])));
  return {
    lanes: offer.lanes.map(({ name, host }) => ({ name, host, title: hostNamed(host).title })),
    hash: own.hash,
    trees: [own, ...trees.map(({ tree }) => tree)],
    placeOf(job) {
      const place = places.get(job);
      if (!place) throw new Error("A job was not in the offer.");
      return place;
    },
  };
}
