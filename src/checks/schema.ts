// The schema of one check in a trial file, assembled from the table of kinds.
import { z } from "zod";
import { DIMENSIONS, type Dimension } from "../model/check.ts";
import { mapValues } from "../util/json.ts";
import { atLeastOne, name } from "../util/schema-values.ts";
import type { CheckKind } from "./kind.ts";
import { KINDS } from "./table.ts";

/** The keys that combine other checks. */
export const COMBINATORS = ["all", "any", "not", "weighted"] as const;
export type Combinator = (typeof COMBINATORS)[number];

type Kinds = typeof KINDS;
type AllKinds = { [Key in keyof Kinds]?: z.infer<Kinds[Key]["schema"]> };
type KindOptions = Parameters<Kinds[keyof Kinds]["parse"]>[3];
type KeyOfAny<Union> = Union extends unknown ? keyof Union : never;
type ValueOfAny<Union, Key> = Union extends unknown ? (Key extends keyof Union ? Union[Key] : never) : never;
/**
 * The options of all kinds. An intersection of their types would be simpler, but the published declarations would
 * repeat `before` for each kind that has it.
 */
type AllOptions = { [Key in KeyOfAny<KindOptions>]?: ValueOfAny<KindOptions, Key> };

/** A part of a combined check is a check, or in an observation the name of one. */
type PartInput = CheckInput | string;

/** A check as it is written. It must have exactly one key of a kind or a combinator, which parsing enforces. */
export interface CheckInput extends AllKinds, AllOptions {
  name?: string;
  dimension?: Dimension;
  threshold?: number;
  weight?: number;
  all?: PartInput | PartInput[];
  any?: PartInput | PartInput[];
  not?: PartInput | PartInput[];
  weighted?: PartInput | PartInput[];
}

const kinds: Record<string, CheckKind> = KINDS;

/** The keys that may stand beside a kind's key, from all the kinds. */
export const OPTIONS: z.ZodRawShape = Object.assign({}, ...Object.values(kinds).map(({ options }) => options));

const parts = (description: string): z.ZodOptional<z.ZodType<PartInput | PartInput[]>> =>
  atLeastOne(z.union([name, check]))
    .optional()
    .describe(description);

export const check: z.ZodType<CheckInput> = z
  .strictObject({
    name: name
      .optional()
      .describe("The name of the check in reports. Default: its kind, as in `answer` and `answer-2`."),
    dimension: z
      .enum(DIMENSIONS)
      .optional()
      .describe("The group under which reports show the check. Default: one that suits its kind."),
    ...mapValues(kinds, ({ schema, description }) => schema.optional().describe(description)),
    ...OPTIONS,
    threshold: z
      .number()
      .min(0)
      .max(1)
      .optional()
      .describe("Beside `weighted`, the share of the total weight that must hold."),
    weight: z.number().min(0).optional().describe("The weight of this check as a part of `weighted`. Default: 1."),
    // These are getters because the schema refers to itself.
    get all() {
      return parts("Each of these checks holds.");
    },
    get any() {
      return parts("At least one of these checks holds.");
    },
    get not() {
      return parts("None of these checks holds.");
    },
    get weighted() {
      return parts("Of these checks, those that hold have at least the `threshold` share of the weight.");
    },
  })
  .meta({ id: "check" });
