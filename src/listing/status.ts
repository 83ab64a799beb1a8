import { basename } from "node:path";
import type { Listed } from "../hosts/host.ts";
import type { Examined, Showing } from "./model.ts";

export interface Seen extends Showing {
  /** The listing's entry for the skill itself. */
  entry: Listed | null;
  cutAt: number | null;
}

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", "#39": "'" };
const ELLIPSIS = /(…|\.\.\.)\s*$/;
/** A host that moves part of a description under a label drops the words that led into it. */
const DROPPED_LETTERS = 40;

/** Spacing, punctuation and escaping are the host's own. */
export const lettersOf = (text: string): string =>
  text
    .replace(/&(?:amp;)?(lt|gt|amp|quot|apos|#39);/g, (_, name: string) => ENTITIES[name] ?? "")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");

/** Hosts list a skill by its name or its folder's, with a plugin's before it, and each tidies it in its own way. */
export function namesOf(skill: Examined): string[] {
  return [skill.declared ?? skill.name, basename(skill.path)].map(lettersOf).filter(Boolean);
}

function entriesOf(skill: Examined, plugin: string | null, listed: readonly Listed[]): Listed[] {
  const names = namesOf(skill);
  const qualified = listed.filter(
    ({ name }) => plugin && names.some((own) => lettersOf(name) === lettersOf(plugin) + own),
  );
  const plain = listed.filter(({ name }) => names.includes(lettersOf(name)));
  // "a-b" and "ab" are two skills.
  const exact = plain.filter(({ name }) => name === skill.declared || name === basename(skill.path));
  return [qualified, exact, plain].find((entries) => entries.length > 0) ?? [];
}

/** How an entry's text stands to what the author wrote. */
export function compare(
  { description, parts }: Listed,
  skill: Pick<Examined, "description" | "addition">,
): Pick<Seen, "status" | "cutAt"> {
  if (!description) return { status: "name-only", cutAt: null };
  const whole = `${skill.description ?? ""} ${skill.addition ?? ""}`;
  const [own, wanted] = [lettersOf(skill.description ?? ""), lettersOf(whole)];
  if (skill.description !== null && [own, wanted].includes(lettersOf(description)))
    return { status: "ok", cutAt: null };
  let [end, cut]: [number, number | null] = [0, null];
  for (const part of parts ?? [description]) {
    const letters = lettersOf(part);
    const start = wanted.indexOf(letters, end);
    if (own === "" || start < 0 || (end === 0 && start > (parts ? DROPPED_LETTERS : 0)))
      return { status: "replaced", cutAt: null };
    if (start - end > DROPPED_LETTERS && end < own.length) cut ??= end;
    end = start + letters.length;
    if (ELLIPSIS.test(part) && !ELLIPSIS.test(whole) && end !== own.length && end < wanted.length) cut ??= end;
  }
  if (end === 0) return { status: "replaced", cutAt: null };
  if (end < own.length) cut ??= end;
  return cut === null ? { status: "ok", cutAt: null } : { status: "cut", cutAt: offsetOf(whole, cut) };
}

/** Where in `text` its first `letters` letters end. */
function offsetOf(text: string, letters: number): number {
  const last = [...text.matchAll(/[\p{L}\p{N}]/gu)].slice(0, letters).at(-1);
  return last ? last.index + last[0].length : 0;
}

const RANK = ["ok", "cut", "name-only", "replaced"];

/**
 * What a listing shows of a skill. `rivals` are the others that were installed with it; `builtIn` says whether the
 * host has a skill of its own by a name.
 */
export function seenIn(
  listed: readonly Listed[],
  skill: Examined,
  plugin: string | null,
  rivals: readonly Examined[],
  builtIn: (name: string) => boolean,
): Seen {
  const [best] = entriesOf(skill, plugin, listed)
    .map((entry) => ({ entry, ...compare(entry, skill) }))
    .sort((a, b) => RANK.indexOf(a.status) - RANK.indexOf(b.status));
  if (!best) return { status: "absent", description: null, entry: null, cutAt: null };
  const { entry, status, cutAt } = best;
  const isRivals = (rival: Examined): boolean =>
    rival !== skill &&
    entriesOf(rival, plugin, [entry]).length > 0 &&
    RANK.indexOf(compare(entry, rival).status) < Math.min(2, RANK.indexOf(status));
  const isShadowed =
    (status === "replaced" && builtIn(entry.name)) ||
    (status !== "ok" && status !== "name-only" && rivals.some(isRivals));
  if (isShadowed) return { status: "shadowed", description: entry.description, entry: null, cutAt: null };
  return { status, description: entry.description || null, entry, cutAt };
}

/** What an entry costs in every request, the host's own labels aside. */
export const charactersOf = ({ name, description }: Listed): number => name.length + (description?.length ?? 0);
