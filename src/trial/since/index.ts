// Handles `--since REF`: loads the trial as it was at a git ref, and finds the cases that the difference can affect.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { User } from "../../hosts/host.ts";
import type { Since } from "../../model/trial.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { GitError, git, resolveCommit, unlessGitFails } from "../../snapshot/git.ts";
import { PastCheckout } from "../../snapshot/past-checkout.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { findCheckout, isWithin, realPath, shortPath } from "../../util/paths.ts";
import { clip, joinSome } from "../../util/text.ts";
import type { ImportOptions } from "../import/index.ts";
import { type Loaded, loadTrial } from "../load.ts";
import { catchInputError } from "../mistakes.ts";
import type { TrialSource } from "../open.ts";
import { isNeverCopied } from "../sources.ts";
import { compareTrials, type Difference } from "./compare.ts";

export interface SinceOptions extends ImportOptions {
  /** A git ref. Keeps only the cases that the change since it can affect. The plan may then have no run. */
  since?: string;
  /** @internal A copy of the checkout at that ref, for several trials to share. */
  past?: PastCheckout;
}

/** What a change can affect. `skills` names those that differ. */
export interface Affected {
  since: Since;
  skills: string[];
}

const MOST_REASONS = 5;

const sinceError = (message: string): InputError => new InputError({ place: "--since", message });

export function findAffected(source: TrialSource, now: Loaded, user: User, options: SinceOptions): Affected | null {
  const { since: ref, past: shared } = options;
  if (ref === undefined) return null;
  const root = findRepository(now);
  const past = shared?.root === root ? shared : openPast(root, ref);
  try {
    const { reasons, skills } = compareWithPast(source, now, user, past, options);
    const cases = now.trial.cases.flatMap(({ id }) => {
      const own = distinct(reasons.get(id) ?? []);
      const rest = own.length > MOST_REASONS ? [`and ${own.length - MOST_REASONS} more`] : [];
      return own.length > 0 ? { id, why: [...own.slice(0, MOST_REASONS), ...rest].join("; ") } : [];
    });
    const kept = new Set(cases.map(({ id }) => id));
    const unaffected = now.trial.cases.map(({ id }) => id).filter((id) => !kept.has(id));
    return { since: { ref, commit: past.commit, cases, unaffected }, skills };
  } finally {
    if (past !== shared) past.close();
  }
}

/** The ref is in the repository of the skills. Where that is the trial's own too, or lies in it, the trial's is used. */
function findRepository({ file, sources }: Loaded): string {
  const own = findCheckout(realPath(file ?? sources.base));
  const folders = [...sources.origins.values()];
  const theirs = distinct(folders.map(findCheckout));
  const root = own && folders.some((folder) => isWithin(folder, own)) ? own : (theirs[0] ?? own);
  if (root) return root;
  const place = shortPath(folders[0] ?? sources.base);
  throw sinceError(`${place} is not in a git repository, so its changes are not known. Use a clone, or drop --since.`);
}

function openPast(root: string, ref: string): PastCheckout {
  try {
    return new PastCheckout(root, resolveCommit(root, ref));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const isShallow = unlessGitFails(() => git(root, ["rev-parse", "--is-shallow-repository"]).includes("true"));
    const next = isShallow
      ? "This clone is shallow: fetch the rest with `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."
      : "Check the name, or fetch it.";
    throw sinceError(`${shortPath(root)}: ${error.message}. ${next}`);
  }
}

function compareWithPast(
  source: TrialSource,
  now: Loaded,
  user: User,
  past: PastCheckout,
  { skill, workspace }: ImportOptions,
): Difference {
  const { file, sources, guard } = now;
  const keepAll = (why: string): Difference => ({
    reasons: new Map(now.trial.cases.map(({ id }) => [id, [why]])),
    skills: [],
  });
  const outside = distinct([file, ...sources.copied]).filter((path) => !isWithin(realPath(path), past.root));
  if (outside.length > 0)
    sources.note(`--since takes what is outside ${past.root} to be unchanged: ${joinSome(outside.map(shortPath))}.`);
  if (file && !existsSync(past.toPast(file))) {
    sources.note(`To ask what an earlier commit affects, keep ${shortPath(file)} outside the repository.`);
    return keepAll(`${shortPath(file)} is new, and so is each of its cases`);
  }

  // An ignored skill may have been built from files that have changed, so it counts as new.
  const isWanted = (path: string): boolean =>
    !isNeverCopied(basename(path)) && basename(path) !== SKILL_FILE && !existsSync(join(path, SKILL_FILE));
  past.addIgnored([...sources.copied], [...sources.opened, ...guard].map(realPath), isWanted);
  const toPast = (path: string | undefined): string | undefined => path && past.toPast(realPath(path));
  const given = { skill: toPast(skill), workspace: toPast(workspace) };
  let fault = "";
  const then = catchInputError(
    () => loadTrial(file ? past.toPast(file) : source, user, undefined, given, (path) => past.toPast(path)),
    ({ problems }) => {
      fault = clip(past.toPresent(problems[0]?.message ?? ""), 160);
    },
  );
  if (!then) return keepAll(`the trial cannot be read as it was, so any case may be affected: ${fault}`);
  const current = [...then.sources.copied].find((path) => isWithin(path, past.root));
  if (current) return keepAll(`${shortPath(current)} cannot be read as it was, so any case may be affected`);

  refuseNewlyBroken(now, then);
  const ids = new Set(now.trial.cases.map(({ id }) => id));
  const gone = then.trial.cases.map(({ id }) => id).filter((id) => !ids.has(id));
  if (gone.length > 0) sources.note(`The trial no longer has these cases, or cannot read them: ${joinSome(gone)}.`);

  const opened = sources.opened.map(realPath);
  const touched = past.changed.filter((path) => opened.some((one) => isWithin(path, one))).map(shortPath);
  if (touched.length > 0) return keepAll(`${joinSome(touched, 3)} changed, which the sandbox opens to every run`);
  // The sandbox's paths are absolute, and so would differ only because the copy is in another folder.
  const describeSandbox = ({ trial: { sandbox }, sources }: Loaded): string => {
    const paths = sources.opened.map((path) => realPath(past.toPresent(path)));
    return JSON.stringify([paths, sandbox.read.length, sandbox.write.length, sandbox.workspace, sandbox.network]);
  };
  if (describeSandbox(now) !== describeSandbox(then)) return keepAll(`the trial's "sandbox" changed`);
  return compareTrials(now, then);
}

/** Evals that the change has made unreadable have no cases, so the change would seem to affect none of them. */
function refuseNewlyBroken(now: Loaded, then: Loaded): void {
  const known = new Set(then.trial.imported?.uncarried.map(({ broken_file }) => broken_file));
  const broken = now.trial.imported?.uncarried.filter(({ broken_file }) => broken_file && !known.has(broken_file));
  if (broken?.length)
    throw new InputError(...broken.map(({ place, what }) => ({ place, message: `The change has broken ${what}` })));
}
