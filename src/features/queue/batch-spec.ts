// Builds the batch spec: the list of a batch's jobs and inputs that the coordinator publishes to its workers.
import { getHost } from "../../hosts/registry.ts";
import { type Job, listJobInputs } from "../../model/job.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { buildTree, makeFileEntry, type Tree } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { type BatchSpec, SPEC_FILE } from "./protocol.ts";

/** The indexes of a job's lane in the spec, and of its cell in that lane. */
export type JobPosition = { lane: number; cell: number };

/** The coordinator's view of a batch spec. */
export interface PreparedBatch {
  lanes: { name: string; host: string; title: string }[];
  /** The hash of the tree that holds the spec. That tree is one of `trees`. */
  hash: string;
  trees: Tree[];
  locate(job: Job): JobPosition;
}

export function prepareBatch(cells: readonly Cell[], inputs: Inputs): PreparedBatch {
  const groups = [...groupBy(cells, ({ host }) => host).values()];
  const trees = distinct(cells.flatMap(({ job }) => listJobInputs(job))).map((name) => ({
    name,
    tree: inputs.get(name),
  }));
  const spec: BatchSpec = {
    inputs: Object.fromEntries(trees.map(({ name, tree }) => [name, tree.hash])),
    lanes: groups.map((group) => ({
      name: group[0].host,
      host: group[0].job.host.host,
      cells: group.map(({ case: id, arm, job }) => ({ case: id, arm, job })),
    })),
  };
  const specTree = buildTree([makeFileEntry(SPEC_FILE, Buffer.from(JSON.stringify(spec)))]);
  const places = new Map(groups.flatMap((group, lane) => group.map(({ job }, cell) => [job, { lane, cell }])));
  return {
    lanes: spec.lanes.map(({ name, host }) => ({ name, host, title: getHost(host).title })),
    hash: specTree.hash,
    trees: [specTree, ...trees.map(({ tree }) => tree)],
    locate(job) {
      const place = places.get(job);
      if (!place) throw new Error("A job is not in the batch's list of jobs.");
      return place;
    },
  };
}
