// Joins what several files say of one session: its stream, its transcript, its resumes and its sub-agents.
import type { Tokens } from "../../model/event.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { type Doubt, isOf, type Load, type Part } from "./part.ts";
import { countTokens } from "./tokens.ts";
import type { Transcript } from "./transcript.ts";

export interface Session {
  host: string;
  parts: Part[];
  folders: string[];
  latest: number;
  /** Less those of skills that the session had written. */
  loads: (Load & { part: Part; at: number })[];
  failures: { skill: string; count: number; at: number }[];
  /** Calls that may have loaded a skill which the session is not known to have loaded. */
  doubts: (Doubt & { file: string; at: number })[];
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

  const writes = parts.flatMap((part) => [...part.writes.values()].map((write) => ({ ...write, part })));
  const called = distinct(parts.flatMap((part) => [...part.loads.values()].map(({ skill }) => skill)));
  // A plugin's skill is called as `plugin:name`, and its file or its sub-agent gives the name alone.
  const qualify = (skill: string): string => called.find((name) => name.endsWith(`:${skill}`)) ?? skill;
  const all = parts.flatMap((part) =>
    [...part.loads.values()].map((load) => ({ ...load, skill: qualify(load.skill), part })),
  );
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
    doubts: members
      .flatMap(({ part, transcript }) =>
        [...part.doubts.values()].map((doubt) => ({ ...doubt, file: transcript.path, at: doubt.last ?? latest })),
      )
      .filter((doubt) => !called.includes(qualify(doubt.skill))),
    tokens: countTokens(parts),
  };
}

/** A call counts once in all the files that repeat it. Streams and saved files tell of the same calls, so they never add up. */
function failuresOf(skill: string, parts: readonly Part[]): number {
  const countIn = (same: Part[]): number => {
    const counts = new Map<string, number>();
    for (const { mark, origins, failures } of same) {
      // Another run's stream, or a sub-agent that began afresh, may use the same ids for calls of its own.
      const scope = mark.source === "stream" || (mark.subagent && origins.length === 0) ? mark.part : "";
      for (const [id, count] of failures.get(skill)?.calls ?? [])
        counts.set(`${scope} ${id}`, Math.max(count, counts.get(`${scope} ${id}`) ?? 0));
    }
    return sum([...counts.values()]);
  };
  return most([...groupBy(parts, ({ mark }) => mark.source).values()].map(countIn));
}

export function most(values: readonly (number | null | undefined)[]): number {
  return values.reduce<number>((best, value) => Math.max(best, value ?? 0), 0);
}
