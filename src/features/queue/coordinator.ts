// Runs a trial through a Redis queue. The batch is an ordinary one, whose `Runner` sends each attempt to a worker.
import { setTimeout as sleep } from "node:timers/promises";
import type { BatchResult } from "../../batch/finish.ts";
import { NO_FACTS } from "../../batch/preflight/facts.ts";
import type { PreflightResult } from "../../batch/preflight/index.ts";
import { type RunOptions, runTrial } from "../../batch/run.ts";
import type { AttemptControl, Runner, RunnerContext } from "../../batch/runner.ts";
import { needsSandbox } from "../../checks/table.ts";
import type { Job } from "../../model/job.ts";
import type { Cell } from "../../trial/cells.ts";
import type { Plan } from "../../trial/plan.ts";
import { listRealServers } from "../../trial/tool-lists.ts";
import { InputError } from "../../util/errors.ts";
import { parseQueueAddress } from "./address.ts";
import { prepareBatch } from "./batch-spec.ts";
import { Connection } from "./connection.ts";
import { Dispatcher } from "./dispatch.ts";
import type { RunnerOutput } from "./pending-attempt.ts";
import type { Ready } from "./worker-registry.ts";

export interface QueueOptions extends Omit<RunOptions, "runner"> {
  /** `redis://` or `rediss://`. Without `jobs`, as many runs are under way as the workers have room for. */
  queue: string;
  /** Seconds for which a host may have no worker, or Redis be down, before its runs are given up. Default: 60. */
  wait?: number;
  /** Seconds for which a worker may be silent before its runs go to another worker. Default: 15. */
  lock?: number;
}

/** `runTrial`, with the agents on workers. Setup, commands and the judge still run here. */
export async function runQueued(
  plan: Plan,
  { queue, wait = 60, lock = 15, ...options }: QueueOptions,
): Promise<BatchResult> {
  const address = parseQueueAddress(queue);
  if (plan.trial.home === "own")
    throw new InputError({ place: "--queue", message: "a worker never opens its own home. Pass --home fresh." });
  if (!(lock >= 1 && lock <= 3600)) throw new InputError({ place: "--queue-lock", message: "must be from 1 to 3600." });
  const connection = await Connection.open(address, (message) => options.onProgress?.({ type: "note", message }));
  let runner: QueueRunner | undefined;
  try {
    return await runTrial(plan, {
      ...options,
      sandbox: needsLocalSandbox(plan) && options.sandbox,
      runner(context) {
        runner = new QueueRunner(context, connection, Math.round(lock * 1000), wait * 1000);
        return runner;
      },
    });
  } finally {
    await runner?.close();
    connection.close();
  }
}

/** Whether the coordinator itself starts a command, a server or a host for the trial, and so needs a sandbox. */
export function needsLocalSandbox(plan: Plan): boolean {
  const { cases, observe, imported } = plan.trial;
  return (
    imported !== undefined ||
    needsSandbox([...cases.flatMap(({ checks }) => checks), ...observe]) ||
    cases.some(({ origin, pairwise, user }) => origin?.setup || pairwise || user) ||
    listRealServers(plan.trial, plan.cells).length > 0
  );
}

const POLL_MS = 25;

class QueueRunner implements Runner {
  readonly isRemote = true;
  readonly #context: RunnerContext;
  readonly #open: (cells: readonly Cell[]) => Dispatcher;
  #dispatch: Dispatcher | null = null;
  /** For each lane, the report of a worker that has passed its preflight. */
  readonly #ready: Ready[] = [];

  /** `lock` and `wait` are in milliseconds. */
  constructor(context: RunnerContext, connection: Connection, lock: number, wait: number) {
    this.#context = context;
    this.#open = (cells) =>
      new Dispatcher(connection, prepareBatch(cells, context.machine.inputs), context, lock, wait);
  }

  get jobs(): number {
    return this.#context.jobs ?? Math.max(1, this.#dispatch?.capacity ?? 0);
  }

  /** Limits each host to its workers' slots, so that it cannot crowd out the others. With no worker, one run waits. */
  jobsOf(host: string): number {
    const lane = this.#dispatch?.batch.lanes.findIndex(({ name }) => name === host) ?? -1;
    const slots = this.#dispatch?.workers.countSlots([lane]) ?? 0;
    return slots === 0 ? 1 : (this.#context.jobs ?? slots);
  }

  get sandbox(): string | null {
    return this.#ready[0]?.sandbox ?? null;
  }

  /** Publishes the batch, and waits until each host entry has passed some worker's preflight. */
  async versions(cells: readonly Cell[]): Promise<Record<string, string>> {
    const { signal, tell } = this.#context;
    const dispatch = this.#open(cells);
    this.#dispatch = dispatch;
    tell({ type: "note", message: "Waiting for a worker to fetch the inputs and pass its preflight." });
    const versions: [string, string][] = [];
    for (const [lane, { name }] of dispatch.batch.lanes.entries()) {
      let ready = dispatch.workers.findReady(lane);
      for (; !ready; ready = dispatch.workers.findReady(lane)) {
        if (dispatch.failure) throw dispatch.failure;
        await sleep(POLL_MS, null, { signal });
      }
      this.#ready.push(ready);
      versions.push([name, ready.version]);
    }
    dispatch.proving = false;
    return Object.fromEntries(versions);
  }

  async preflight(): Promise<PreflightResult> {
    return {
      listings: this.#ready.flatMap(({ proof }) => proof?.listings ?? []),
      getFacts: ({ job }) => {
        const place = this.#dispatch?.batch.locate(job);
        return (place && this.#ready[place.lane]?.proof?.facts[place.cell]) ?? NO_FACTS;
      },
    };
  }

  attempt(job: Job, control: AttemptControl): Promise<RunnerOutput> {
    if (!this.#dispatch) throw new Error("An attempt was started before the batch was put on the queue.");
    return this.#dispatch.attempt(job, control);
  }

  async close(): Promise<void> {
    await this.#dispatch?.close();
  }
}
