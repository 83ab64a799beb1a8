// `skilltrial worker`: takes runs from a queue and makes them on this machine, until it is told to stop.

import type { Command } from "commander";
import { ADAPTER_FLAG } from "../adapters.ts";
import { collect, formatExamples, JSON_FLAG, parseCount, parseList, parseText } from "../flags.ts";
import { SIGNALS } from "../interrupt.ts";
import { EXIT, formatJson, printMessage, printResult } from "../output.ts";
import { takeQueueAddress } from "../queue-flags.ts";

export function addWorkerCommand(program: Command): void {
  program
    .command("worker")
    .description("make the runs of `run --queue`, with this machine's hosts and logins")
    .option("--queue [url]", "redis:// or rediss:// (default: $SKILLTRIAL_QUEUE)")
    .option("--jobs <n>", "runs at once (default: as for run)", parseCount)
    .option("--host <names>", "only these hosts (comma list; default: those installed)", parseList)
    .option("--allow-env <names>", "variables that a trial may name (comma list, repeatable)", parseList)
    .option("--allow-setting <names>", "what a trial on the usual login may set in its host (comma list)", parseList)
    .option("--allow-read <path>", "what a trial's sandbox may read or copy (repeatable)", collect)
    .option("--allow-write <path>", "what a trial's sandbox may write (repeatable)", collect)
    .option("--allow-network <entries>", "what a trial's runs may reach (comma list, repeatable)", parseList)
    .option("--name <name>", "what records call this worker (default: machine and process id)", parseText)
    .option(...JSON_FLAG)
    .option(...ADAPTER_FLAG)
    .addHelpText(
      "after",
      formatExamples("worker --queue redis://queue.internal --jobs 8", "worker --allow-env TEAM_KEY"),
    )
    .action(async ({ queue = true, host: hosts, allowSetting: allowSettings, json, ...options }) => {
      const { serveQueue } = await import("../../features/queue/worker.ts");
      const [drain, end] = [new AbortController(), new AbortController()];
      for (const signal of SIGNALS) {
        process.on(signal, () => {
          if (drain.signal.aborted) return end.abort();
          printMessage("Finishing the runs under way. A second signal ends them, and gives them back.");
          drain.abort();
        });
      }
      await serveQueue({
        ...options,
        hosts,
        allowSettings,
        queue: takeQueueAddress(queue),
        drain: drain.signal,
        signal: end.signal,
        onNote: printMessage,
      });
      if (json) printResult(formatJson({ drained: !end.signal.aborted }));
      process.exitCode = end.signal.aborted ? EXIT.interrupted : EXIT.ok;
    });
}
