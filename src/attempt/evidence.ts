// Saves an attempt's evidence and reads it back. recorder.ts writes the wire and the host's output as they arrive.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { getHost } from "../hosts/registry.ts";
import { listLeaves } from "../model/check.ts";
import { STDERR, STREAM } from "../model/event.ts";
import type { AttemptOutcome, HostExit, Job, Look } from "../model/job.ts";
import { FORMAT, type RunRecord } from "../model/record.ts";
import { attemptFolder } from "../results/read.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { saveChange } from "../snapshot/change.ts";
import { saveExtraChanges } from "../snapshot/extra-changes.ts";
import { isInSnapshotHome } from "../snapshot/installs.ts";
import { findExposures } from "../trace/exposure.ts";
import { buildTextIndex, type TrackedDocument, toSkillDocument } from "../trace/text-index.ts";
import { findLastMainTurn, type Trace } from "../trace/trace.ts";
import { decodeText } from "../util/encoding.ts";
import { LIMITS } from "../util/limits.ts";
import { listAgentInstalls } from "./installs.ts";
import type { AttemptContext } from "./launch.ts";
import { forEachLine } from "./lines.ts";
import { Tracer } from "./tracer.ts";

export const EVIDENCE_FILES = {
  outcome: "attempt.json",
  job: "job.json",
  looks: "looks.json",
  wire: "wire.jsonl",
  answer: "answer.txt",
  conversation: "conversation.json",
  mocks: "mocks.json",
  /** The host's or the user's own skills whose text reached the model. No snapshot holds them. */
  otherSkills: "other-skills.json",
} as const;

const TRANSCRIPTS = "transcripts";
const SKILL_SEARCH_DEPTH = 3;

export function getSourcePath(source: string): string {
  if (source === STREAM) return "stream.jsonl";
  return source === STDERR ? "stderr.txt" : join(TRANSCRIPTS, source);
}

/** What an attempt left behind, read back. */
export interface Evidence {
  job: Job;
  outcome: AttemptOutcome;
  trace: Trace;
  looks: Look[];
  stderr: string;
  otherSkills: TrackedDocument[];
}

/** Takes the final look at the workspace, and writes all of the evidence except the host's own output. */
export function saveEvidence(folder: string, context: AttemptContext, exit: HostExit, trace: Trace): void {
  const { job, host, machine, installation, ownHome, dirs, looks } = context;
  // Changes that are not edits are saved only if the run finished, because only then are its files checked.
  const ranToEnd = exit.ending === "exit" || exit.ending === "timeout" || trace.end?.fault === null;
  const { edits, all } = looks.takeFinal(trace, ranToEnd);
  const { home, workspace, tmp } = dirs.seen;
  const leftOut = Object.keys(job.mcp).filter((name) => !Object.hasOwn(context.arm.mcp, name));
  const outcome: AttemptOutcome = {
    format: FORMAT,
    host_version: installation.version,
    sandbox: machine.sandbox?.name ?? null,
    gateway: true,
    places: { home, workspace, tmp },
    ...exit,
    ...(leftOut.length > 0 && { servers_left_out: leftOut }),
  };
  const builtIn = host.skills.builtIn.map((path) => join(dirs.real.home, path));
  const otherSkills = findSkillsRead([...builtIn, ...(ownHome?.settings ?? [])], trace);
  const save = (name: string, value: unknown): void => writeFileSync(join(folder, name), `${JSON.stringify(value)}\n`);
  const answer = trace.end && findLastMainTurn(trace)?.text;
  if (answer) writeFileSync(join(folder, EVIDENCE_FILES.answer), answer);
  if (otherSkills.length > 0) save(EVIDENCE_FILES.otherSkills, otherSkills);
  if (trace.conversation) save(EVIDENCE_FILES.conversation, trace.conversation);
  if (context.mocks) save(EVIDENCE_FILES.mocks, context.mocks.log);
  save(EVIDENCE_FILES.job, job);
  save(EVIDENCE_FILES.looks, looks.all);
  save(EVIDENCE_FILES.outcome, outcome);
  // A run that was ended at a limit may have left little room on the disk, and its files are never checked.
  const mostBytes = exit.ending === "limit" ? LIMITS.documentBytes : LIMITS.changeBytes;
  const left = saveChange(dirs.real.workspace, edits, folder, mostBytes);
  if (!all) return;
  const isTested = listLeaves([...job.checks, ...job.observe]).some(({ kind }) => kind === "command");
  const installs = isTested ? listAgentInstalls(dirs) : [];
  // Installs are stored under HOME_IN_SNAPSHOT. Files that the agent wrote at that path of its workspace are dropped,
  // since they would be taken for installs without having been filtered as those are.
  const own = all.filter(({ path }) => !isInSnapshotHome(path));
  saveExtraChanges(dirs.real.workspace, dirs.start, [...own, ...installs], left, folder);
}

/** With `transcript`, the trace is the host's own account even where there is a wire, so that the two can be compared. */
export function readEvidence(folder: string, source: "wire" | "transcript" = "wire"): Evidence {
  const read = (name: string): string =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";
  const job: Job = JSON.parse(read(EVIDENCE_FILES.job));
  const outcome = readOutcome(folder);
  const wire = join(folder, EVIDENCE_FILES.wire);
  const tracer = new Tracer(getHost(job.host.host), job, source === "wire" && existsSync(wire));
  if (job.conversation) tracer.conversation = JSON.parse(read(EVIDENCE_FILES.conversation));
  for (const name of [STREAM, STDERR, ...listTranscripts(join(folder, TRANSCRIPTS))]) {
    const path = join(folder, getSourcePath(name));
    if (existsSync(path)) forEachLine(path, (line) => tracer.pushLine(line, name));
  }
  if (existsSync(wire)) forEachLine(wire, (line) => tracer.pushWire(JSON.parse(line)));
  const trace = tracer.trace(outcome);
  if (job.mocks) trace.mocks = JSON.parse(read(EVIDENCE_FILES.mocks));
  return {
    job,
    outcome,
    trace,
    looks: JSON.parse(read(EVIDENCE_FILES.looks)),
    stderr: read(getSourcePath(STDERR)),
    otherSkills: JSON.parse(read(EVIDENCE_FILES.otherSkills) || "[]"),
  };
}

function listTranscripts(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return paths.filter((path) => statSync(join(folder, path)).isFile()).sort();
}

/** Finds the number of the attempt that a record was scored from: the last one that was not interrupted. */
export function findScoredAttempt(folder: string, { id, attempts }: RunRecord): number {
  let attempt = attempts;
  while (attempt > 1 && readOutcome(attemptFolder(folder, id, attempt)).ending === "interrupted") attempt--;
  return attempt;
}

function readOutcome(folder: string): AttemptOutcome {
  return JSON.parse(readFileSync(join(folder, EVIDENCE_FILES.outcome), "utf8"));
}

/** Finds the skills under `folders` that the model loaded by reading them. */
function findSkillsRead(folders: readonly string[], trace: Trace): TrackedDocument[] {
  if (trace.turns.every(({ calls }) => calls.length === 0)) return [];
  const skills = folders.flatMap((folder) => findSkills(folder, SKILL_SEARCH_DEPTH));
  const exposures = findExposures(trace, buildTextIndex(skills, []));
  const read = exposures.filter(({ via, state }) => via === "read" && state === "reached");
  return skills.filter((skill) => read.some(({ name }) => name === skill.name));
}

function findSkills(folder: string, depth: number): TrackedDocument[] {
  try {
    const names = readdirSync(folder);
    if (!names.includes(SKILL_FILE))
      return depth > 0 ? names.flatMap((name) => findSkills(join(folder, name), depth - 1)) : [];
    const file = join(folder, SKILL_FILE);
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LIMITS.documentBytes) return [];
    return [toSkillDocument(decodeText(readFileSync(file)), basename(folder))];
  } catch {
    return [];
  }
}
