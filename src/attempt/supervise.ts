import type { Transcripts } from "../hosts/host.ts";
import { STDERR, STREAM } from "../model/event.ts";
import type { Ending, Outcome } from "../model/job.ts";
import { firstEdit } from "../trace/edits.ts";
import type { Trace } from "../trace/trace.ts";
import type { EditHook } from "./edit-hook.ts";
import { Lines } from "./lines.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Recorder } from "./recorder.ts";
import type { RunDirs } from "./run-dirs.ts";
import { TranscriptFollower } from "./transcripts.ts";

export interface Supervision {
  argv: string[];
  env: Record<string, string>;
  stdin: string;
  dirs: RunDirs;
  /** Whether the sandbox ends every process of the run with the first. */
  contained: boolean;
  transcripts: Transcripts | null;
  recorder: Recorder;
  editHook: EditHook;
  timeout: number;
  signal: AbortSignal | undefined;
  onStart: (() => void) | undefined;
  /** Asked whenever the trace or the looks have changed: is there a reason to end the run now? */
  review(trace: Trace): Ending | null;
}

export type Supervised = Pick<
  Outcome,
  "started" | "seconds" | "ending" | "detail" | "exit_code" | "signal" | "silent_seconds"
>;

const POLL_MS = 25;

/** Runs the host to its end, or ends it. No process of the run is left when this returns. */
export async function supervise(run: Supervision): Promise<Supervised> {
  const { dirs, recorder, editHook } = run;
  const follower = run.transcripts && new TranscriptFollower(run.transcripts, recorder);
  const [started, began] = [new Date().toISOString(), performance.now()];
  const processTree = new ProcessTree(run.argv, run.env, dirs, run.contained);
  const { child } = processTree;
  const state: { ending: Ending | null; error: unknown; exited: boolean } = {
    ending: null,
    error: null,
    exited: false,
  };

  const stop = (ending: Ending): void => {
    if (state.ending !== null || state.exited) return;
    state.ending = ending;
    processTree.kill();
  };
  /** A failure of ours, such as a full disk, must end the host before it is thrown. */
  const guarded = (work: () => void): void => {
    try {
      work();
      if (recorder.full) stop("limit");
      if (!recorder.changed || state.ending !== null) return;
      recorder.changed = false;
      const ending = run.review(recorder.builder.trace());
      if (ending) stop(ending);
    } catch (error) {
      state.error ??= error;
      stop("harness");
    }
  };

  const stdout = new Lines(
    (line) => recorder.line(line, STREAM),
    () => recorder.tooLong(),
  );
  const stderr = new Lines((line) => recorder.line(line, STDERR));
  child.stdout.on("data", (chunk: Buffer) => guarded(() => stdout.push(chunk)));
  child.stderr.on("data", (chunk: Buffer) => guarded(() => recorder.stderrFull || stderr.push(chunk)));
  child.stdin.on("error", () => {}).end(run.stdin);
  editHook.listen(() => {
    guarded(() => {
      follower?.poll();
      // Once the first edit is placed, no later look can change a verdict.
      if (firstEdit(recorder.builder.trace(), editHook.looks)) editHook.pass();
      else editHook.look();
      recorder.changed = true;
    });
    return state.ending === null;
  });
  const poller = setInterval(() => guarded(() => follower?.poll()), POLL_MS);
  const timer = setTimeout(() => stop("timeout"), run.timeout * 1000);
  const interrupt = (): void => stop("interrupted");
  run.signal?.addEventListener("abort", interrupt);
  if (run.signal?.aborted) interrupt();
  else guarded(() => run.onStart?.());

  const failure = await processTree.exited;
  state.exited = true;
  const ended = performance.now();
  clearInterval(poller);
  clearTimeout(timer);
  run.signal?.removeEventListener("abort", interrupt);
  await processTree.clear();

  const silent = (ended - Math.max(began, recorder.lastHeard)) / 1000;
  guarded(() => {
    // A host that we killed may have been in the middle of a line.
    if (state.ending === null) stdout.end();
    stderr.end();
    follower?.poll(true);
  });
  follower?.close();
  if (state.error) throw state.error;
  return {
    started,
    seconds: Math.round(ended - began) / 1000,
    ending: failure ? "harness" : recorder.full ? "limit" : (state.ending ?? "exit"),
    detail: failure ? `The host could not be started: ${failure.message}` : recorder.excess,
    exit_code: child.exitCode,
    signal: child.signalCode,
    silent_seconds: Math.max(0, Math.round(silent * 1000) / 1000),
  };
}
