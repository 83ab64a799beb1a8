// Expands a trial into cells, computes each cell's key, and finds what a cell asks that its host cannot do.

import type { Host } from "../hosts/host.ts";
import { allHosts, getHost } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { listMockedServers } from "../model/mocks.ts";
import type { Arm, Case, HostEntry, Trial } from "../model/trial.ts";
import type { PlannedCell, Unasked } from "../results/manifest.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { readTreeText } from "../snapshot/tree.ts";
import type { Problem } from "../util/errors.ts";
import { type Fields, hashJson } from "../util/json.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { allows } from "./hypotheses.ts";
import { buildCellJob, findInvocation } from "./job.ts";
import { buildDefaultScript } from "./scripts.ts";
import { takesCase } from "./vars.ts";

/** The runs of one case, arm and host. They differ only in their repeat. */
export interface Cell extends PlannedCell {
  job: Job;
}

/** Builds every cell of a trial, ordered by host, then arm, then case. */
export function buildCells(trial: Trial, rehearsal: boolean, inputs: Inputs): Cell[] {
  const twins = new Map<string, number>();
  return listGrid(trial).map(({ cell, one, arm, host }) => {
    const job = buildCellJob(trial, one, arm, host);
    if (rehearsal)
      job.script = (Object.hasOwn(one.scripts, arm.name) && one.scripts[arm.name]) || buildDefaultScript(job, inputs);
    // Two arms or cases may be identical on purpose, to measure noise. Each still needs a key and runs of its own.
    const given = hashJson(pickAgentInputs(job));
    const twin = twins.get(given) ?? 0;
    twins.set(given, twin + 1);
    return { ...cell, key: hashJson([given, twin]), job };
  });
}

/** Lists each combination of host, arm and case that the trial runs. Its `cell` has no key yet. */
export function listGrid(trial: Trial): { cell: PlannedCell; one: Case; arm: Arm; host: HostEntry }[] {
  return trial.hosts.flatMap((host) =>
    trial.arms.flatMap((arm) =>
      trial.cases.flatMap((one) => {
        if (!hasCell(trial, one, arm, host)) return [];
        const repeats = one.repeats ?? arm.repeats ?? host.repeats ?? trial.repeats;
        return { cell: { case: one.id, arm: arm.name, host: host.name, key: "", repeats }, one, arm, host };
      }),
    ),
  );
}

/** Lists the cells of a trial that are not among `asked`. */
export function listUnasked(trial: Trial, asked: readonly PlannedCell[]): Unasked[] {
  return trial.hosts.flatMap((host) =>
    trial.arms.flatMap((arm) => {
      const own = asked.filter((cell) => cell.host === host.name && cell.arm === arm.name);
      const ids = new Set(own.map((cell) => cell.case));
      const cases = trial.cases.filter((one) => !ids.has(one.id) && hasCell(trial, one, arm, host));
      return cases.length > 0 ? { arm: arm.name, host: host.name, cases: cases.map(({ id }) => id) } : [];
    }),
  );
}

function hasCell(trial: Trial, one: Case, arm: Arm, entry: HostEntry): boolean {
  if (!allows(arm.only.hosts, entry.name, entry.host) || !takesCase(arm, one)) return false;
  // An arm that lacks the skill would be an unfair baseline for a prompt that calls the skill by name.
  const invoked = findInvocation(one, arm, trial)?.skill;
  if (invoked && isSkippedOn(entry, trial)) return false;
  return (
    !invoked ||
    arm.skills.some(
      ({ name, install, cases }) => name === invoked && install !== "none" && allows(cases ?? null, one.id),
    )
  );
}

/**
 * Imported files have no `only`, so a host that cannot call a skill by name skips such cases and is not refused.
 * A trial that is registered with no hosts passes a placeholder, which skips nothing.
 */
const isSkippedOn = ({ host }: HostEntry, { imported }: Trial): boolean =>
  imported !== undefined && allHosts().some(({ name, skills }) => name === host && !skills.invoke);

export const SKIPPED_ON = "on host ";

/** Adds to an imported trial's `uncarried` the cases that each host must skip. */
export function withSkipped(trial: Trial): Trial {
  const { imported, arms, cases, hosts } = trial;
  if (!imported) return trial;
  const called = cases.filter((one) => arms.some((arm) => takesCase(arm, one) && findInvocation(one, arm, trial)));
  const skipped = hosts
    .filter((entry) => isSkippedOn(entry, trial))
    .flatMap(({ name, host }) => {
      const what = `${getHost(host).title} cannot be told to load a skill by name, so it skips the cases that do that.`;
      return called.map(({ id }) => ({ place: SKIPPED_ON + name, case: id, what, graded: false }));
    });
  const uncarried = [...imported.uncarried.filter(({ place }) => !place.startsWith(SKIPPED_ON)), ...skipped];
  return { ...trial, imported: { ...imported, uncarried } };
}

/**
 * Returns what the agent is given, under the names that messages use. It is hashed into the cell's key, so it omits
 * what may change without making the run a different one: labels, expectations, paths, API keys, ports, prices and
 * the host's version. It also omits the network, so that a trial which has to gain a list keeps the runs that were
 * stored before there were lists. Scoring passes over any other attempt that was made with another list.
 */
export function pickAgentInputs(job: Job): Fields {
  const { prompt, workspace, skills, host, home, sandbox, script } = job;
  const { replies, user } = job.conversation ?? {};
  return {
    prompt,
    output_schema: job.output_schema,
    workspace: [workspace, sandbox.workspace === "read-only", job.stubs, ...(job.at ? [job.at] : [])],
    skill: skills.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    arm: [job.plugins, job.instructions, job.hooks, job.mcp, job.env, job.settings],
    model: [host.name, ...identifyModel(host)],
    conversation: replies && [replies, user && [user.wants, user.knows, user.max_replies, identifyModel(user.entry)]],
    ambient: job.ambient,
    // Mocks are hashed as text, since `hashJson` would ignore a null in an answer, and the order of the keys.
    mocks: job.mocks && JSON.stringify(job.mocks),
    home,
    script,
  };
}

function identifyModel({ host, model, effort, base_url }: HostEntry): unknown[] {
  return [host, model, effort, base_url?.replace(/^(\w+:\/\/[^/]*?):\d+(?=\/|$)/, "$1")];
}

/** Lists what the cells need that their hosts cannot do. Run without it, an arm would silently become a control. */
export function listHostRefusals(trial: Trial, cells: readonly Cell[], inputs: Inputs): Problem[] {
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  return [...groupBy(cells, ({ host, arm }) => [host, arm]).values()].flatMap((own) => {
    const [{ job, arm, host: entry }] = own;
    const host = getHost(job.host.host);
    const equipped = trial.arms.find(({ name }) => name === arm);
    const called = own.find((cell) => {
      const one = cases.get(cell.case);
      return one && equipped && findInvocation(one, equipped, trial);
    });
    const talk = own.find((cell) => cell.job.conversation);
    const limits = talk ? listConversationLimits(host, job, inputs) : [];
    const lacking = [
      ...limits.map((what) => `${what}, which the case "${talk?.case}" is`),
      ...listMissingAbilities(host, job, inputs),
      ...(called && !host.skills.invoke ? [`be told to load a skill by name, as the case "${called.case}" does`] : []),
    ];
    const next = `Keep ${entry} out of this arm with "only: { hosts: [...] }", or out of the batch with --host.`;
    return lacking.map((what) => ({ place: `arm ${arm}`, message: `${host.title} cannot ${what}. ${next}` }));
  });
}

function listConversationLimits({ conversation }: Host, { hooks, plugins }: Job, inputs: Inputs): string[] {
  if (!conversation) return ["hold a conversation"];
  const { skipsHooks } = conversation;
  if (!skipsHooks) return [];
  const events = distinct(hooks.map(({ event }) => event)).filter((event) => skipsHooks.includes(event));
  const hooked = plugins.filter(
    ({ input, install }) => install !== "none" && readTreeText(inputs.get(input), "hooks/hooks.json") !== null,
  );
  return [
    ...events.map((event) => `honour a ${event} hook in a conversation`),
    ...hooked.map(({ name }) => `run the hooks of the plugin "${name}" in a conversation`),
  ];
}

function listMissingAbilities(host: Host, job: Job, inputs: Inputs): string[] {
  const { can } = host;
  const plugins = job.plugins.filter(({ install }) => install !== "none");
  const transports = Object.values(job.mcp).map((server) => ("url" in server ? "http" : "stdio"));
  return distinct([
    job.home === "own" && !host.ownHome ? "run in your own home" : null,
    job.ambient && !host.ambient ? "be given ambient skills" : null,
    job.host.effort && !can.effort ? "be given an effort" : null,
    ...job.hooks.map(({ event }) => (can.hooks.includes(event) ? null : `honour a ${event} hook`)),
    ...transports.map((transport) => (can.mcp.includes(transport) ? null : `use an MCP server over ${transport}`)),
    listMockedServers(job.mocks).length > 0 && !can.mcp.includes("http")
      ? "be given mocked tools, which need MCP over http"
      : null,
    ...plugins.map(({ name, input }) => {
      const reason = can.plugins
        ? host.refusePlugin?.((path) => readTreeText(inputs.get(input), path))
        : "it has no plugins";
      return reason ? `install the plugin "${name}": ${reason}` : null;
    }),
  ]);
}
