// Compares the listing that a real host sent to its model with a skill as it was written, to give the skill's status.
import { basename } from "node:path";
import type { Listed } from "../hosts/host.ts";
import type { ExaminedSkill, ListingPrediction } from "./model.ts";

export interface ListingMatch extends ListingPrediction {
  /** The listing's entry for the skill itself. */
  entry: Listed | null;
  cutAt: number | null;
}

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", "#39": "'" };
const ELLIPSIS = /(…|\.\.\.)\s*$/;
/** A host that moves part of a description under a label drops the words that led into it. */
const DROPPED_LETTERS = 40;

/** Reduces a text to its letters and digits, since each host has its own spacing, punctuation and escaping. */
export const keepLetters = (text: string): string =>
  text
    .replace(/&(?:amp;)?(lt|gt|amp|quot|apos|#39);/g, (_, name: string) => ENTITIES[name] ?? "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");

/** The names under which a host may list a skill: its own and its folder's. Each host tidies them in its own way. */
export function listPossibleNames(skill: ExaminedSkill): string[] {
  return [skill.declared ?? skill.name, basename(skill.path)].map(keepLetters).filter(Boolean);
}

function findEntries(skill: ExaminedSkill, plugin: string | null, listed: readonly Listed[]): Listed[] {
  const names = listPossibleNames(skill);
  const qualified = listed.filter(
    ({ name }) => plugin && names.some((own) => keepLetters(name) === keepLetters(plugin) + own),
  );
  const plain = listed.filter(({ name }) => names.includes(keepLetters(name)));
  // An exact name is preferred, since "a-b" and "ab" have the same letters but are two skills.
  const exact = plain.filter(({ name }) => name === skill.declared || name === basename(skill.path));
  return [qualified, exact, plain].find((entries) => entries.length > 0) ?? [];
}

/** Whether an entry has the description that the author wrote, a cut one, another one or none. */
export function compareDescription(
  { description, parts }: Listed,
  skill: Pick<ExaminedSkill, "description" | "addition">,
): Pick<ListingMatch, "status" | "cutAt"> {
  if (!description) return { status: "name-only", cutAt: null };
  const whole = `${skill.description ?? ""} ${skill.addition ?? ""}`;
  const [own, wanted] = [keepLetters(skill.description ?? ""), keepLetters(whole)];
  if (skill.description !== null && [own, wanted].includes(keepLetters(description)))
    return { status: "ok", cutAt: null };
  let [end, cut]: [number, number | null] = [0, null];
  for (const part of parts ?? [description]) {
    const letters = keepLetters(part);
    const start = wanted.indexOf(letters, end);
    if (own === "" || start < 0 || (end === 0 && start > (parts ? DROPPED_LETTERS : 0)))
      return { status: "replaced", cutAt: null };
    if (start - end > DROPPED_LETTERS && end < own.length) cut ??= end;
    end = start + letters.length;
    if (ELLIPSIS.test(part) && !ELLIPSIS.test(whole) && end !== own.length && end < wanted.length) cut ??= end;
  }
  if (end === 0) return { status: "replaced", cutAt: null };
  if (end < own.length) cut ??= end;
  return cut === null ? { status: "ok", cutAt: null } : { status: "cut", cutAt: findOffset(whole, cut) };
}

/** Where in `text` its first `letters` letters end. */
function findOffset(text: string, letters: number): number {
  const last = [...text.matchAll(/[\p{L}\p{N}]/gu)].slice(0, letters).at(-1);
  return last ? last.index + last[0].length : 0;
}

const RANK = ["ok", "cut", "name-only", "replaced"];

/**
 * What a listing shows of a skill. `rivals` are the others that were installed with it; `builtIn` says whether the
 * host has a skill of its own by a name.
 */
export function findInListing(
  listed: readonly Listed[],
  skill: ExaminedSkill,
  plugin: string | null,
  rivals: readonly ExaminedSkill[],
  builtIn: (name: string) => boolean,
): ListingMatch {
  const [best] = findEntries(skill, plugin, listed)
    .map((entry) => ({ entry, ...compareDescription(entry, skill) }))
    .sort((a, b) => RANK.indexOf(a.status) - RANK.indexOf(b.status));
  if (!best) return { status: "absent", description: null, entry: null, cutAt: null };
  const { entry, status, cutAt } = best;
  const isRivals = (rival: ExaminedSkill): boolean =>
    rival !== skill &&
    findEntries(rival, plugin, [entry]).length > 0 &&
    RANK.indexOf(compareDescription(entry, rival).status) < Math.min(2, RANK.indexOf(status));
  const isShadowed =
    (status === "replaced" && builtIn(entry.name)) ||
    (status !== "ok" && status !== "name-only" && rivals.some(isRivals));
  if (isShadowed) return { status: "shadowed", description: entry.description, entry: null, cutAt: null };
  return { status, description: entry.description || null, entry, cutAt };
}

/** The characters that an entry adds to every request, not counting the host's own labels. */
export const countEntryCharacters = ({ name, description }: Listed): number => name.length + (description?.length ?? 0);
