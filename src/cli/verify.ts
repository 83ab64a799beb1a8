import { type Verification, verifyBundle } from "../bundle/verify.ts";
import { groupBy } from "../model/lists.ts";
import { shortPath } from "../model/paths.ts";
import { VERSION } from "../model/shipped.ts";
import { plural, printable, shellWord, some } from "../model/text.ts";
import { answer, EXIT, json } from "./output.ts";

const MOST_IN_A_FILE = 8;

export async function verify(folder: string, flags: { json?: boolean; strict?: boolean }): Promise<void> {
  const result = await verifyBundle(folder);
  answer(flags.json ? json(result) : printable(`${linesOf(result).join("\n")}\n`));
  const isInDoubt = flags.strict && result.unconfirmed.length > 0;
  process.exitCode = !result.verified ? EXIT.failed : isInDoubt ? EXIT.inconclusive : EXIT.ok;
}

function linesOf({
  folder,
  verified,
  differences,
  files,
  records,
  figures,
  compared,
  unconfirmed,
  superseded,
  written_by,
  rehearsal,
}: Verification): string[] {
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
    ...byFile.flatMap((own) => [
      ...own.slice(0, MOST_IN_A_FILE).map(({ place, message }) => `  ${place}: ${message}`),
      ...(own.length > MOST_IN_A_FILE
        ? [`  and ${own.length - MOST_IN_A_FILE} more there; --json lists them all`]
        : []),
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
          `Not confirmed: ${some(unconfirmed, MOST_IN_A_FILE)}. This build writes them differently or not at all, and a hash can be rewritten.`,
          `Read the rebuilt report instead: skilltrial report ${shellWord(shortPath(folder))}`,
        ]
      : []),
    ...(rehearsal ? ["It is a rehearsal, and says nothing about any model."] : []),
    ...(differences.length === 0 ? [] : ["Get a fresh copy, or export it again from its results."]),
  ];
}
