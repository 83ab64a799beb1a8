import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { summarize } from "../../analysis/summary.ts";
import {
  ANALYSIS,
  BUNDLE_FORMAT,
  BUNDLE_KIND,
  type BundleIndex,
  INDEX,
  isBundle,
  refuseBundle,
  SUMS,
} from "../../results/bundle.ts";
import { MANIFEST, RECORDS } from "../../results/manifest.ts";
import { type Results, readResults, runFolder } from "../../results/read.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { decodeText } from "../../util/encoding.ts";
import { errorMessage, InputError } from "../../util/errors.ts";
import { hashOf, jsonText } from "../../util/json.ts";
import { VERSION } from "../../util/package.ts";
import { realPath, shortPath } from "../../util/paths.ts";
import { plural, some } from "../../util/text.ts";
import { bareFigures } from "./figures.ts";
import { knownRules } from "./known.ts";
import { formerCases, scrubbedRegistration } from "./registration.ts";
import { type Rule, SHAPES, TextScrubber } from "./rules.ts";
import { scrubbed, scrubbedStream, treatmentOf } from "./scrub.ts";
import { buildFingerprint, entriesIn, readSums, sumsOf } from "./sums.ts";
import { derivedFiles } from "./tables.ts";
import {
  hasHiddenTests,
  idRules,
  neutralIds,
  promptRules,
  withoutHiddenTests,
  withoutPrompts,
  withoutValues,
  withoutWorkerNames,
} from "./withhold.ts";

export interface ExportOptions {
  /** Default: `evidence`. */
  out?: string;
  /** Keep prompts, prefixes, instructions, answer schemas, stubs and scripts. */
  prompts?: boolean;
  /** Add what each host printed, and keep the output of hidden tests. Streams hold the prompts, so those stay too. */
  raw?: boolean;
  /** More to scrub. */
  scrub?: readonly (string | RegExp)[];
  /** Where secrets and names are looked for. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

export interface Exported extends Pick<BundleIndex, "format" | "prompts" | "raw" | "scrubbed" | "left_out"> {
  folder: string;
  files: string[];
  records: number;
  rehearsal: boolean;
  /** No run is missing, and none is an error. */
  complete: boolean;
  /** The patterns in `scrub` that matched nothing. */
  unmatched: string[];
}

/** Writes a bundle that is fit to publish. The same results, options and environment give the same bytes. */
export async function exportBundle(given?: string, options: ExportOptions = {}): Promise<Exported> {
  const { raw = false, env = process.env } = options;
  const prompts = raw || Boolean(options.prompts);
  const patterns = (options.scrub ?? []).map(patternRule);
  const original = readResults(given);
  refuseBundle(original.folder);
  if (original.records.length === 0)
    throw new InputError({ place: shortPath(original.folder), message: "holds no run yet. Run the trial first." });
  const folder = realPath(options.out ?? "evidence");
  refuseTaken(folder);

  const { trial, registration } = original.manifest;
  const rules = [...knownRules(original, env), ...SHAPES, ...patterns];
  const probe = new TextScrubber(rules);
  const ids = neutralIds(
    trial,
    (prompt) => !prompts || probe.hits(prompt),
    prompts ? [] : formerCases(original.manifest),
  );
  const scrubber = new TextScrubber([...rules, ...idRules(ids), ...(prompts ? [] : promptRules(trial))]);
  const kept = publishable(original, prompts, raw);
  const treat = treatmentOf(kept, scrubber, ids);
  const results = { ...original, ...scrubbed(kept, treat) };
  if (registration) results.manifest.registration = scrubbedRegistration(registration, original.manifest, treat);
  const summary = summarize(results);
  if (bareFigures(summary) !== bareFigures(summarize(original))) {
    const message =
      "scrubbing these results would change a figure, so nothing was written. Narrow each pattern; if there is none, please report this as a bug.";
    throw new InputError({ place: "--scrub", message });
  }

  const left_out = leftOut(original, { prompts, raw }, ids.size);
  const counts = (): BundleIndex["scrubbed"] => Object.fromEntries(Object.entries(scrubber.counts).sort());
  async function* files(): AsyncGenerator<File> {
    // These come first, since the index counts what was scrubbed from them.
    if (raw) yield* rawFiles(original, scrubber);
    const index: BundleIndex = {
      kind: BUNDLE_KIND,
      format: BUNDLE_FORMAT,
      skilltrial: VERSION,
      build: buildFingerprint(),
      analysis: ANALYSIS,
      prompts,
      raw,
      scrubbed: counts(),
      left_out,
      set_aside: results.setAside,
      trial: hashOf(results.manifest),
      records: Object.fromEntries(results.records.map((run) => [run.id, hashOf(run)])),
    };
    yield [INDEX, jsonText(index)];
    yield [MANIFEST, jsonText(results.manifest)];
    yield [RECORDS, results.records.map((run) => `${JSON.stringify(run)}\n`).join("")];
    yield [".gitattributes", "# Changed line ends would change the hashes.\n* -text\n"];
    yield* Object.entries(await derivedFiles(results, summary, index));
  }
  await writeBundle(folder, files());
  return {
    folder,
    format: BUNDLE_FORMAT,
    files: entriesIn(folder).map(([path]) => path),
    records: results.records.length,
    rehearsal: summary.rehearsal,
    complete: summary.complete,
    prompts,
    raw,
    scrubbed: counts(),
    left_out,
    unmatched: (options.scrub ?? []).filter((_, at) => !scrubber.used.has(patterns[at] as Rule)).map(String),
  };
}

function patternRule(pattern: string | RegExp): Rule {
  const isText = typeof pattern === "string";
  // With `u`, `\p{L}` works and no character is cut in two; without it, loose escapes such as `\-` do.
  let cause = "";
  for (const flags of isText ? ["gu", "g"] : [`${pattern.flags.replace(/[gy]/g, "")}g`]) {
    try {
      return { kind: "pattern", mark: "[scrubbed]", find: new RegExp(pattern, flags) };
    } catch (error) {
      cause = errorMessage(error);
    }
  }
  throw new InputError({ place: "--scrub", message: `${cause}. Put \\ before a character that is meant as it is.` });
}

function publishable(
  { manifest, records }: Results,
  prompts: boolean,
  raw: boolean,
): Pick<Results, "manifest" | "records"> {
  const trial = withoutValues(prompts ? manifest.trial : withoutPrompts(manifest.trial));
  const kept = raw ? { trial, records } : withoutHiddenTests(trial, records);
  return {
    manifest: { ...manifest, file: null, registration: null, trial: kept.trial },
    records: withoutWorkerNames(kept.records),
  };
}

function leftOut({ manifest, setAside }: Results, { prompts, raw }: ExportOptions, renamed: number): string[] {
  return [
    !prompts && "prompts, prefixes, instructions, answer schemas, stubs and scripts (--prompts keeps them)",
    renamed > 0 && `${plural(renamed, "case id")} made from a prompt's first words, now case-N by position`,
    !raw && "raw streams, transcripts and answers (--raw adds them)",
    !raw && hasHiddenTests(manifest.trial) && "the names and output of hidden tests (--raw keeps them)",
    "the values of arms' variables and MCP headers",
    "the files of skills, workspaces, hidden tests and solutions, and the files that agents changed",
    setAside > 0 && `${plural(setAside, "run")} of an earlier state of the trial`,
  ].filter((line) => line !== false);
}

/** A list of what may go in: the job and the changed files beside these hold the task and its solution. */
const RAW = /^\d+\/(stream\.jsonl|stderr\.txt|answer\.txt|(attempt|looks|change)\.json|transcripts\/[^\\\n]+)$/;

function* rawFiles({ folder, records }: Results, scrubber: TextScrubber): Generator<File> {
  for (const { id } of records) {
    const own = runFolder(folder, id);
    for (const [path, isFile] of existsSync(own) ? entriesIn(own) : [])
      if (isFile && RAW.test(path))
        yield [`raw/${id}/${path}`, scrubbedStream(decodeText(readFileSync(join(own, path))), scrubber)];
  }
}

// Putting a bundle in place: whole or not at all, and over nothing but an earlier one.

type File = [path: string, text: string];

function refuseTaken(folder: string): void {
  const refuse = (cause: string): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause} Name a new folder with --out.` });
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw refuse("is a file.");
  if (readdirSync(folder).length === 0) return;
  if (!isBundle(folder)) throw refuse("is not empty, and is not an earlier bundle.");
  const { sums } = readSums(folder);
  const others = entriesIn(folder).flatMap(([path]) => (path === SUMS || sums.has(path) ? [] : path));
  if (others.length > 0)
    throw refuse(`holds files that are not the earlier bundle's, and would be lost: ${some(others, 3)}.`);
}

async function writeBundle(folder: string, files: AsyncIterable<File>): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(join(dirname(folder), `.${basename(folder)}-partial-`));
  const [fresh, earlier] = [join(staging, "new"), join(staging, "earlier")];
  try {
    for await (const [path, text] of files) {
      mkdirSync(dirname(join(fresh, path)), { recursive: true });
      writeFileSync(join(fresh, path), text);
    }
    writeFileSync(join(fresh, SUMS), sumsOf(fresh));
    if (existsSync(folder)) renameSync(folder, earlier);
    renameSync(fresh, folder);
  } finally {
    if (existsSync(earlier) && !existsSync(folder)) renameSync(earlier, folder);
    removeFolder(staging);
  }
}
