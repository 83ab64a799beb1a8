import { existsSync } from "node:fs";
import { userOf } from "../../attempt/user.ts";
import { expandHome, realPath } from "../../model/paths.ts";
import { homeAt } from "./home.ts";
import { readReceipt } from "./receipt.ts";
import type { SyncOptions } from "./reconcile.ts";
import type { SyncResult } from "./result.ts";

/** Makes a home's skills equal to a role's triggered ones. */
export async function syncSkills(options: SyncOptions): Promise<SyncResult> {
  const { library, role, dryRun = false, prune = false } = options;
  const user = userOf(options.env ?? process.env);
  const home = homeAt(expandHome(options.home ?? user.home, user.home), user);
  const folder = typeof library === "string" ? expandHome(library, user.home) : "";
  const question = existsSync(folder) && !dryRun ? { home, library: realPath(folder), role, prune } : null;
  return (
    (question && readReceipt(question)) ??
    (await import("./reconcile.ts")).reconcile({ ...options, home, user, question })
  );
}
