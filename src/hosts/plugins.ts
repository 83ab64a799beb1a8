import { distinct } from "../model/lists.ts";
import type { LaunchPlugin } from "./host.ts";

/** The name by which hosts that read Claude Code's plugins know a skill. */
export function qualified({ name, plugin }: { name: string; plugin?: string }): string {
  return plugin ? `${plugin}:${name}` : name;
}

/** The commands that install the plugins which come from marketplaces. `verb` is the host's word for it. */
export function fromMarketplaces(plugins: readonly LaunchPlugin[], verb: string): string[][] {
  const folders = distinct(plugins.map(({ marketplace }) => marketplace?.folder));
  return [
    ...folders.map((folder) => ["plugin", "marketplace", "add", folder]),
    ...plugins.flatMap(({ name, marketplace }) =>
      marketplace ? [["plugin", verb, `${name}@${marketplace.name}`]] : [],
    ),
  ];
}
