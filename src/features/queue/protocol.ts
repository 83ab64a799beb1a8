// The Redis keys and messages of a coordinator and its workers; each side validates what it receives. In them, `beacon`
// is the heartbeat, `offer` the batch spec, `ticket` an attempt's id, and `proof` a preflight's results.
import type { Redis } from "ioredis";
import { z } from "zod";
import { endingSchema as ending, spentSchema as spent } from "../../attempt/evidence-schema.ts";
import type { UserAnswer } from "../../model/conversation.ts";

/** Stands for the user's answer to a question whose attempt ended before the answer came. */
export const CALLED_OFF: UserAnswer = { ending: "stopped", detail: "The attempt was called off." };

/** The key of the set of batch ids, and the channel on which a new batch is announced. */
export const BATCHES = "skilltrial:batches";

export const idSchema = z.string().regex(/^[0-9a-f]{16}$/);
export const WORKER_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@-]{0,79}$/u;

/** One batch's keys and channels. */
export function buildKeys(batch: string) {
  const prefix = `skilltrial:{${batch}}`;
  return {
    prefix,
    heartbeat: `${prefix}:beacon`,
    toWorkers: `${prefix}:to-workers`,
    toCoordinator: `${prefix}:to-coordinator`,
    /** A lane is a host entry, identified by its position in the batch spec. Each lane has its own BullMQ queue. */
    lane: (index: number): string => `lane-${index}`,
    input: (hash: string, chunk: number): string => `${prefix}:input:${hash}:${chunk}`,
    evidence: (token: string, chunk: number): string => `${prefix}:evidence:${token}:${chunk}`,
  };
}
export type BatchKeys = ReturnType<typeof buildKeys>;

/** The keys of a lane's queue to which BullMQ gives no expiry. */
export const QUEUE_KEYS = ["wait", "active", "completed", "stalled", "marker", "id", "meta", "events"];

/** Derives every timeout from `lock`, the milliseconds for which a worker may be silent before it loses its runs. */
export function deriveTimeouts(lock: number) {
  return { lock, beat: lock / 5, stalled: Math.ceil(lock / 3), silence: lock * 2, keep: lock * 4 };
}
export type Timeouts = ReturnType<typeof deriveTimeouts>;

/** The coordinator keeps renewing this key, so it expires when the coordinator dies. */
export const heartbeatSchema = z.object({
  version: z.string().max(40),
  /** The hash of the input that holds the batch spec. */
  offer: idSchema,
  lock: z.int().min(1000).max(3_600_000),
  /** Whether the coordinator is still waiting for preflight results. */
  proving: z.boolean(),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

export const SPEC_FILE = "offer.json";

/** All the jobs of a batch. A queued item only points at one, so a worker runs nothing that it has not admitted. */
export const batchSpecSchema = z.object({
  /** Maps the name by which jobs know an input to its hash. The two differ for the result of a `setup`. */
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
export type BatchSpec = z.infer<typeof batchSpecSchema>;

const amount = z.number().nonnegative();

export const toWorkersSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["work", "over"]) }),
  z.object({ type: z.literal("stop"), ticket: z.string() }),
  z.object({ type: z.literal("answer"), question: idSchema, allowed: z.boolean() }),
  z.object({
    type: z.literal("user"),
    question: idSchema,
    answer: z.union([z.object({ reply: z.string(), spent }), z.object({ ending, detail: z.string(), spent })]),
  }),
]);
export type ToWorkers = z.infer<typeof toWorkersSchema>;

const names = z.array(z.string());
const short = z.string().max(200);

const tokensSchema = z.object({
  input: amount,
  cached: amount,
  cacheWrite: amount,
  cacheWrite1h: amount.optional(),
  output: amount,
});

const priceSchema = z.object({
  input: amount,
  cached: amount,
  cache_write: amount.optional(),
  cache_write_1h: amount.optional(),
  output: amount,
});
const factsSchema = z.object({
  model: z.string(),
  requestSize: amount.nullable(),
  rates: z.object({ model: z.string(), price: priceSchema }).nullable(),
  isSubscription: z.boolean(),
});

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
        /** One for each of the lane's cells. */
        facts: z.array(factsSchema),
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
    /** The lanes in which the worker has runs under way, even if it takes no more. */
    working: z.array(z.int()),
    /** The readiness of any lane that `lanes` does not list. */
    otherwise: readinessSchema,
  }),
  z.object({ type: z.literal("want"), hash: idSchema, chunk: z.int().nonnegative() }),
  z.object({
    type: z.literal("reading"),
    ticket: z.string(),
    token: idSchema,
    reading: z.object({
      tokens: tokensSchema.nullable(),
      tokensByModel: z.record(z.string(), tokensSchema).optional(),
      cost: amount.nullable(),
      model: z.string().nullable(),
      replied: z.boolean(),
      ended: z.boolean(),
      gated: z.boolean(),
      partial: z.boolean(),
      denied: z.boolean(),
    }),
    /** Set if a request is held until the coordinator answers whether it may be forwarded. */
    question: idSchema.optional(),
  }),
  /** Asks for the simulated user's move. It is repeated until the answer comes. */
  z.object({
    type: z.literal("chat"),
    ticket: z.string(),
    token: idSchema,
    question: idSchema,
    chat: z.array(z.object({ said: z.string(), reply: z.string().optional() })).min(1),
  }),
  z.object({ type: z.literal("done"), ticket: z.string() }),
]);
export type ToCoordinator = z.infer<typeof toCoordinatorSchema>;
export type WorkerStatus = Extract<ToCoordinator, { type: "status" }>;

/** The return value of a finished job. Redis accepts it only from the worker whose `token` holds the lock. */
export const receiptSchema = z.object({ worker: z.string().regex(WORKER_NAME), token: idSchema, hash: idSchema });
export type Receipt = z.infer<typeof receiptSchema>;

/** Makes a random id. It begins with a letter, since BullMQ refuses a job id that reads as a number. */
export function newId(): string {
  const digits = Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");
  return `f${digits.slice(1)}`;
}

/** Makes a batch's keys expire (at once, with 0) and unlists it. A coordinator that is still alive undoes both. */
export async function expireBatch(redis: Redis, batch: string, ms: number): Promise<void> {
  const expire = async (key: string): Promise<unknown> =>
    (ms === 0 || (await redis.pttl(key)) === -1) && redis.pexpire(key, ms);
  for await (const keys of redis.scanStream({ match: `${buildKeys(batch).prefix}:*`, count: 1000 }))
    await Promise.all((keys as string[]).map(expire));
  await redis.srem(BATCHES, batch);
}
