import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { hostNamed } from "../hosts/registry.ts";
import { STDERR, STREAM } from "../model/event.ts";
import type { Job, Look, Outcome } from "../model/job.ts";
import type { RunRecord } from "../model/record.ts";
import { attemptFolder } from "../results/read.ts";
import { TraceBuilder } from "../trace/builder.ts";
import type { Document } from "../trace/text-index.ts";
import type { Trace } from "../trace/trace.ts";

export const FILES = {
  outcome: "attempt.json",
  job: "job.json",
  looks: "looks.json",
  answer: "answer.txt",
  /** Skills of the host's or the user's own whose text reached the model. No snapshot holds them. */
  otherSkills: "other-skills.json",
} as const;

const TRANSCRIPTS = "transcripts";

export function sourceFile(source: string): string {
  if (source === STREAM) return "stream.jsonl";
  return source === STDERR ? "stderr.txt" : join(TRANSCRIPTS, source);
}

/** What an attempt left behind, read back. */
export interface Evidence {
  job: Job;
  outcome: Outcome;
  trace: Trace;
  looks: Look[];
  stderr: string;
  otherSkills: Document[];
}

function readOutcome(folder: string): Outcome {
  return JSON.parse(readFileSync(join(folder, FILES.outcome), "utf8"));
}

export function readEvidence(folder: string): Evidence {
  const read = (name: string): string =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";
  const job: Job = JSON.parse(read(FILES.job));
  const outcome = readOutcome(folder);
  const builder = new TraceBuilder(hostNamed(job.host.host).reader());
  for (const source of [STREAM, STDERR, ...transcriptsIn(join(folder, TRANSCRIPTS))]) {
    for (const line of read(sourceFile(source)).split("\n")) builder.push(line, source);
  }
  const trace = builder.trace();
  // A host may report an end and then wait for a sub-agent in the background. If time ran out there, it was no end.
  const lastTurns = [...new Map(trace.turns.map((turn) => [turn.agent, turn])).values()];
  if (outcome.ending === "timeout" && !trace.end?.fault && lastTurns.some(({ calls }) => calls.length > 0))
    trace.end = null;
  return {
    job,
    outcome,
    trace,
    looks: JSON.parse(read(FILES.looks)),
    stderr: read(sourceFile(STDERR)),
    otherSkills: JSON.parse(read(FILES.otherSkills) || "[]"),
  };
}

function transcriptsIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return paths.filter((path) => statSync(join(folder, path)).isFile()).sort();
}

/** The attempt that a record rests on: the last that was not interrupted. */
export function scoredAttempt(folder: string, { id, attempts }: RunRecord): number {
  let attempt = attempts;
  while (attempt > 1 && readOutcome(attemptFolder(folder, id, attempt)).ending === "interrupted") attempt--;
  return attempt;
}
