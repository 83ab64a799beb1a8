import { type Verification, verifyBundle } from "../bundle/verify.ts";
import { groupBy } from "../model/lists.ts";
import { shortPath } from "../model/paths.ts";
import { plural, printable, shellWord } from "../model/text.ts";
import { VERSION } from "../model/version.ts";
import { answer, EXIT, json } from "./output.ts";

const MOST_IN_A_FILE = 8;

export async function verify(folder: string, flags: { json?: boolean }): Promise<void> {
  const result = await verifyBundle(folder);
  answer(flags.json ? json(result) : printable(`${linesOf(result).join("\n")}\n`));
  process.exitCode = result.verified ? EXIT.ok : EXIT.failed;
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
  written_by,
  rehearsal,
}: Verification): string[] {
  const byFile = [...groupBy(differences, ({ place }) => place.replace(/:\d+$/, "")).values()];
  const how = {
    text: "It was written by this very build, so the text of every table was compared too.",
    figures: `It was written by another build (version ${written_by}; this is ${VERSION}), so the JSON and the CSV were compared by their figures, not their wording.`,
  };
  return [
    `${shortPath(folder)} ${verified ? "is verified" : `is NOT verified: ${plural(differences.length, "difference")}`}.`,
    ...byFile.flatMap((own) => [
      ...own.slice(0, MOST_IN_A_FILE).map(({ place, message }) => `  ${place}: ${message}`),
      ...(own.length > MOST_IN_A_FILE
        ? [`  and ${own.length - MOST_IN_A_FILE} more there; --json lists them all`]
        : []),
    ]),
    `Checked the hashes of ${plural(files, "file")}, and rebuilt ${plural(figures, "figure")} from ${plural(records, "record")}.`,
    compared ? how[compared] : "No table could be rebuilt.",
    ...(unconfirmed.length > 0
      ? [
          `Not confirmed: ${unconfirmed.join(", ")}. This build writes them differently, so only their hashes were checked.`,
          `Read the rebuilt report instead: skilltrial report ${shellWord(shortPath(folder))}`,
        ]
      : []),
    ...(rehearsal ? ["It is a rehearsal, and says nothing about any model."] : []),
    ...(verified ? [] : ["Get a fresh copy, or export it again from its results."]),
  ];
}
