// Which cells one proof can serve.
import type { Machine } from "../../attempt/machine.ts";
import { hostNamed } from "../../hosts/registry.ts";
import type { Job } from "../../model/job.ts";
import { pagesMatching } from "../../score/tracked-texts.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { type Entry, treeOf } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { hashOf } from "../../util/json.ts";
import { VERSION } from "../../util/package.ts";

export interface Group {
  key: string;
  job: Job;
  /** A required page that the play reads. */
  page: string | null;
  cells: Cell[];
}

/** What a host may read of a workspace unasked. */
const isSetting = ({ path }: Entry): boolean =>
  /^\.|^[^/]*\.jsonc?$|^[A-Z]+(\.override)?\.md$/.test(path) || path.endsWith(SKILL_FILE);

/** One proof serves all cells that a host cannot tell apart before it reads the prompt. */
export async function groupCells(
  cells: readonly Cell[],
  machine: Machine,
  played: (job: Job) => Job,
): Promise<Group[]> {
  const groups = new Map<string, Group>();
  const settings = new Map<string, string>();
  const settingsIn = (hash: string): string[] => {
    if (!settings.has(hash)) {
      const read = machine.inputs.get(hash).entries.filter(isSetting);
      settings.set(hash, read.length > 0 ? treeOf(read).hash : "");
    }
    return [settings.get(hash) ?? ""].filter(Boolean);
  };
  for (const cell of cells) {
    const job = played(cell.job);
    const { prompt, expectation, checks, observe, output_schema, claim, early_stop, timeout, script, ...given } = job;
    const { host, workspace, skills, subject, ambient, instructions, stubs, ...equipment } = given;
    const { version } = await machine.installation(hostNamed(host.host));
    const setUp = [
      [VERSION, machine.sandbox?.name],
      [host.host, version, host.model, host.effort, host.base_url !== null],
      workspace.flatMap(settingsIn),
      equipment,
    ];
    const key = hashOf([setUp, skills, subject, ambient?.skills, instructions, stubs]);
    const group = groups.get(key) ?? { key, job, page: null, cells: [] };
    groups.set(key, group);
    group.cells.push(cell);
    if (group.page === null && expectation?.then_reads.length) {
      const [page = null] = pagesMatching(expectation.then_reads, job, hostNamed(host.host), machine.inputs);
      if (page) Object.assign(group, { job, page });
    }
  }
  return [...groups.values()].map((group) => ({ ...group, key: hashOf([group.key, group.page]) }));
}
