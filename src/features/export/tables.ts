// Builds the files of a bundle that follow from its trial and its records, and that `verify` can therefore rebuild.
import type { Summary } from "../../analysis/summary.ts";
import { renderCsv } from "../../report/csv.ts";
import { renderMarkdown } from "../../report/markdown.ts";
import { BUNDLE_INDEX, BUNDLE_SUMS, type BundleIndex } from "../../results/bundle.ts";
import type { Results } from "../../results/read.ts";
import { formatJsonFile } from "../../util/json.ts";

export const SUMMARY = "tables/summary.json";
export const CELLS = "tables/cells.csv";

export async function buildDerivedFiles(
  results: Results,
  summary: Summary,
  index: BundleIndex,
): Promise<Record<string, string>> {
  const { renderPage } = await import("../../report/html/page.tsx");
  return {
    "README.md": renderReadme(index, results),
    [SUMMARY]: formatJsonFile(summary),
    [CELLS]: renderCsv(summary),
    "tables/summary.md": renderMarkdown(summary),
    "tables/report.html": renderPage(results, summary, null),
  };
}

export function formatScrubCounts({ scrubbed }: Pick<BundleIndex, "scrubbed">): string {
  const counts = Object.entries(scrubbed).map(([kind, places]) => `${kind} ${places}`);
  return counts.join(", ") || "nothing was found";
}

function renderReadme(index: BundleIndex, { manifest, records }: Results): string {
  const rehearsal = "\n**This was a rehearsal against a scripted stand-in. It says nothing about any model.**\n";
  return `# Evidence of a skill trial

The results of a controlled trial of Agent Skills, exported by skilltrial ${index.skilltrial} in bundle format ${index.format}.
Start with [the summary](tables/summary.md), or open \`tables/report.html\`.
${manifest.rehearsal ? rehearsal : ""}
| File | Holds |
| --- | --- |
| \`records.jsonl\` | One scored record for each run: ${records.length} in all |
| \`trial.json\` | The resolved trial, its batches, and its registration if it had one |
| \`tables/\` | The report, built from those two alone |
${index.raw ? "| `raw/` | What each host printed and sent to its model, by run and attempt |\n" : ""}| \`${BUNDLE_INDEX}\` | The format, what was removed, and a hash of each record |
| \`${BUNDLE_SUMS}\` | The SHA-256 of every other file |

## Verify it

\`\`\`sh
skilltrial verify .       # checks the hashes, and rebuilds the tables from the records
sha256sum -c ${BUNDLE_SUMS}   # the hashes alone; on macOS, shasum -a 256 -c ${BUNDLE_SUMS}
\`\`\`

That shows that the tables follow from the records. It does not show who made the records, or that the runs took place.

## What is not here

Places scrubbed: ${formatScrubCounts(index)}. Left out:

${index.left_out.map((what) => `- ${what}`).join("\n")}
`;
}
