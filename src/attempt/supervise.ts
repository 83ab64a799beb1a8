// Runs a host's process: feeds its output to the recorder, answers its edit hook, and stops it when there is a reason.
import { STDERR, STREAM } from "../model/event.ts";
import type { AttemptEnding, HostExit } from "../model/job.ts";
import { findFirstEdit } from "../trace/edits.ts";
import type { Trace } from "../trace/trace.ts";
import type { AttemptContext, HostCommand } from "./launch.ts";
import { LineSplitter } from "./lines.ts";
import { ProcessTree } from "./process-tree.ts";
import type { Recorder } from "./recorder.ts";
import { TranscriptFollower } from "./transcripts.ts";

const POLL_MS = 25;

/** `findReasonToStop` is asked whenever the trace or the looks change. No process is left when this returns. */
export async function supervise(
  command: HostCommand,
  { job, machine, dirs, editHook }: AttemptContext,
  recorder: Recorder,
  options: { signal?: AbortSignal; onStart?(): void },
  findReasonToStop: (trace: Trace) => AttemptEnding | null,
): Promise<HostExit> {
  const follower = command.transcripts && new TranscriptFollower(command.transcripts, recorder);
  const [started, began] = [new Date().toISOString(), performance.now()];
  const processTree = new ProcessTree(command.argv, command.env, dirs, machine.sandbox);
  const { child } = processTree;
  const state = { ending: null as AttemptEnding | null, error: null as unknown, exited: false };

  const stop = (ending: AttemptEnding): void => {
    if (state.ending !== null || state.exited) return;
    state.ending = ending;
    processTree.kill();
  };
  /** Does some work, then asks whether to stop. An error, such as a full disk, ends the host before it is thrown. */
  const step = (work: () => void): void => {
    try {
      work();
      if (recorder.full) stop("limit");
      if (!recorder.changed || state.ending !== null) return;
      recorder.changed = false;
      const ending = findReasonToStop(recorder.builder.trace());
      if (ending) stop(ending);
    } catch (error) {
      state.error ??= error;
      stop("harness");
    }
  };

  const stdout = new LineSplitter(
    (line) => recorder.line(line, STREAM),
    () => recorder.noteLineTooLong(),
  );
  const stderr = new LineSplitter((line) => recorder.line(line, STDERR));
  child.stdout.on("data", (chunk: Buffer) => step(() => stdout.push(chunk)));
  child.stderr.on("data", (chunk: Buffer) => step(() => recorder.stderrFull || stderr.push(chunk)));
  child.stdin.on("error", () => {}).end(command.stdin);
  editHook.listen(() => {
    step(() => {
      follower?.poll();
      // Once the first edit has been found, no later look can change a verdict.
      if (findFirstEdit(recorder.builder.trace(), editHook.looks)) editHook.skipLook();
      else editHook.takeLook();
      recorder.changed = true;
    });
    return state.ending === null;
  });
  const poller = setInterval(() => step(() => follower?.poll()), POLL_MS);
  const exit = processTree.waitForExit(job.timeout, options.signal, stop);
  if (options.signal?.aborted) stop("interrupted");
  else step(() => options.onStart?.());

  const failure = await exit;
  state.exited = true;
  const ended = performance.now();
  clearInterval(poller);
  await processTree.cleanUp();

  const silent = (ended - Math.max(began, recorder.lastHeard)) / 1000;
  step(() => {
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
