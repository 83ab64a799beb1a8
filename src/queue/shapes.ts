// Checks on what has come through Redis.
import { z } from "zod";
import { BlockedError } from "../model/errors.ts";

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
