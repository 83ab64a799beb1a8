// `skill sync`: installs a role's triggered skills in a home folder.
import type { Command } from "commander";
import type { SyncResult } from "../../../index.ts";
import { escapeControls, joinSome } from "../../../util/text.ts";
import { formatExamples, parseText } from "../../flags.ts";
import { EXIT, formatJson, printMessage, printResult } from "../../output.ts";
import { createSubcommand } from "./library-flags.ts";

export function addSyncCommand(skill: Command): void {
  createSubcommand(skill, "sync")
    .description("install the role's triggered skills in a home, where every host finds them")
    .option("--home <dir>", "the home to install them in (default: your own)", parseText)
    .option("--dry-run", "say what would change, and write nothing")
    .option("--prune", "also remove the skills that other libraries put there")
    .addHelpText("after", formatExamples("skill sync --library ~/team-skills --role reviewer", "skill sync --dry-run"))
    .action(async ({ json, ...options }) => {
      const { syncSkills } = await import("../../../features/library/sync/sync.ts");
      const result = await syncSkills(options);
      printResult(json ? formatJson(result) : escapeControls(renderSyncResult(result)));
      result.notes.forEach(printMessage);
      if (result.failed.length > 0) process.exitCode = EXIT.incomplete;
    });
}

function renderSyncResult(result: SyncResult): string {
  const kinds = ["written", "removed", "skipped", "deferred", "kept", "failed", "unchanged"] as const;
  const rows = kinds
    .filter((kind) => result[kind].length > 0)
    .map((kind) => `  ${kind.padEnd(10)} ${joinSome(result[kind], kind === "unchanged" ? 5 : 20)}\n`);
  const title = result.dry_run
    ? `Dry run. After a sync, ${result.folder} would be as follows:`
    : `Synced ${result.folder}`;
  return `${title}\n${rows.join("") || "  No triggered skills.\n"}`;
}
