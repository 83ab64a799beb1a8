import type { Host } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Problem } from "../model/errors.ts";
import type { Job } from "../model/job.ts";
import { distinct, groupBy } from "../model/lists.ts";
import type { Trial } from "../model/trial.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { textAt } from "../snapshot/tree.ts";
import type { Cell } from "./cells.ts";
import { invocationOf } from "./job.ts";

/** What the cells ask of their hosts that the hosts cannot do. Run without it, an arm would be a control in disguise. */
export function refusals(trial: Trial, cells: readonly Cell[], inputs: Inputs): Problem[] {
  const cases = new Map(trial.cases.map((one) => [one.id, one]));
  return [...groupBy(cells, ({ host, arm }) => [host, arm]).values()].flatMap((own) => {
    const [{ job, arm, host: entry }] = own;
    const host = hostNamed(job.host.host);
    const equipped = trial.arms.find(({ name }) => name === arm);
    const called = own.find((cell) => {
      const one = cases.get(cell.case);
      return one && equipped && invocationOf(one, equipped, trial);
    });
    const lacking = [
      ...lacks(host, job, inputs),
      ...(called && !host.skills.invoke ? [`be told to load a skill by name, as the case "${called.case}" does`] : []),
    ];
    const next = `Keep ${entry} out of this arm with "only: { hosts: [...] }", or out of the batch with --host.`;
    return lacking.map((what) => ({ place: `arm ${arm}`, message: `${host.title} cannot ${what}. ${next}` }));
  });
}

function lacks(host: Host, job: Job, inputs: Inputs): string[] {
  const { can } = host;
  const plugins = job.plugins.filter(({ install }) => install !== "none");
  const transports = Object.values(job.mcp).map((server) => ("url" in server ? "http" : "stdio"));
  return distinct([
    job.home === "own" && !host.ownHome ? "run in your own home" : null,
    job.ambient && !host.ambient ? "be given ambient skills" : null,
    job.host.effort && !can.effort ? "be given an effort" : null,
    ...job.hooks.map(({ event }) => (can.hooks.includes(event) ? null : `honour a ${event} hook`)),
    ...transports.map((transport) => (can.mcp.includes(transport) ? null : `use an MCP server over ${transport}`)),
    ...plugins.map(({ name, input }) => {
      const reason = can.plugins ? host.refusePlugin?.((path) => textAt(inputs.get(input), path)) : "it has no plugins";
      return reason ? `install the plugin "${name}": ${reason}` : null;
    }),
  ]);
}
