import type { SyncResult } from "../../library/sync/result.ts";
import { syncSkills } from "../../library/sync/sync.ts";
import { printable, some } from "../../model/text.ts";
import { answer, EXIT, json, say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

interface SyncFlags extends LibraryFlags {
  home?: string;
  dryRun?: boolean;
  prune?: boolean;
}

export async function sync(flags: SyncFlags): Promise<void> {
  const { role, home, dryRun, prune } = flags;
  const result = await syncSkills({ library: locationIn(flags), role, home, dryRun, prune });
  answer(flags.json ? json(result) : printable(summary(result)));
  for (const note of result.notes) say(note);
  if (result.failed.length > 0) process.exitCode = EXIT.incomplete;
}

function summary(result: SyncResult): string {
  const kinds = ["written", "removed", "skipped", "deferred", "kept", "failed", "unchanged"] as const;
  const rows = kinds
    .filter((kind) => result[kind].length > 0)
    .map((kind) => `  ${kind.padEnd(10)} ${some(result[kind], kind === "unchanged" ? 5 : 20)}\n`);
  const title = result.dry_run ? `Dry run. A sync would leave ${result.folder} so:` : `Synced ${result.folder}`;
  return `${title}\n${rows.join("") || "  No triggered skills.\n"}`;
}
