import { setTimeout as sleep } from "node:timers/promises";
import { Machine } from "../../attempt/machine.ts";
import { userOf } from "../../attempt/user.ts";
import { defaultJobs } from "../../batch/concurrency.ts";
import { hiddenOf } from "../../batch/hidden-folders.ts";
import { scrubber } from "../../results/scrub.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { treeOf } from "../../snapshot/tree.ts";
import { addressOf } from "./address.ts";
import { Batches } from "./batches.ts";
import { atMost, Connection, ignore } from "./connection.ts";
import { Stock } from "./input-cache.ts";
import { BATCHES, newId } from "./protocol.ts";
import {
  allowedBy,
  insistOnSandbox,
  loginNotes,
  servedHosts,
  type WorkerOptions,
  workerName,
} from "./worker-options.ts";

const ROUND_MS = 500;

/** Serves a queue's batches, until `drain` or `signal` ends it. */
export async function serveQueue(options: WorkerOptions): Promise<void> {
  const { env = process.env, jobs = defaultJobs(), onNote: note = ignore, drain, signal } = options;
  const [address, user, name] = [addressOf(options.queue), userOf(env), workerName(options)];
  const allowed = allowedBy(options, user, address);
  const hosts = servedHosts(options, user);
  const sandbox = insistOnSandbox(user);
  const newMachine = (inputs: Inputs): Machine => new Machine({ env, inputs, sandbox, hidden: hiddenOf(user) });
  const scrub = scrubber([...address.secrets, ...allowed.env.map((variable) => env[variable] ?? "")]);
  const connection = await Connection.open(address, note);
  // Its scratch space is hidden from agents, and goes even if we are killed.
  const store = newMachine({ get: () => treeOf([]) });
  const batches: Batches = new Batches({
    ...{ id: newId(), name, slots: jobs, hosts, allowed, connection, newMachine, note },
    stock: new Stock(store.scratch.folder, connection),
    scrub: (message) => scrub(Buffer.from(message)).toString(),
    wake: () => batches.fill(),
  });
  const stopTaking = (): void => batches.stopTaking();
  drain?.addEventListener("abort", stopTaking);
  try {
    await connection.listen(BATCHES, () => batches.survey());
    note(`Worker ${name} serves ${hosts.join(", ")} from ${address.shown}, ${jobs} at a time.`);
    for (const message of loginNotes(hosts, user)) note(message);
    let wasUp = true;
    while (!signal?.aborted && !(drain?.aborted && batches.busy === 0)) {
      if (wasUp !== connection.isUp) note(wasUp ? "Redis is away. Waiting for it." : "Redis is back.");
      wasUp = connection.isUp;
      batches.survey();
      await sleep(ROUND_MS, null, { signal }).catch(ignore);
    }
  } finally {
    drain?.removeEventListener("abort", stopTaking);
    await batches.close();
    if (connection.isUp) await atMost(1000, connection.redis.ping());
    connection.close();
    store.close();
  }
}
