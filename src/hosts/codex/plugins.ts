import { relative } from "node:path";
import type { Launch, LaunchSpec } from "../host.ts";
import { fromMarketplaces } from "../plugins.ts";

/** Codex has no flag for a plugin. It installs from a marketplace, whose plugins must lie under its own folder. */
export function marketplaceOf({ plugins, places }: LaunchSpec): Required<Pick<Launch, "setup" | "files">> {
  const own = { name: "local", folder: places.home };
  const loose = plugins.filter(({ marketplace }) => !marketplace);
  const listed = loose.map(({ name, folder }) => ({ name, source: `./${relative(places.home, folder)}` }));
  const manifest = JSON.stringify({ name: own.name, owner: { name: own.name }, plugins: listed });
  return {
    setup: fromMarketplaces(
      plugins.map((plugin) => ({ ...plugin, marketplace: plugin.marketplace ?? own })),
      "add",
    ),
    files: loose.length > 0 ? { ".claude-plugin/marketplace.json": manifest } : {},
  };
}
