// Joins what several files say of one session: its stream, its transcript, its resumes and its sub-agents.
import type { Tokens } from "../../model/event.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { isLoadOfWrite, type Load, type SessionPart, type UnclearLoad } from "./part.ts";
import { countTokens } from "./tokens.ts";
import type { TranscriptFile } from "./transcript.ts";

export interface UsageSession {
  host: string;
  parts: SessionPart[];
  folders: string[];
  latest: number;
  /** The loads, apart from those of skills that the session had itself written. */
  loads: (Load & { part: SessionPart; at: number })[];
  failures: { skill: string; count: number; at: number }[];
  /** Calls that may have loaded a skill which the session is not known to have loaded. */
  unclear: (UnclearLoad & { file: string; at: number })[];
  tokens: Tokens | null;
}

interface Member {
  transcript: TranscriptFile;
  part: SessionPart;
}

export function joinSessions(transcripts: readonly TranscriptFile[]): UsageSession[] {
  const members = transcripts.flatMap((transcript) => transcript.parts.map((part) => ({ transcript, part })));
  const getKey = ({ transcript, part }: Member, id = part.mark.id): string =>
    `${transcript.host} ${id ?? `${transcript.path} ${transcript.parts.indexOf(part)}`}`;
  const parents = new Map<string, string>();
  const findRoot = (key: string): string => {
    let root = key;
    for (let next = parents.get(root); next; next = parents.get(root)) root = next;
    return root;
  };
  for (const member of members) {
    for (const link of member.part.links) {
      const [own, other] = [findRoot(getKey(member)), findRoot(getKey(member, link))];
      if (own !== other) parents.set(own, other);
    }
  }
  return [...groupBy(members, (member) => findRoot(getKey(member))).values()].map(buildSession);
}

/** A file in a host's cache of plugins, which is laid out by marketplace, plugin and version, names its plugin. */
function nameByPath({ skill, path }: { skill: string; path: string }): string | null {
  const plugin = /\/plugins\/cache\/[^/]+\/([^/]+)\/[^/]+\/./.exec(path)?.[1];
  return plugin ? `${plugin}:${skill}` : null;
}

function buildSession(members: [Member, ...Member[]]): UsageSession {
  const parts = members.map(({ part }) => part);
  const latest =
    maxOrZero(parts.map((part) => part.latest)) || maxOrZero(members.map(({ transcript }) => transcript.modified));

  const writes = parts.flatMap((part) => [...part.writes.values()].map((write) => ({ ...write, part })));
  const called = distinct(parts.flatMap((part) => [...part.loads.values()].map(({ skill }) => skill)));
  // A plugin's skill is called as `plugin:name`, and its file or its sub-agent gives the name alone.
  const qualify = (skill: string): string => called.find((name) => name.endsWith(`:${skill}`)) ?? skill;
  const all = parts.flatMap((part) =>
    [...part.loads.values()].map((load) => ({ ...load, skill: nameByPath(load) ?? qualify(load.skill), part })),
  );
  const loads = all.filter(
    (load) =>
      !writes.some(
        (write) =>
          write.part !== load.part && write.at && load.first && write.at < load.first && isLoadOfWrite(write, load),
      ),
  );
  // A load with no time takes the time that another file gives for that skill, if any does.
  const findLatestLoad = (skill: string): number =>
    maxOrZero(loads.map((load) => (load.skill === skill ? load.last : null)));
  return {
    host: members[0].transcript.host ?? "",
    parts,
    folders: distinct(parts.map(({ mark }) => mark.cwd || null)),
    latest,
    loads: loads.map((load) => ({ ...load, at: load.last ?? (findLatestLoad(load.skill) || latest) })),
    failures: distinct(parts.flatMap((part) => [...part.failures.keys()])).map((skill) => ({
      skill,
      count: countFailures(skill, parts),
      at: maxOrZero(parts.map((part) => part.failures.get(skill)?.last)) || latest,
    })),
    unclear: members
      .flatMap(({ part, transcript }) =>
        [...part.unclear.values()].map((load) => ({ ...load, file: transcript.path, at: load.last ?? latest })),
      )
      .filter((load) => !called.includes(qualify(load.skill))),
    tokens: countTokens(parts),
  };
}

/** Counts a skill's failed loads. A call counts once, however many streams and saved files repeat it. */
function countFailures(skill: string, parts: readonly SessionPart[]): number {
  const countIn = (same: SessionPart[]): number => {
    const counts = new Map<string, number>();
    for (const { mark, origins, failures } of same) {
      // Another run's stream, or a sub-agent with no inherited history, may use the same ids for calls of its own.
      const scope = mark.source === "stream" || (mark.subagent && origins.length === 0) ? mark.part : "";
      for (const [id, count] of failures.get(skill)?.calls ?? [])
        counts.set(`${scope} ${id}`, Math.max(count, counts.get(`${scope} ${id}`) ?? 0));
    }
    return sum([...counts.values()]);
  };
  return maxOrZero([...groupBy(parts, ({ mark }) => mark.source).values()].map(countIn));
}

export function maxOrZero(values: readonly (number | null | undefined)[]): number {
  return values.reduce<number>((best, value) => Math.max(best, value ?? 0), 0);
}
