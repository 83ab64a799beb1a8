// `skilltrial verify`: checks that a bundle is as it was exported, and that its figures follow from its records.
import type { Command } from "commander";
import type { Verification } from "../../index.ts";
import { groupBy } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { shortPath } from "../../util/paths.ts";
import { escapeControls, joinSome, plural, shellQuote } from "../../util/text.ts";
import { formatExamples, JSON_FLAG } from "../flags.ts";
import { EXIT, formatJson, printResult } from "../output.ts";

/** How many differences of one file, or unconfirmed files, are listed. */
const MAX_LISTED = 8;

export function addVerifyCommand(program: Command): void {
  program
    .command("verify")
    .description("check a bundle's hashes, and rebuild its tables from its records")
    .argument("<bundle>", "a folder that export wrote")
    .option("--strict", "exit 4 if a file is unconfirmed, as one that another release words differently is")
    .option(...JSON_FLAG)
    .addHelpText("after", formatExamples("verify evidence"))
    .action(async (folder, flags) => {
      const { verifyBundle } = await import("../../features/export/verify.ts");
      const result = await verifyBundle(folder);
      printResult(flags.json ? formatJson(result) : escapeControls(`${describeVerification(result).join("\n")}\n`));
      const isInDoubt = flags.strict && result.unconfirmed.length > 0;
      process.exitCode = !result.verified ? EXIT.failed : isInDoubt ? EXIT.inconclusive : EXIT.ok;
    });
}

function describeVerification(result: Verification): string[] {
  const { folder, verified, differences, unconfirmed, files, records, figures } = result;
  const { compared, superseded, written_by, rehearsal } = result;
  const byFile = [...groupBy(differences, ({ place }) => place.replace(/:\d+$/, "")).values()];
  const shortfall =
    differences.length > 0
      ? `is NOT verified: ${plural(differences.length, "difference")}`
      : `is verified only in part: its figures follow from its records, but ${plural(unconfirmed.length, "file")} may say anything`;
  const how = {
    text: "It was written by this very build, so the text of every table was compared too.",
    figures: `It was written by another build (version ${written_by}; this is ${VERSION}), so a figure that differs is a fault, and wording that differs is unconfirmed.`,
  };
  return [
    `${shortPath(folder)} ${verified && unconfirmed.length === 0 ? "is verified" : shortfall}.`,
    ...byFile.flatMap((inFile) => [
      ...inFile.slice(0, MAX_LISTED).map(({ place, message }) => `  ${place}: ${message}`),
      ...(inFile.length > MAX_LISTED ? [`  and ${inFile.length - MAX_LISTED} more there; --json lists them all`] : []),
    ]),
    `Checked the hashes of ${plural(files, "file")}, and rebuilt ${plural(figures, "figure")} from ${plural(records, "record")}.`,
    compared ? how[compared] : "No table could be rebuilt.",
    ...(superseded
      ? [
          "Its comparisons and gates were checked by the rules that it was exported under. Today's rules give other results.",
        ]
      : []),
    ...(unconfirmed.length > 0
      ? [
          `Not confirmed: ${joinSome(unconfirmed, MAX_LISTED)}. This build writes them differently or not at all, and a hash can be rewritten.`,
          `Read the rebuilt report instead: skilltrial report ${shellQuote(shortPath(folder))}`,
        ]
      : []),
    ...(rehearsal ? ["It is a rehearsal, and says nothing about any model."] : []),
    ...(differences.length === 0 ? [] : ["Get a fresh copy, or export it again from its results."]),
  ];
}
