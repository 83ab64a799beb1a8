// The main loop of `skilltrial worker`: it connects to Redis, and serves every batch that it finds there.
import { setTimeout as sleep } from "node:timers/promises";
import { Machine } from "../../attempt/machine.ts";
import { createUser } from "../../attempt/user.ts";
import { chooseJobs } from "../../batch/concurrency.ts";
import { listHiddenUserFolders } from "../../batch/hidden-folders.ts";
import { createTextScrubber } from "../../results/scrub.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { buildTree } from "../../snapshot/tree.ts";
import { parseQueueAddress } from "./address.ts";
import { WorkerSessions } from "./batches.ts";
import { Connection, ignore, waitAtMost } from "./connection.ts";
import { InputCache } from "./input-cache.ts";
import { BATCHES, newId } from "./protocol.ts";
import {
  chooseServedHosts,
  listLoginNotes,
  requireWorkerSandbox,
  resolveAllowances,
  resolveWorkerName,
  type WorkerOptions,
} from "./worker-options.ts";

const ROUND_MS = 500;

/** Serves a queue's batches, until `drain` or `signal` ends it. */
export async function serveQueue(options: WorkerOptions): Promise<void> {
  const { env = process.env, jobs = chooseJobs(), onNote: note = ignore, drain, signal } = options;
  const [address, user, name] = [parseQueueAddress(options.queue), createUser(env), resolveWorkerName(options)];
  const allowed = resolveAllowances(options, user, address);
  const hosts = chooseServedHosts(options, user);
  const sandbox = requireWorkerSandbox(user);
  const newMachine = (inputs: Inputs): Machine =>
    new Machine({ env, inputs, sandbox, hidden: listHiddenUserFolders(user), note });
  const scrub = createTextScrubber([...address.secrets, ...allowed.env.map((variable) => env[variable] ?? "")]);
  const connection = await Connection.open(address, note);
  // The input cache lives in this machine's scratch space, which agents cannot see, and which a kill also removes.
  const store = newMachine({ get: () => buildTree([]) });
  const sessions: WorkerSessions = new WorkerSessions({
    ...{ id: newId(), name, slots: jobs, hosts, allowed, connection, newMachine, note },
    cache: new InputCache(store.scratch.folder, connection),
    scrub,
    wake: () => sessions.fillSlots(),
  });
  const stopTaking = (): void => sessions.stopTaking();
  drain?.addEventListener("abort", stopTaking);
  try {
    await connection.listen(BATCHES, () => sessions.refresh());
    note(`Worker ${name} serves ${hosts.join(", ")} from ${address.shown}, ${jobs} at a time.`);
    for (const message of listLoginNotes(hosts, user)) note(message);
    let wasUp = true;
    while (!signal?.aborted && !(drain?.aborted && sessions.busy === 0)) {
      if (wasUp !== connection.isUp) note(wasUp ? "Redis is away. Waiting for it." : "Redis is back.");
      wasUp = connection.isUp;
      sessions.refresh();
      await sleep(ROUND_MS, null, { signal }).catch(ignore);
    }
  } finally {
    drain?.removeEventListener("abort", stopTaking);
    await sessions.close();
    if (connection.isUp) await waitAtMost(1000, connection.redis.ping());
    connection.close();
    store.close();
  }
}
