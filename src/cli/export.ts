import { type ExportOptions, exportBundle } from "../bundle/export.ts";
import { scrubbedText } from "../bundle/tables.ts";
import { shortPath } from "../model/paths.ts";
import { plural, printable, shellWord } from "../model/text.ts";
import { answer, json, say } from "./output.ts";

export async function exportResults(
  folder: string | undefined,
  flags: ExportOptions & { json?: boolean },
): Promise<void> {
  const exported = await exportBundle(folder, flags);
  const place = shortPath(exported.folder);
  const lines = [
    `Exported ${plural(exported.records, "record")} to ${place}, in ${plural(exported.files.length, "file")}.`,
    ...(exported.rehearsal ? ["This was a rehearsal, and the bundle says so."] : []),
    ...(exported.complete ? [] : ["The trial is incomplete, and its tables say so."]),
    "",
    `Places scrubbed: ${scrubbedText(exported)}.`,
    "Left out:",
    ...exported.left_out.map((what) => `  ${what}`),
    "",
    "A scrub finds only what it knows: read the bundle before you publish it. --scrub REGEX removes more.",
    `Anyone can check it with: skilltrial verify ${shellWord(place)}`,
  ];
  answer(flags.json ? json(exported) : printable(`${lines.join("\n")}\n`));
  for (const pattern of exported.unmatched)
    say(`--scrub ${shellWord(pattern)} matched nothing. Patterns are case-sensitive.`);
}
