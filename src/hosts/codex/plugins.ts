import { relative } from "node:path";
import type { Launch, LaunchSpec } from "../host.ts";

/** Codex has no flag for a plugin. It installs from a marketplace, whose plugins must lie under its own folder. */
export function marketplaceOf({ plugins, places }: LaunchSpec): Required<Pick<Launch, "setup" | "files">> {
  if (plugins.length === 0) return { setup: [], files: {} };
  const listed = plugins.map(({ name, folder }) => ({ name, source: `./${relative(places.home, folder)}` }));
  const manifest = { name: "local", owner: { name: "local" }, plugins: listed };
  return {
    setup: [
      ["plugin", "marketplace", "add", places.home],
      ...plugins.map(({ name }) => ["plugin", "add", `${name}@${manifest.name}`]),
    ],
    files: { ".claude-plugin/marketplace.json": JSON.stringify(manifest) },
  };
}
