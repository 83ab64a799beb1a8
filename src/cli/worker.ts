import { serveQueue } from "../queue/worker.ts";
import { SIGNALS } from "./interrupt.ts";
import { answer, EXIT, json, say } from "./output.ts";
import { queueFrom } from "./queue.ts";

interface WorkerFlags {
  queue?: string | true;
  jobs?: number;
  host?: string[];
  allowEnv?: string[];
  allowSetting?: string[];
  allowRead?: string[];
  allowWrite?: string[];
  name?: string;
  json?: boolean;
}

export async function worker(flags: WorkerFlags): Promise<void> {
  const { queue = true, host: hosts, allowSetting: allowSettings, json: asJson, ...options } = flags;
  const [drain, end] = [new AbortController(), new AbortController()];
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (drain.signal.aborted) return end.abort();
      say("Finishing the runs under way. A second signal ends them, and gives them back.");
      drain.abort();
    });
  }
  await serveQueue({
    ...options,
    hosts,
    allowSettings,
    queue: queueFrom(queue),
    drain: drain.signal,
    signal: end.signal,
    onNote: say,
  });
  if (asJson) answer(json({ drained: !end.signal.aborted }));
  process.exitCode = end.signal.aborted ? EXIT.interrupted : EXIT.ok;
}
