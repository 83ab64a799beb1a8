import type { Command } from "commander";
import { commaList, examples, nonEmpty, repeated, wholeNumber } from "../flags.ts";

/** `worker`, and the flags by which `run` uses workers. */
export function addQueueCommands(root: Command): void {
  root.commands
    .find((command) => command.name() === "run")
    ?.option("--queue [url]", "run the agents on workers, through this Redis (default: $SKILLTRIAL_QUEUE)")
    .option("--queue-wait <seconds>", "how long to wait for a worker, or for Redis (default: 60)", wholeNumber)
    .option("--queue-lock <seconds>", "how long a silent worker keeps its runs (default: 15)", wholeNumber);

  root
    .command("worker")
    .description("make the runs of `run --queue`, with this machine's hosts and logins")
    .option("--queue [url]", "redis:// or rediss:// (default: $SKILLTRIAL_QUEUE)")
    .option("--jobs <n>", "runs at once (default: as for run)", wholeNumber)
    .option("--host <names>", "only these hosts (comma list; default: those installed)", commaList)
    .option("--allow-env <names>", "variables that a trial may name (comma list, repeatable)", commaList)
    .option("--allow-setting <names>", "what a trial on the usual login may set in its host (comma list)", commaList)
    .option("--allow-read <path>", "what a trial's sandbox may read or copy (repeatable)", repeated)
    .option("--allow-write <path>", "what a trial's sandbox may write (repeatable)", repeated)
    .option("--name <name>", "what records call this worker (default: machine and process id)", nonEmpty)
    .addHelpText("after", examples("worker --queue redis://queue.internal --jobs 8", "worker --allow-env TEAM_KEY"))
    .action(async (flags) => (await import("../worker.ts")).worker(flags));
}
