// Validates evidence that this process did not make: a worker's, or that of another results folder.

import { z } from "zod";
import type { Job } from "../model/job.ts";
import { CHANGE_CONTENTS, CHANGE_LIST, EXTRA_CONTENTS, EXTRA_LIST } from "../snapshot/extra-changes.ts";
import { findTreeFile, readTreeText, type Tree } from "../snapshot/tree.ts";
import { BlockedError } from "../util/errors.ts";
import { parseJson } from "../util/json.ts";
import { EVIDENCE_FILES } from "./evidence.ts";

const isName = (name: string): boolean => !["", ".", ".."].includes(name) && !/[/\0]/.test(name);

/** A single segment of a path. */
export const nameSchema = z.string().refine(isName, "must be a plain name");
/** A relative path that cannot leave its folder. */
export const pathSchema = z.string().refine((path) => path.split("/").every(isName), "must stay in its folder");

/** Returns the validated value, or throws an error that names its first flaw. */
export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw new BlockedError(`${what} is not valid at "${issue?.path.join(".")}": ${issue?.message}.`);
}

const amount = z.number().nonnegative();
export const endingSchema = z.enum(["no-reply-left", "max-replies", "done", "cannot-tell", "failed", "stopped"]);
export const spentSchema = z
  .object({ tokens: amount.nullable(), cost_usd: amount.nullable(), partial: z.boolean() })
  .optional();

const conversationSchema = z.object({
  replies: z.array(z.object({ turn: z.int(), text: z.string(), via: z.enum(["message", "question-tool"]) })),
  ending: endingSchema.nullable(),
  detail: z.string().optional(),
  spent: spentSchema,
});

const VALID_PATH = /^([\w-]+\.\w+|change\/\d+|transcripts\/.+)$/s;

const outcomeSchema = z.object({
  host_version: z.string().max(200),
  sandbox: z.string().max(200).nullable(),
  places: z.object({ home: z.string(), workspace: z.string(), tmp: z.string() }),
  started: z.string(),
  seconds: amount,
  ending: z.enum(["exit", "settled", "answered", "timeout", "fault", "limit", "interrupted", "harness"]),
  detail: z.string().nullable(),
  exit_code: z.int().nullable(),
  signal: z.string().nullable(),
  silent_seconds: amount,
  blocked: z.array(z.string()).optional(),
  blocked_at: z.array(z.number()).optional(),
  servers_left_out: z.array(z.string()).optional(),
});
const mockCall = z.object({ at: z.number(), mock: z.string().nullable(), answered: z.boolean() });
const mocksSchema = z.object({
  origins: z.array(z.string()),
  calls: z.array(
    z.discriminatedUnion("kind", [
      mockCall.extend({ kind: z.literal("tool"), tool: z.string(), input: z.record(z.string(), z.unknown()) }),
      mockCall.extend({ kind: z.literal("command"), words: z.array(z.string()) }),
      mockCall.extend({ kind: z.literal("untrusted"), host: z.string() }),
      mockCall.extend({
        kind: z.literal("http"),
        ...{ method: z.string(), url: z.string(), body: z.string(), headers: z.record(z.string(), z.string()) },
      }),
    ]),
  ),
});
const looksSchema = z.array(z.object({ at: z.number(), changed: z.array(z.string()), final: z.boolean() }));
const skillsSchema = z.array(
  z.object({ kind: z.enum(["skill", "page"]), name: z.string(), text: z.string(), header: z.string().optional() }),
);
const changeSchema = z.array(
  z.object({
    path: pathSchema,
    change: z.enum(["added", "modified", "deleted"]),
    content: z.string().regex(/^\d+$/).optional(),
    link: z.string().optional(),
  }),
);
const extraChangesSchema = z.object({
  boundary: z.string().min(1),
  items: z.array(
    z.union([
      z.object({ kind: z.literal("link"), path: pathSchema, target: z.string() }),
      z.object({ kind: z.enum(["deleted", "folder", "file"]), path: pathSchema }),
    ]),
  ),
  modes: z.array(z.tuple([pathSchema, z.int().min(0).max(0o7777)])),
  left_out: z.array(z.string()),
});

/** Throws if anything in the evidence could lead a later reader or grader outside its folder. Returns its outcome. */
export function validateEvidence(tree: Tree, job: Job): z.infer<typeof outcomeSchema> {
  const stray = tree.entries.find(({ kind, path }) => kind === "link" || (kind === "file" && !VALID_PATH.test(path)));
  if (stray) throw new BlockedError(`${stray.path} is ${stray.kind === "link" ? "a link" : "out of place"}.`);
  const read = <T>(name: string, schema: z.ZodType<T>): T => {
    const text = readTreeText(tree, name);
    return parseOrThrow(schema, text === null ? undefined : (parseJson(text) ?? null), name);
  };
  const outcome = read(EVIDENCE_FILES.outcome, outcomeSchema);
  read(EVIDENCE_FILES.looks, looksSchema);
  if (job.conversation) read(EVIDENCE_FILES.conversation, conversationSchema);
  read(EVIDENCE_FILES.otherSkills, skillsSchema.optional());
  if (job.mocks) read(EVIDENCE_FILES.mocks, mocksSchema);
  const edits = read(CHANGE_LIST, changeSchema);
  const rest = read(EXTRA_LIST, extraChangesSchema.optional());
  const needed = [
    ...edits.flatMap(({ content }) => (content ? `${CHANGE_CONTENTS}/${content}` : [])),
    ...(rest?.items.some(({ kind }) => kind === "file") ? [EXTRA_CONTENTS] : []),
  ];
  const missing = needed.find((path) => !findTreeFile(tree, path));
  if (missing) throw new BlockedError(`${missing} is missing.`);
  return outcome;
}
