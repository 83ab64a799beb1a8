// Proves that a prompt which looks like one of the host's own commands, such as /status, reaches the model.
import { CacheEntry } from "../../attempt/cache.ts";
import type { Site } from "../../attempt/site.ts";
import { hostNamed } from "../../hosts/registry.ts";
import { hashOf } from "../../model/json.ts";
import { distinct, groupBy } from "../../model/lists.ts";
import { some } from "../../model/text.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Group } from "./groups.ts";
import { reachesModel } from "./plays.ts";

/** The first word of a prompt that a host may take for a command. A call of one of the arm's own skills is none. */
function leadingCommand({ job }: Cell): string | null {
  const [word] = /^[/!]\S*/.exec(job.prompt.trimStart()) ?? [];
  const isSkill = job.skills.some(({ name }) => word?.slice(1).split(":").at(-1) === name);
  return word && !isSkill ? word : null;
}

/** Plays one prompt for each such first word in a group. Gives a fault for each that the host keeps from its model. */
export async function findSwallowedPrompts(group: Group, site: Site, signal: AbortSignal): Promise<string[]> {
  const faults: string[] = [];
  for (const cells of groupBy(group.cells.filter(leadingCommand), leadingCommand).values()) {
    const [first] = cells;
    const word = leadingCommand(first);
    const cached = new CacheEntry(site.user, "preflight-prompt", hashOf([group.key, word]));
    if (signal.aborted || cached.read().passed === true) continue;
    if (await reachesModel(group.job, first.job.prompt, site, signal)) {
      if (group.job.home === "fresh") cached.write({ passed: true });
      continue;
    }
    const cause = `${hostNamed(first.job.host.host).title} takes a prompt that begins with ${word} for a command of its own, so it never reaches the model`;
    const next = `Put other words first, as in "The ${word} ...". To call a skill by name, check its spelling.`;
    faults.push(`  ${first.host}, case ${some(distinct(cells.map((cell) => cell.case)))}: ${cause}. ${next}`);
  }
  return faults;
}
