// `skilltrial export`: writes a scrubbed bundle of a results folder, which can be published and verified.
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
  ANALYSIS_VERSION,
  BUNDLE_FORMAT,
  BUNDLE_INDEX,
  BUNDLE_KIND,
  BUNDLE_SUMS,
  type BundleIndex,
  isBundle,
  refuseBundle,
} from "../../results/bundle.ts";
import { MANIFEST, RECORDS } from "../../results/manifest.ts";
import { type Results, readResults, runFolder } from "../../results/read.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { decodeText } from "../../util/encoding.ts";
import { errorMessage, InputError } from "../../util/errors.ts";
import { formatJsonFile, hashJson } from "../../util/json.ts";
import { VERSION } from "../../util/package.ts";
import { realPath, shortPath } from "../../util/paths.ts";
import { joinSome, plural } from "../../util/text.ts";
import { serializeFigures } from "./figures.ts";
import { buildFingerprint } from "./fingerprint.ts";
import { buildKnownRules } from "./known.ts";
import { listFormerCases, scrubRegistration } from "./registration.ts";
import { GENERIC_RULES, type ScrubRule, TextScrubber } from "./rules.ts";
import { createReplacers, scrubJson, scrubStream } from "./scrub.ts";
import { formatSums, listFilesBelow, readSums } from "./sums.ts";
import { buildDerivedFiles } from "./tables.ts";
import {
  assignNeutralIds,
  buildIdRules,
  buildPromptRules,
  hasHiddenTests,
  listPrivateAddresses,
  withoutAddresses,
  withoutFindings,
  withoutHiddenTests,
  withoutPrompts,
  withoutQuestions,
  withoutReasons,
  withoutUnmatchedCalls,
  withoutValues,
  withoutWorkerNames,
} from "./withhold.ts";

type BundleFile = [path: string, text: string];

export interface ExportOptions {
  /** Default: `evidence`. */
  out?: string;
  /** Keep prompts, prefixes, instructions, answer schemas, stubs and scripts. */
  prompts?: boolean;
  /** Add what each host printed and its model traffic, and keep the output of hidden tests. Streams hold the prompts, so those stay too. */
  raw?: boolean;
  /** More texts or patterns to scrub. */
  scrub?: readonly (string | RegExp)[];
  /** Where secrets and names are looked for. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

export interface Exported extends Pick<BundleIndex, "format" | "prompts" | "raw" | "scrubbed" | "left_out"> {
  folder: string;
  files: string[];
  records: number;
  rehearsal: boolean;
  /** True if no run is missing and none is an error that would be tried again. */
  complete: boolean;
  /** The patterns in `scrub` that matched nothing. */
  unmatched: string[];
}

/** Writes a bundle that is fit to publish. The same results, options and environment give the same bytes. */
export async function exportBundle(given?: string, options: ExportOptions = {}): Promise<Exported> {
  const { raw = false, env = process.env } = options;
  const prompts = raw || Boolean(options.prompts);
  const patterns = (options.scrub ?? []).map(parsePattern);
  const original = readResults(given);
  refuseBundle(original.folder);
  if (original.records.length === 0)
    throw new InputError({ place: shortPath(original.folder), message: "holds no run yet. Run the trial first." });
  const folder = realPath(options.out ?? "evidence");
  refuseOccupied(folder);

  const { trial, registration } = original.manifest;
  const rules = [...buildKnownRules(original, env), ...GENERIC_RULES, ...patterns];
  const probe = new TextScrubber(rules);
  const removedCases = prompts ? [] : listFormerCases(original.manifest);
  const ids = assignNeutralIds(trial, (prompt) => !prompts || probe.hits(prompt), removedCases);
  const scrubber = new TextScrubber([...rules, ...buildIdRules(ids), ...(prompts ? [] : buildPromptRules(trial))]);
  const kept = selectPublishable(original, prompts, raw);
  const replace = createReplacers(kept, scrubber, ids);
  const results = { ...original, ...scrubJson(kept, replace) };
  if (registration) results.manifest.registration = scrubRegistration(registration, original.manifest, replace);
  const summary = summarize(results);
  if (serializeFigures(summary) !== serializeFigures(summarize(original))) {
    const message =
      "scrubbing these results would change a figure, so nothing was written. Narrow each pattern; if there is none, please report this as a bug.";
    throw new InputError({ place: "--scrub", message });
  }

  const left_out = listLeftOut(original, { prompts, raw }, ids.size);
  const counts = (): BundleIndex["scrubbed"] => Object.fromEntries(Object.entries(scrubber.counts).sort());
  async function* files(): AsyncGenerator<BundleFile> {
    // The raw files come first, since the index counts what was scrubbed from them.
    if (raw) yield* readRawFiles(original, scrubber);
    const index: BundleIndex = {
      kind: BUNDLE_KIND,
      format: BUNDLE_FORMAT,
      skilltrial: VERSION,
      build: buildFingerprint(),
      analysis: ANALYSIS_VERSION,
      prompts,
      raw,
      scrubbed: counts(),
      left_out,
      set_aside: results.setAside,
      ...(Object.keys(results.unrecorded ?? {}).length > 0 && { unrecorded: results.unrecorded }),
      trial: hashJson(results.manifest),
      records: Object.fromEntries(results.records.map((run) => [run.id, hashJson(run)])),
    };
    yield [BUNDLE_INDEX, formatJsonFile(index)];
    yield [MANIFEST, formatJsonFile(results.manifest)];
    yield [RECORDS, results.records.map((run) => `${JSON.stringify(run)}\n`).join("")];
    yield [".gitattributes", "# Changed line ends would change the hashes.\n* -text\n"];
    yield* Object.entries(await buildDerivedFiles(results, summary, index));
  }
  await writeBundle(folder, files());
  return {
    folder,
    format: BUNDLE_FORMAT,
    files: listFilesBelow(folder).map(([path]) => path),
    records: results.records.length,
    rehearsal: summary.rehearsal,
    complete: summary.complete,
    prompts,
    raw,
    scrubbed: counts(),
    left_out,
    unmatched: (options.scrub ?? []).filter((_, at) => !scrubber.used.has(patterns[at] as ScrubRule)).map(String),
  };
}

function parsePattern(pattern: string | RegExp): ScrubRule {
  const isText = typeof pattern === "string";
  // Try the `u` flag first, with which `\p{L}` works and no character is split. Loose escapes such as `\-` need it off.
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

function selectPublishable(
  { manifest, records }: Results,
  prompts: boolean,
  raw: boolean,
): Pick<Results, "manifest" | "records"> {
  const trial = withoutValues(prompts ? manifest.trial : withoutPrompts(manifest.trial));
  const judged = withoutReasons(trial, withoutFindings(records, raw), raw);
  const kept = raw ? { trial, records: judged } : withoutHiddenTests(trial, judged);
  return {
    manifest: { ...manifest, file: null, registration: null, trial: kept.trial },
    records: withoutWorkerNames(
      raw ? kept.records : withoutUnmatchedCalls(withoutAddresses(withoutQuestions(kept.records))),
    ),
  };
}

function listLeftOut(
  { manifest, records, setAside }: Results,
  { prompts, raw }: ExportOptions,
  renamed: number,
): string[] {
  const findings = records.flatMap(({ checks }) => checks.flatMap((check) => [check, ...(check.parts ?? [])]));
  return [
    !prompts && "prompts, prefixes, instructions, answer schemas, stubs and scripts (--prompts keeps them)",
    !prompts &&
      [...manifest.trial.arms, ...manifest.trial.cases].some(({ mocks }) => mocks) &&
      "the mocks (--prompts keeps them)",
    !raw && records.some(({ unmatched }) => unmatched?.length) && "the calls that no mock answered (--raw keeps them)",
    renamed > 0 && `${plural(renamed, "case id")} made from a prompt's first words, now case-N by position`,
    !raw && "raw streams, model traffic, transcripts and answers (--raw adds them)",
    !raw && hasHiddenTests(manifest.trial) && "the names and output of hidden tests (--raw keeps them)",
    !raw &&
      findings.some(({ failures, output }) => failures || output) &&
      "the messages of failed tests, and the long output of failed commands (--raw keeps them)",
    findings.some(({ excerpts }) => excerpts) && "the lines that failed checks quote from files and answers",
    !raw &&
      listPrivateAddresses(records).length > 0 &&
      "the addresses that runs were refused, but for package registries (--raw keeps them)",
    records.some(({ pairs }) => pairs) &&
      (raw
        ? "the pairwise judge's reasons, where it was shown files"
        : "the pairwise judge's reasons (--raw keeps them, unless it was shown files)"),
    "the values of arms' variables and MCP headers",
    "the files of skills, workspaces, hidden tests and solutions, and the files that agents changed",
    setAside > 0 && `${plural(setAside, "run")} of an earlier state of the trial`,
  ].filter((line) => line !== false);
}

/** The raw files that may be exported. The job and the changed files hold the task and its solution. */
const RAW =
  /^\d+\/((stream|wire)\.jsonl|stderr\.txt|answer\.txt|(attempt|looks|change|mocks)\.json|transcripts\/[^\\\n]+)$/;

function* readRawFiles({ folder, records }: Results, scrubber: TextScrubber): Generator<BundleFile> {
  for (const { id } of records) {
    const own = runFolder(folder, id);
    for (const [path, isFile] of existsSync(own) ? listFilesBelow(own) : [])
      if (isFile && RAW.test(path))
        yield [`raw/${id}/${path}`, scrubStream(decodeText(readFileSync(join(own, path))), scrubber)];
  }
}

/** Throws unless `folder` is absent, is empty, or holds only an earlier bundle. */
function refuseOccupied(folder: string): void {
  const refuse = (cause: string): InputError =>
    new InputError({ place: shortPath(folder), message: `${cause} Name a new folder with --out.` });
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) throw refuse("is a file.");
  if (readdirSync(folder).length === 0) return;
  if (!isBundle(folder)) throw refuse("is not empty, and is not an earlier bundle.");
  const { sums } = readSums(folder);
  const others = listFilesBelow(folder).flatMap(([path]) => (path === BUNDLE_SUMS || sums.has(path) ? [] : path));
  if (others.length > 0)
    throw refuse(`holds files that are not the earlier bundle's, and would be lost: ${joinSome(others, 3)}.`);
}

/** Writes to a staging folder and renames it, so that the bundle appears whole or not at all. */
async function writeBundle(folder: string, files: AsyncIterable<BundleFile>): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const staging = mkdtempSync(join(dirname(folder), `.${basename(folder)}-partial-`));
  const [fresh, earlier] = [join(staging, "new"), join(staging, "earlier")];
  try {
    for await (const [path, text] of files) {
      mkdirSync(dirname(join(fresh, path)), { recursive: true });
      writeFileSync(join(fresh, path), text);
    }
    writeFileSync(join(fresh, BUNDLE_SUMS), formatSums(fresh));
    if (existsSync(folder)) renameSync(folder, earlier);
    renameSync(fresh, folder);
  } finally {
    if (existsSync(earlier) && !existsSync(folder)) renameSync(earlier, folder);
    removeFolder(staging);
  }
}
