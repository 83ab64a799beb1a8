// Uses the `check` command, which costs nothing, to find the hosts that show a description and the wordings that a host
// would cut or drop.
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { HostEntry } from "../../model/trial.ts";
import { removeFolder, writeTree } from "../../snapshot/tree.ts";
import type { Plan } from "../../trial/plan.ts";
import { InputError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { checkSkills } from "../lint/index.ts";
import type { SkillResult } from "../lint/result.ts";
import { replaceDescription, replaceSkillFile, type TuneSubject } from "./subject.ts";

export interface Candidate {
  /** The name of its arm in the results. */
  name: string;
  description: string;
  by: "author" | "model";
  /** Why it was dropped before any run, if it was. */
  unfit: string | null;
}

export interface ScreenedHosts {
  /** The host entries that show the description. */
  kept: string[];
  skipped: { host: string; reason: string }[];
  /** The lint rules that the original already breaks. They do not count against a candidate. */
  broken: string[];
}

interface Screening {
  plan: Plan;
  subject: TuneSubject;
  signal: AbortSignal;
}

/** Finds the host entries that show the description. Throws if there is none. */
export async function screenHosts(screening: Screening): Promise<ScreenedHosts> {
  const { plan, subject } = screening;
  const entries = plan.trial.hosts.filter(({ name }) => subject.cells.some(({ host }) => host === name));
  const [result] = await lintVariants([subject.bytes], entries, screening);
  const skipped = entries.flatMap(({ name, host }) => {
    const status = getStatus(host, result);
    if (status === "name-only") return [{ host: name, reason: "it shows its model only the skill's name" }];
    const reason = `the skill is ${status} there, and \`skilltrial check\` says why`;
    return status === "absent" || status === "shadowed" ? [{ host: name, reason }] : [];
  });
  const kept = entries.map(({ name }) => name).filter((name) => skipped.every(({ host }) => host !== name));
  if (kept.length > 0) return { kept, skipped, broken: listErrors(result).map(({ rule }) => rule) };
  const causes = skipped.map(({ host, reason }) => `${host}: ${reason}`).join("; ");
  const message = `no chosen host shows the description, so no wording could matter (${causes}). Choose one that does.`;
  throw new InputError({ place: "--host", message });
}

/** Names the wordings, the author's first, and marks each that is unfit to run with the reason. */
export async function screenCandidates(
  given: Record<Candidate["by"], readonly string[]>,
  { kept, broken }: ScreenedHosts,
  screening: Screening,
): Promise<Candidate[]> {
  const { plan, subject } = screening;
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  const all = (["author", "model"] as const).flatMap((by) => given[by].map((text) => ({ by, text: oneLine(text) })));
  const drafts = all.map(({ by, text }, index) => {
    const isNew = text !== oneLine(subject.description) && all.findIndex((one) => one.text === text) === index;
    return { by, text, isNew, bytes: isNew ? replaceDescription(subject.bytes, text) : null };
  });
  const entries = plan.trial.hosts.filter(({ name }) => kept.includes(name));
  const files = drafts.flatMap(({ bytes }) => (bytes ? [bytes] : []));
  const results = await lintVariants(files, entries, screening);
  const findFault = (result: SkillResult | undefined): string | null => {
    const failing = entries.find(({ host }) => getStatus(host, result) !== "ok");
    const error = listErrors(result).find(({ rule }) => !broken.includes(rule));
    return failing ? `${getStatus(failing.host, result)} on ${failing.name}` : (error?.message ?? null);
  };
  return drafts.map(({ by, text, isNew, bytes }, index) => ({
    name: `candidate-${index + 1}`,
    description: text,
    by,
    unfit: bytes
      ? findFault(results[files.indexOf(bytes)])
      : isNew
        ? "SKILL.md's encoding cannot hold it"
        : "the same as an earlier wording",
  }));
}

function getStatus(host: string, result: SkillResult | undefined): string {
  const shown = result?.hosts[host];
  // A missing host is reported by the batch, so here its predicted status is used.
  return shown?.status === "not-installed" ? (shown.prediction?.status ?? "ok") : (shown?.status ?? "absent");
}

const listErrors = (result: SkillResult | undefined): SkillResult["findings"] =>
  result?.findings.filter(({ severity }) => severity === "error") ?? [];

/** Lints the skill with each of these files as its SKILL.md, each in a folder of its own. */
async function lintVariants(
  files: readonly Buffer[],
  entries: readonly HostEntry[],
  { plan, subject: { skill }, signal }: Screening,
): Promise<(SkillResult | undefined)[]> {
  if (files.length === 0) return [];
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "skilltrial-tune-")));
  try {
    const folders = files.map((bytes, index) => {
      const folder = join(scratch, String(index), skill.name);
      writeTree(replaceSkillFile(plan.sources.get(skill.input), ".", bytes), folder);
      return folder;
    });
    const hosts = distinct(entries.map(({ host }) => host));
    const { skills } = await checkSkills(folders, { hosts, env: plan.user.env, signal });
    signal.throwIfAborted();
    return folders.map((folder) => skills.find(({ path }) => resolve(path) === folder));
  } finally {
    removeFolder(scratch);
  }
}
