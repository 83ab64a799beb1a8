// `skilltrial usage`: reports which skills agents loaded in real sessions, and which installed skills they never used.
import { resolve } from "node:path";
import { createUser } from "../../attempt/user.ts";
import { sumTokens, type Tokens } from "../../model/event.ts";
import type { Usage } from "../../model/record.ts";
import { InputError } from "../../util/errors.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { expandHome, isWithin, realPath, shortPath } from "../../util/paths.ts";
import { findCurrentProject, selectNamedHosts } from "../lint/index.ts";
import { findTranscripts, listTranscriptFolders } from "./find.ts";
import { createNameResolver, type InstalledSkill, listInstalledSkills } from "./installed.ts";
import type { SessionPart } from "./part.ts";
import { joinSessions, maxOrZero, type UsageSession } from "./sessions.ts";
import { countOwnTokens } from "./tokens.ts";
import { readTranscript, type TranscriptFile, type TranscriptProblem } from "./transcript.ts";

export interface UsageOptions {
  /** A date, or a span such as `30d`. */
  since?: string;
  /** Only sessions that began in this folder or under it. */
  project?: string;
  hosts?: readonly string[];
  /** Where the user's home and the hosts' folders are. Default: `process.env`. */
  env?: NodeJS.ProcessEnv;
}

export interface SkillUsage {
  name: string;
  /** How many sessions loaded it. */
  sessions: number;
  /** An ISO time. Null if it only ever failed to load. */
  last_used: string | null;
  hosts: string[];
  failed_loads: number;
}

/** Why a file adds nothing to the report, though nothing is wrong with it. */
export type SkipCause = "name" | "content" | "no-session" | "host" | "since" | "project";

export interface UsageReport {
  searched: string[];
  since: string | null;
  sessions: number;
  /** The tokens of all sessions, each counted once. Null if none reported any. */
  usage: Usage | null;
  sessions_without_usage: number;
  /** The sessions that `project` left out because their transcripts name no folder. */
  sessions_without_project: number;
  skills: SkillUsage[];
  /** The installed skills that no session loaded, apart from those in `unclear`. */
  unused: InstalledSkill[];
  /** One entry for each session and skill that it may have loaded. `skill` is null if the call names no one skill. */
  unclear: { skill: string | null; file: string; call: string }[];
  /** Several transcripts may belong to one session, so their `usage` must not be added up. */
  transcripts: { file: string; host: string; skills: string[]; usage: Usage | null }[];
  problems: ({ file: string } & TranscriptProblem)[];
  /** Every file that was found and is in neither `transcripts` nor `problems`. */
  skipped: { file: string; cause: SkipCause }[];
  /** The lines of the files in `transcripts`. A file that is one JSON document is one line, and so is a store's row. */
  lines: { read: number; unknown: number; damaged: number };
  /** The lines that are of a kind that the host's reader does not know. */
  unknown_lines: { file: string; host: string; kind: string; count: number }[];
}

/** Reads the transcripts in `paths`, or with no path those that each host keeps. It writes nothing. */
export function readUsage(paths: readonly string[] = [], options: UsageOptions = {}): UsageReport {
  const user = createUser(options.env ?? process.env);
  const hosts = selectNamedHosts(options.hosts);
  const since = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(options.since);
  const project = options.project && resolve(expandHome(options.project, user.home));
  const { found, others } = findTranscripts(paths, hosts, user);
  const skipped = new Map<string, SkipCause>(others.map((path) => [path, "name"]));
  const transcripts = found.flatMap(({ path, isGuess }) => {
    const transcript = readTranscript(path, user);
    const { host, problem } = transcript;
    if (host ? hosts.some(({ name }) => name === host) : !isGuess || problem?.kind === "unreadable")
      return [transcript];
    skipped.set(path, host ? "host" : "content");
    return [];
  });
  const recent = joinSessions(transcripts).filter(({ latest }) => latest >= since);
  const sessions = recent
    .filter(({ folders }) => !project || folders.some((folder) => isInProject(folder, project)))
    .map((session) => ({
      ...session,
      loads: session.loads.filter(({ at }) => at >= since),
      failures: session.failures.filter(({ at }) => at >= since),
      unclear: session.unclear.filter(({ at }) => at >= since),
    }));
  const [recentParts, keptParts] = [recent, sessions].map((some) => new Set(some.flatMap(({ parts }) => parts)));
  const counted = transcripts.filter(({ path, parts, problem }) => {
    if (parts.some((part) => keptParts?.has(part))) return true;
    const filter = parts.some((part) => recentParts?.has(part)) ? "project" : "since";
    if (!problem) skipped.set(path, parts.length === 0 ? "no-session" : filter);
    return false;
  });

  // A listing's cost matters only on the hosts that are in use.
  const inUse = hosts.filter(({ name }) => sessions.some(({ host }) => host === name));
  const installed = listInstalledSkills(inUse.length > 0 ? inUse : hosts, user, project || findCurrentProject(user));
  const resolveName = createNameResolver(installed);
  // A file that the user named keeps their spelling, so that a script can find it again.
  const spellings = new Map(paths.map((path) => [resolve(path), path]));
  const formatPath = (path: string): string => spellings.get(path) ?? shortPath(path);
  const skills = summarizeSkills(sessions, resolveName);
  const used = new Set(skills.flatMap((skill) => (skill.sessions > 0 ? skill.name : [])));
  const unclear = sessions.flatMap(({ unclear }) =>
    [...groupBy(unclear, ({ skill }) => skill).values()].map(([{ skill, file, call }]) => ({
      skill: resolveName(skill) || null,
      file: formatPath(file),
      call,
    })),
  );
  const unclearSkills = new Set(unclear.map(({ skill }) => skill));
  const cost = (skill: InstalledSkill): number => maxOrZero(Object.values(skill.listing_characters));
  const searched = paths.length > 0 ? paths.map((path) => resolve(path)) : listTranscriptFolders(hosts, user);
  return {
    searched: searched.map(shortPath),
    since: options.since === undefined ? null : new Date(since).toISOString(),
    sessions: sessions.length,
    usage: sumUsage(sessions.map(({ tokens }) => tokens)),
    sessions_without_usage: sessions.filter(({ tokens }) => !tokens).length,
    sessions_without_project: project ? recent.filter(({ folders }) => folders.length === 0).length : 0,
    skills,
    unused: installed
      .filter(({ name }) => !used.has(name) && !unclearSkills.has(name))
      .map((skill) => ({ ...skill, path: shortPath(skill.path) }))
      .sort((a, b) => cost(b) - cost(a) || a.name.localeCompare(b.name)),
    unclear,
    transcripts: summarizeTranscripts(counted, sessions, resolveName, formatPath),
    problems: transcripts.flatMap(({ path, problem }) => (problem ? [{ file: formatPath(path), ...problem }] : [])),
    skipped: [...skipped].map(([path, cause]) => ({ file: formatPath(path), cause })),
    ...countLines(counted, formatPath),
  };
}

function countLines(
  transcripts: readonly TranscriptFile[],
  formatPath: (path: string) => string,
): Pick<UsageReport, "lines" | "unknown_lines"> {
  const unknown_lines = transcripts.flatMap(({ path, host, unknown }) =>
    [...unknown].map(([kind, count]) => ({ file: formatPath(path), host: host ?? "", kind, count })),
  );
  const lines = {
    read: sum(transcripts.map((one) => one.lines.read)),
    unknown: sum(unknown_lines.map(({ count }) => count)),
    damaged: sum(transcripts.map((one) => one.lines.damaged)),
  };
  return { lines, unknown_lines };
}

function isInProject(folder: string, project: string): boolean {
  return isWithin(folder, project) || (folder.startsWith("/") && isWithin(realPath(folder), realPath(project)));
}

function summarizeSkills(sessions: readonly UsageSession[], resolveName: (called: string) => string): SkillUsage[] {
  const entries = sessions.flatMap((session) => [
    ...session.loads.map(({ skill, at }) => ({ session, name: resolveName(skill), at, failed: 0 })),
    ...session.failures.map(({ skill, count }) => ({ session, name: resolveName(skill), at: null, failed: count })),
  ]);
  return [...groupBy(entries, ({ name }) => name).values()]
    .map((same) => {
      const loads = same.filter(({ at }) => at !== null);
      return {
        name: same[0].name,
        sessions: distinct(loads.map(({ session }) => session)).length,
        last_used: loads.length > 0 ? new Date(maxOrZero(loads.map(({ at }) => at))).toISOString() : null,
        hosts: distinct(same.map(({ session }) => session.host)).sort(),
        failed_loads: sum(same.map(({ failed }) => failed)),
      };
    })
    .sort((a, b) => b.sessions - a.sessions || a.name.localeCompare(b.name));
}

function summarizeTranscripts(
  transcripts: readonly TranscriptFile[],
  sessions: readonly UsageSession[],
  resolveName: (called: string) => string,
  formatPath: (path: string) => string,
): UsageReport["transcripts"] {
  const sessionOf = new Map(sessions.flatMap((session) => session.parts.map((part) => [part, session] as const)));
  const skillsIn = (part: SessionPart): string[] =>
    sessionOf.get(part)?.loads.flatMap((load) => (load.part === part ? resolveName(load.skill) : [])) ?? [];
  return transcripts.map(({ path, host, parts: all }) => {
    const parts = all.filter((part) => sessionOf.has(part));
    const usage = sumUsage(parts.map(countOwnTokens));
    return { file: formatPath(path), host: host ?? "", skills: distinct(parts.flatMap(skillsIn)), usage };
  });
}

function sumUsage(counts: readonly (Tokens | null)[]): Usage | null {
  const tokens = sumTokens(counts.filter((one) => one !== null));
  return tokens && { input: tokens.input, cached: tokens.cached, output: tokens.output };
}

const HOURS: Record<string, number> = { h: 1, d: 24, w: 7 * 24 };

/** Parses a date, a time or a span such as `30d` to epoch milliseconds. A date alone is in UTC, as in reports. */
function parseSince(given: string): number {
  const [, amount, unit = ""] = /^(\d{1,5}) ?([hdw])$/.exec(given.trim().toLowerCase()) ?? [];
  if (amount) return Date.now() - Number(amount) * (HOURS[unit] ?? 0) * 3_600_000;
  const day = /^\d{4}-\d\d-\d\d(?=$|[T ])/.exec(given.trim())?.[0] ?? "";
  const at = Date.parse(given.trim());
  // `Date` would take 30 February for a day in March, so the day must survive a round trip.
  if (day && !Number.isNaN(at) && new Date(day).toISOString().startsWith(day)) return at;
  throw new InputError({
    place: "--since",
    message: `"${given}" is not a date or a span. Give one such as 2026-11-30, 12h, 30d or 8w.`,
  });
}
