// What `check` can tell for free: which hosts show a description, and which wordings would not arrive whole.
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
import { reworded } from "./reword.ts";
import { type Subject, treeWith } from "./subject.ts";

export interface Candidate {
  /** Its arm in the results. */
  name: string;
  description: string;
  by: "author" | "model";
  /** Why it was dropped before any run, if it was. */
  unfit: string | null;
}

export interface Hosts {
  /** The host entries that show the description. */
  kept: string[];
  skipped: { host: string; reason: string }[];
  /** The rules that the original breaks already, and that are no candidate's fault. */
  broken: string[];
}

export interface Screening {
  plan: Plan;
  subject: Subject;
  signal: AbortSignal;
}

/** Throws if no host is left. */
export async function screenHosts(screening: Screening): Promise<Hosts> {
  const { plan, subject } = screening;
  const entries = plan.trial.hosts.filter(({ name }) => subject.cells.some(({ host }) => host === name));
  const [result] = await checked([subject.bytes], entries, screening);
  const skipped = entries.flatMap(({ name, host }) => {
    const status = statusOn(host, result);
    if (status === "name-only") return [{ host: name, reason: "it shows its model only the skill's name" }];
    const reason = `the skill is ${status} there, and \`skilltrial check\` says why`;
    return status === "absent" || status === "shadowed" ? [{ host: name, reason }] : [];
  });
  const kept = entries.map(({ name }) => name).filter((name) => skipped.every(({ host }) => host !== name));
  if (kept.length > 0) return { kept, skipped, broken: errorsOf(result).map(({ rule }) => rule) };
  const causes = skipped.map(({ host, reason }) => `${host}: ${reason}`).join("; ");
  const message = `no chosen host shows the description, so no wording could matter (${causes}). Choose one that does.`;
  throw new InputError({ place: "--host", message });
}

/** Names the wordings, the author's first, and says of each why it cannot race. */
export async function screenCandidates(
  given: Record<Candidate["by"], readonly string[]>,
  { kept, broken }: Hosts,
  screening: Screening,
): Promise<Candidate[]> {
  const { plan, subject } = screening;
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  const all = (["author", "model"] as const).flatMap((by) => given[by].map((text) => ({ by, text: oneLine(text) })));
  const drafts = all.map(({ by, text }, index) => {
    const isNew = text !== oneLine(subject.description) && all.findIndex((one) => one.text === text) === index;
    return { by, text, isNew, bytes: isNew ? reworded(subject.bytes, text) : null };
  });
  const entries = plan.trial.hosts.filter(({ name }) => kept.includes(name));
  const files = drafts.flatMap(({ bytes }) => (bytes ? [bytes] : []));
  const results = await checked(files, entries, screening);
  const faultOf = (result: SkillResult | undefined): string | null => {
    const failing = entries.find(({ host }) => statusOn(host, result) !== "ok");
    const error = errorsOf(result).find(({ rule }) => !broken.includes(rule));
    return failing ? `${statusOn(failing.host, result)} on ${failing.name}` : (error?.message ?? null);
  };
  return drafts.map(({ by, text, isNew, bytes }, index) => ({
    name: `candidate-${index + 1}`,
    description: text,
    by,
    unfit: bytes
      ? faultOf(results[files.indexOf(bytes)])
      : isNew
        ? "SKILL.md's encoding cannot hold it"
        : "the same as an earlier wording",
  }));
}

function statusOn(host: string, result: SkillResult | undefined): string {
  const shown = result?.hosts[host];
  // A host that is missing is for the batch to report.
  return shown?.status === "not-installed" ? (shown.prediction?.status ?? "ok") : (shown?.status ?? "absent");
}

const errorsOf = (result: SkillResult | undefined): SkillResult["findings"] =>
  result?.findings.filter(({ severity }) => severity === "error") ?? [];

/** `check` on the skill with each of these as its SKILL.md, each apart from the others. */
async function checked(
  files: readonly Buffer[],
  entries: readonly HostEntry[],
  { plan, subject: { skill }, signal }: Screening,
): Promise<(SkillResult | undefined)[]> {
  if (files.length === 0) return [];
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "skilltrial-tune-")));
  try {
    const folders = files.map((bytes, index) => {
      const folder = join(scratch, String(index), skill.name);
      writeTree(treeWith(plan.sources.get(skill.input), ".", bytes), folder);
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
