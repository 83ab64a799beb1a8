// What a coordinator and its workers say to each other, and where. Neither takes the other's word for a shape.
import type { Redis } from "ioredis";
import { z } from "zod";
import { BlockedError } from "../../util/errors.ts";

/** The set of the batches' ids, and the channel on which a new one is announced. */
export const BATCHES = "skilltrial:batches";

export const idSchema = z.string().regex(/^[0-9a-f]{16}$/);
export const WORKER_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@-]{0,79}$/u;

/** One batch's keys and channels. */
export function namesOf(batch: string) {
  const prefix = `skilltrial:{${batch}}`;
  return {
    prefix,
    beacon: `${prefix}:beacon`,
    toWorkers: `${prefix}:to-workers`,
    toCoordinator: `${prefix}:to-coordinator`,
    /** A lane is a host entry, by its place in the offer. Each has a queue. */
    lane: (index: number): string => `lane-${index}`,
    input: (hash: string, chunk: number): string => `${prefix}:input:${hash}:${chunk}`,
    evidence: (token: string, chunk: number): string => `${prefix}:evidence:${token}:${chunk}`,
  };
}
export type Names = ReturnType<typeof namesOf>;

/** Those of a lane's keys that BullMQ gives no expiry. */
export const QUEUE_KEYS = ["wait", "active", "completed", "stalled", "marker", "id", "meta", "events"];

/** All times follow from the lock: how long a worker may be silent before its runs move on. */
export function timesOf(lock: number) {
  return { lock, beat: lock / 5, stalled: Math.ceil(lock / 3), beacon: lock * 2, keep: lock * 4 };
}
export type Times = ReturnType<typeof timesOf>;

/** It is there as long as the coordinator lives. */
export const beaconSchema = z.object({
  version: z.string().max(40),
  /** The hash of the input that holds the offer. */
  offer: idSchema,
  lock: z.int().min(1000).max(3_600_000),
  /** The coordinator has yet to get the preflight's findings. */
  proving: z.boolean(),
});
export type Beacon = z.infer<typeof beaconSchema>;

export const OFFER_FILE = "offer.json";

/** All the jobs of a batch. A ticket in a queue only points at one, so a worker runs nothing that it has not admitted. */
export const offerSchema = z.object({
  /** The hash of each input, by the name that jobs use. They differ for the result of a `setup`. */
  inputs: z.record(z.string(), idSchema),
  lanes: z
    .array(
      z.object({
        name: z.string(),
        host: z.string(),
        cells: z.array(z.object({ case: z.string(), arm: z.string(), job: z.unknown() })),
      }),
    )
    .max(100),
});
export type Offer = z.infer<typeof offerSchema>;

export const toWorkersSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["work", "over"]) }),
  z.object({ type: z.literal("stop"), ticket: z.string() }),
]);
export type ToWorkers = z.infer<typeof toWorkersSchema>;

const names = z.array(z.string());
const amount = z.number().nonnegative();
const short = z.string().max(200);

const readinessSchema = z.discriminatedUnion("state", [
  z.object({ state: z.enum(["absent", "preparing"]) }),
  z.object({ state: z.literal("refused"), reason: z.string() }),
  z.object({
    state: z.literal("ready"),
    version: short,
    sandbox: short,
    proof: z
      .object({
        listings: z.array(
          z.object({ host: z.string(), arm: z.string(), name_only: names, others: names, own_settings: names }),
        ),
        /** By cell. */
        models: names,
      })
      .optional(),
  }),
]);
/** Whether a worker takes one lane's runs. */
export type Readiness = z.infer<typeof readinessSchema>;

export const toCoordinatorSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("status"),
    id: idSchema,
    name: z.string().regex(WORKER_NAME),
    slots: z.int().min(0).max(10_000),
    lanes: z.array(readinessSchema),
    /** The lanes in which it has runs under way, even if it takes no more. */
    working: z.array(z.int()),
    /** For each lane that `lanes` lacks. */
    otherwise: readinessSchema,
  }),
  z.object({ type: z.literal("want"), hash: idSchema, chunk: z.int().nonnegative() }),
  z.object({
    type: z.literal("reading"),
    ticket: z.string(),
    token: idSchema,
    reading: z.object({
      tokens: z.object({ input: amount, cached: amount, cacheWrite: amount, output: amount }).nullable(),
      cost: amount.nullable(),
      model: z.string().nullable(),
      replied: z.boolean(),
      ended: z.boolean(),
    }),
  }),
  z.object({ type: z.literal("done"), ticket: z.string() }),
]);
export type ToCoordinator = z.infer<typeof toCoordinatorSchema>;
export type Status = Extract<ToCoordinator, { type: "status" }>;

/** What a finished ticket holds. Redis takes it only from the worker whose `token` has the lock. */
export const receiptSchema = z.object({ worker: z.string().regex(WORKER_NAME), token: idSchema, hash: idSchema });
export type Receipt = z.infer<typeof receiptSchema>;

/** It begins with a letter, since BullMQ refuses a job id that reads as a number. */
export function newId(): string {
  const digits = Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");
  return `f${digits.slice(1)}`;
}

/** Has a batch's keys expire (with 0, at once), and takes it off the list. A coordinator that still lives undoes both. */
export async function expireBatch(redis: Redis, batch: string, ms: number): Promise<void> {
  const expire = async (key: string): Promise<unknown> =>
    (ms === 0 || (await redis.pttl(key)) === -1) && redis.pexpire(key, ms);
  for await (const keys of redis.scanStream({ match: `${namesOf(batch).prefix}:*`, count: 1000 }))
    await Promise.all((keys as string[]).map(expire));
  await redis.srem(BATCHES, batch);
}

// Checks on what has come through Redis.

const isName = (name: string): boolean => !["", ".", ".."].includes(name) && !/[/\0]/.test(name);

/** One step of a path. */
export const nameSchema = z.string().refine(isName, "must be a plain name");
/** A path that stays in the folder that it starts from. */
export const pathSchema = z.string().refine((path) => path.split("/").every(isName), "must stay in its folder");

/** The value, or an error that names its first flaw. */
export function shaped<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new BlockedError(`${what} is not valid at "${issue?.path.join(".")}": ${issue?.message}.`);
}
