import { InputError } from "../model/errors.ts";
import { addressOf, QUEUE_VARIABLE } from "../queue/address.ts";

/** The address in the flag, or else in the environment. Afterwards neither `ps` nor a child of ours can see it. */
export function queueFrom(flag: string | true): string {
  const queue = flag === true ? process.env[QUEUE_VARIABLE] : flag;
  if (!queue) {
    const message = `needs an address, such as redis://:PASSWORD@HOST:6379. Give it here, or in ${QUEUE_VARIABLE}.`;
    throw new InputError({ place: "--queue", message });
  }
  delete process.env[QUEUE_VARIABLE];
  if (flag !== true) process.title = `skilltrial ${process.argv[2]}`;
  return queue;
}

/** An argument, fit to print. */
export function withoutPassword(arg: string, queue: string | true | undefined): string {
  return typeof queue === "string" ? arg.replace(queue, () => addressOf(queue).shown) : arg;
}
