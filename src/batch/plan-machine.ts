// Opens a Machine for work on a plan that has no results folder, such as sizing it or validating its tasks.
import { Machine } from "../attempt/machine.ts";
import { requireSandbox } from "../sandbox/detect.ts";
import type { Tree } from "../snapshot/tree.ts";
import type { Plan } from "../trial/plan.ts";
import { listHiddenFolders } from "./hidden-folders.ts";
import type { PreparedInputs } from "./setup.ts";

interface PlanMachineOptions {
  /** False leaves commands and hosts unconfined. */
  sandbox?: boolean | undefined;
  signal?: AbortSignal | undefined;
  note?: ((message: string) => void) | undefined;
}

/** Calls `work`, and then closes the machine. `prepared` keeps further inputs for the machine in memory. */
export async function withPlanMachine<T>(
  plan: Plan,
  { sandbox, signal, note }: PlanMachineOptions,
  work: (machine: Machine, prepared: PreparedInputs) => Promise<T>,
): Promise<T> {
  const { env } = plan.user;
  const trees = new Map<string, Tree>();
  const machine = new Machine({
    env,
    inputs: { get: (name) => trees.get(name) ?? plan.sources.get(name) },
    sandbox: sandbox === false ? null : requireSandbox(env),
    hidden: listHiddenFolders(plan),
    signal,
    note,
  });
  try {
    return await work(machine, { find: (name) => trees.get(name), put: (tree, name) => trees.set(name, tree) });
  } finally {
    machine.close();
  }
}
