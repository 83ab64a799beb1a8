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

/** Runs the usual command line. False leaves any other to the parser, with its help and its messages. */
export async function syncPlainly(args: string[]): Promise<boolean> {
  const flags: SyncFlags = { library: process.env.SKILLTRIAL_LIBRARY, role: process.env.SKILLTRIAL_ROLE };
  const words = args.values();
  for (const word of words) {
    if (word === "--json") flags.json = true;
    else {
      const key = (["library", "role", "home"] as const).find((name) => word === `--${name}`);
      const { value = "" } = words.next();
      if (!key || !/^[^\s-]/.test(value)) return false;
      flags[key] = value;
    }
  }
  await sync(flags);
  return true;
}

function summary(result: SyncResult): string {
  const kinds = ["written", "removed", "skipped", "deferred", "kept", "failed", "unchanged"] as const;
  const rows = kinds
    .filter((kind) => result[kind].length > 0)
    .map((kind) => `  ${kind.padEnd(10)} ${some(result[kind], kind === "unchanged" ? 5 : 20)}\n`);
  const title = result.dry_run ? `Dry run. A sync would leave ${result.folder} so:` : `Synced ${result.folder}`;
  return `${title}\n${rows.join("") || "  No triggered skills.\n"}`;
}
