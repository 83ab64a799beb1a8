// Groups the cells that a host cannot tell apart before it reads the prompt, so that one proof serves them all. Cells
// about different skills of one arm share a group, since the host lists and loads them all in the same way.
import type { Machine } from "../../attempt/machine.ts";
import { findProviderPath } from "../../attempt/provider-path.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Job } from "../../model/job.ts";
import { listMatchingPages } from "../../score/tracked-texts.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { buildTree, type TreeEntry } from "../../snapshot/tree.ts";
import type { Cell } from "../../trial/cells.ts";
import { hashJson } from "../../util/json.ts";
import { cached } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { isHiddenOnPurpose } from "./listing.ts";

export interface CellGroup {
  key: string;
  job: Job;
  /** A page of the skill that some case must read, and that the play therefore reads. */
  page: string | null;
  cells: Cell[];
  /** A job for each skill under test, by its name. */
  subjects: Map<string, Job>;
}

/** Whether a host may read this file of a workspace by itself, as settings, instructions or a skill. */
const isSetting = ({ path }: TreeEntry): boolean =>
  /^\.|^[^/]*\.jsonc?$|^[A-Z]+(\.override)?\.md$/.test(path) || path.endsWith(SKILL_FILE);

/** Describes the kind of login that the job's plays have, which decides their path, and the user's choice of model. */
function findLoginKind(job: Job, machine: Machine): string {
  const { rehearsal, choice } = findProviderPath({ ...job, script: [] }, getHost(job.host.host), machine);
  return JSON.stringify([rehearsal?.login.source, rehearsal?.login.env, choice]);
}

/** `toPlayed` turns a cell's job into the one that is played, and only what it keeps tells groups apart. */
export async function groupCells(
  cells: readonly Cell[],
  machine: Machine,
  toPlayed: (job: Job) => Job,
): Promise<CellGroup[]> {
  const groups = new Map<string, CellGroup>();
  const settings = new Map<string, string>();
  const loginKinds = new Map<string, string>();
  const hashSettings = (input: string): string =>
    cached(settings, input, () => {
      const files = machine.inputs.get(input).entries.filter(isSetting);
      return files.length > 0 ? buildTree(files).hash : "";
    });
  const skillHashes = new Map<Job["skills"], string>();
  const hiddenSkills = new Map<string, boolean>();
  for (const cell of cells) {
    // A play is started as a conversation is, but nobody replies to it.
    const job = toPlayed(cell.job.conversation ? { ...cell.job, conversation: { replies: [] } } : cell.job);
    const {
      prompt,
      expectation,
      checks,
      observe,
      pairwise,
      output_schema,
      claim,
      early_stop,
      timeout,
      script,
      ...given
    } = job;
    const { host, workspace, skills, subject, ambient, instructions, stubs, ...equipment } = given;
    const { version, program } = await machine.getInstallation(getHost(host.host));
    const loginKind = cached(loginKinds, hashJson([host, equipment, workspace]), () => findLoginKind(job, machine));
    const environment = [
      [VERSION, machine.sandbox?.name],
      [host.host, version, program, host.model, host.effort, host.base_url !== null, loginKind],
      workspace.map(hashSettings).filter(Boolean),
      equipment,
    ];
    const own = skills.find(({ name, install }) => name === subject?.name && install !== "none");
    const isHidden =
      own &&
      cached(hiddenSkills, `${host.host} ${own.input}`, () =>
        isHiddenOnPurpose(own, getHost(host.host), machine.inputs),
      );
    if (!skillHashes.has(skills)) skillHashes.set(skills, job.collection === "alone" ? "" : hashJson(skills));
    const role = subject && [own?.install, own?.plugin?.name, isHidden];
    const key = hashJson([environment, skillHashes.get(skills), role, ambient?.skills, instructions, stubs]);
    const group: CellGroup = groups.get(key) ?? { key, job, page: null, cells: [], subjects: new Map() };
    if (subject && !group.subjects.has(subject.name)) group.subjects.set(subject.name, job);
    groups.set(key, group);
    group.cells.push(cell);
    if (group.page === null && expectation?.then_reads.length) {
      const [page = null] = listMatchingPages(expectation.then_reads, job, getHost(host.host), machine.inputs);
      if (page) Object.assign(group, { job, page });
    }
  }
  return [...groups.values()].map((group) => {
    const { key, page, job } = group;
    // With `alone`, the job has only one of the skills that the proof speaks for.
    const others = job.collection === "alone" ? [[...group.subjects.values()].map(({ skills }) => skills)] : [];
    return { ...group, key: hashJson([key, page, job.subject, job.skills, ...others]) };
  });
}
