// The schemas of values that occur all over a trial file, and helpers for keys that take one item or a list.
import { z } from "zod";
import { LIMITS } from "./limits.ts";

export const words = z.string().regex(/\S/, "must not be empty");
// This is not written as \p{Cc}, which many JSON Schema validators take for plain letters, and so refuse most names.
const CONTROL = String.raw`\x00-\x1f\x7f-\x9f`;
export const name = z
  .string()
  .regex(
    new RegExp(`^[^\\s,${CONTROL}]([^,${CONTROL}]{0,198}[^\\s,${CONTROL}])?$`),
    "must be a name of up to 200 characters, with no comma",
  );
export const path = words.regex(/^[^\0]*$/, "must be a path");
export const repeats = z.int().min(1).max(LIMITS.runs);
export const seconds = z.number().positive().max(LIMITS.timeoutSeconds);
export const variable = z
  .string()
  .regex(/^[A-Za-z_]\w{0,63}$/, "must be the name of a variable, such as MY_KEY, and not its value");

export const oneOrMore = <T extends z.ZodType>(item: T): z.ZodUnion<[T, z.ZodArray<T>]> =>
  z.union([item, z.array(item)]);

/** As `oneOrMore`, but an empty list is refused, for keys where it would match nothing. */
export const atLeastOne = <T extends z.ZodType>(item: T): z.ZodUnion<[T, z.ZodArray<T>]> =>
  z.union([item, z.array(item).min(1)]);

const fromFile = z.strictObject({ file: path });
export const text = z.union([words, fromFile]);

export const files = z
  .union([path, z.array(path), z.record(path, z.union([z.string(), fromFile]))])
  .describe("Files to add to the workspace. Give folders and files to copy in, or a map from a path to its text.");

export const vars = z
  .record(
    z.string().regex(/^(?!skill\.dir$)[^\s{}\d.-][^\s{}]*$/, "must be a variable's name, other than skill.dir"),
    z.union([z.string(), fromFile]),
  )
  .describe(
    "The values of `{{NAME}}` in ambient skills and in the prompt. Without this key, the prompt is not a template.",
  );

const command = z.string().regex(/^\w[\w.+-]*$/, "must be a command's name, such as gh");
export const stubs = z
  .union([command, z.array(command), z.record(command, z.union([z.string(), fromFile]))])
  .describe(
    "Harmless commands that come first on the agent's PATH. Give names, or a map from a name to what it prints or to a `#!` script.",
  );

export const mcpServer = z.union([
  z.strictObject({
    type: z.literal("stdio").optional().describe("The server is a program that the run starts."),
    command: words.describe("The program that starts the server."),
    args: z.array(z.string()).optional().describe("The program's arguments."),
    env: z.record(variable, z.string()).optional().describe("Variables for the program."),
  }),
  z.strictObject({
    type: z.literal("http").optional().describe("The server is reached over HTTP."),
    url: words.describe("The server's address."),
    headers: z.record(words, z.string()).optional().describe("Headers to send with each request."),
  }),
]);

export const moment = z
  .union([
    z.enum(["edit", "answer"]).meta({ description: "Or write { command: git commit } or { tool: NAME }." }),
    z.strictObject({ command: words }),
    z.strictObject({ tool: words }),
  ])
  .describe("It must happen before this action. Order is counted in model turns.");

export const jsonSchema = z
  .union([path, z.record(z.string(), z.unknown())])
  .describe("A JSON Schema, inline or by path.");

export type TextInput = z.infer<typeof text>;
export type FilesInput = z.infer<typeof files>;
export type StubsInput = z.infer<typeof stubs>;

/** Turns one item or a list into a list of items, each with its path in the file. */
export function toItemsWithPaths<T>(value: T | T[] | undefined, at: readonly PropertyKey[]): [T, PropertyKey[]][] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value.map((item, index) => [item, [...at, index]]) : [[value, [...at]]];
}

/** Turns one item or a list into a list, without the items that validation has removed. */
export function toList<T>(value: T | T[] | undefined): T[] {
  return toItemsWithPaths(value, []).flatMap(([item]) => (item === undefined ? [] : [item]));
}
