// Joins what several files say of one session: its stream, its transcript, its resumes and its sub-agents.
import type { Tokens } from "../model/event.ts";
import { distinct, groupBy, sum } from "../model/lists.ts";
import { Accounts } from "./accounts.ts";
import { isOf, type Load, type Part } from "./part.ts";
import type { Transcript } from "./transcript.ts";

export interface Session {
  host: string;
  parts: Part[];
  folders: string[];
  latest: number;
  /** Less those of skills that the session had written. */
  loads: (Load & { part: Part; at: number })[];
  failures: { skill: string; count: number; at: number }[];
  tokens: Tokens | null;
}

interface Member {
  transcript: Transcript;
  part: Part;
}

export function sessionsOf(transcripts: readonly Transcript[]): Session[] {
  const members = transcripts.flatMap((transcript) => transcript.parts.map((part) => ({ transcript, part })));
  const keyOf = ({ transcript, part }: Member, id = part.mark.id): string =>
    `${transcript.host} ${id ?? `${transcript.path} ${transcript.parts.indexOf(part)}`}`;
  const above = new Map<string, string>();
  const rootOf = (key: string): string => {
    let root = key;
    for (let next = above.get(root); next; next = above.get(root)) root = next;
    return root;
  };
  for (const member of members) {
    for (const link of member.part.links) {
      const [own, other] = [rootOf(keyOf(member)), rootOf(keyOf(member, link))];
      if (own !== other) above.set(own, other);
    }
  }
  return [...groupBy(members, (member) => rootOf(keyOf(member))).values()].map(joined);
}

function joined(members: [Member, ...Member[]]): Session {
  const parts = members.map(({ part }) => part);
  const latest = most(parts.map((part) => part.latest)) || most(members.map(({ transcript }) => transcript.modified));
  const accounts = new Accounts();
  for (const part of parts) accounts.take(part.accounts);

  const writes = parts.flatMap((part) => [...part.writes.values()].map((write) => ({ ...write, part })));
  const all = parts.flatMap((part) => [...part.loads.values()].map((load) => ({ ...load, part })));
  const loads = all.filter(
    (load) =>
      !writes.some(
        (write) => write.part !== load.part && write.at && load.first && write.at < load.first && isOf(write, load),
      ),
  );
  // A load with no time of its own is the one that another file has dated, if any has.
  const dated = (skill: string): number => most(loads.map((load) => (load.skill === skill ? load.last : null)));
  return {
    host: members[0].transcript.host ?? "",
    parts,
    folders: distinct(parts.map(({ mark }) => mark.cwd || null)),
    latest,
    loads: loads.map((load) => ({ ...load, at: load.last ?? (dated(load.skill) || latest) })),
    failures: distinct(parts.flatMap((part) => [...part.failures.keys()])).map((skill) => ({
      skill,
      count: failuresOf(skill, parts),
      at: most(parts.map((part) => part.failures.get(skill)?.last)) || latest,
    })),
    tokens: accounts.total(),
  };
}

/** As with tokens: different parts add up, but copies do not, nor do streams and saved files. */
function failuresOf(skill: string, parts: readonly Part[]): number {
  const inCopies = (copies: Part[]): number => most(copies.map((part) => part.failures.get(skill)?.count));
  const inSource = (same: Part[]): number => sum([...groupBy(same, ({ mark }) => mark.part).values()].map(inCopies));
  return most([...groupBy(parts, ({ mark }) => mark.source).values()].map(inSource));
}

export function most(values: readonly (number | null | undefined)[]): number {
  return values.reduce<number>((best, value) => Math.max(best, value ?? 0), 0);
}
