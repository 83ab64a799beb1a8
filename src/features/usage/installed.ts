import { basename } from "node:path";
import type { Host, User } from "../../hosts/host.ts";
import { isListed } from "../../listing/findings.ts";
import { examine } from "../../listing/index.ts";
import { groupBy } from "../../util/lists.ts";
import { discoverInstalled } from "../lint/discover.ts";

export interface InstalledSkill {
  name: string;
  path: string;
  /** The characters of its entry in each request, by each of the hosts that lists it. */
  listing_characters: Record<string, number>;
}

/** The skills of the user's home and project, with their listing as `check --static` works it out. */
export function installedSkills(hosts: readonly Host[], user: User, project: string): InstalledSkill[] {
  const skills = examine(discoverInstalled(user, project), user);
  // Copies of one name, as for hosts that read different folders, are one skill to a transcript.
  return [...groupBy(skills, ({ name }) => name).values()].map((copies) => {
    const [{ name, path }] = copies;
    const costs = hosts.flatMap(({ name: host, traits }) => {
      const shown = copies.map(({ predictions }) => predictions[host]).find(isListed);
      return traits && shown ? [[host, traits.entryCost(name) + (shown.description?.length ?? 0)]] : [];
    });
    return { name, path, listing_characters: Object.fromEntries(costs) };
  });
}

/** A skill that was read is known by its folder, and one that was called by its name. */
export function namer(installed: readonly InstalledSkill[]): (called: string) => string {
  const names = new Map([
    ...installed.map(({ name, path }) => [basename(path).toLowerCase(), name] as const),
    ...installed.map(({ name }) => [name.toLowerCase(), name] as const),
  ]);
  return (called) => names.get(called.toLowerCase()) ?? called;
}
