// Converts waza's `mcp_mocks` and `command_mocks`.
import { basename } from "node:path";
import { z } from "zod";
import { fields, mapValues } from "../../../util/json.ts";
import { path, words } from "../../../util/schema-values.ts";
import { escapeRegExp } from "../../../util/text.ts";
import type { MocksInput } from "../../schema/mocks.ts";
import { toCheckPattern } from "../check-patterns.ts";
import { listFolderPaths, toRelativePath } from "../locate.ts";
import { anything, getChild, listChildren, omitUndefined, type SourceValue, unlessEmpty } from "../values.ts";
import { compileForeignPattern, convertPattern } from "./patterns.ts";
import { type Grader, type Scope, Unconvertible } from "./scope.ts";

const map = z.record(z.string(), z.unknown()).optional();
const server = z.strictObject({ name: words, tools: anything, fixtures: path.optional() });
const tool = z.strictObject({ description: z.string().optional(), input_schema: map, responses: anything });
const toolResponse = z.strictObject({
  match: map,
  match_regex: z.record(z.string(), z.string()).optional(),
  match_schema: map,
  return: anything,
  error: z.string().optional(),
});
const command = z.strictObject({ name: words, expect_calls: z.int().min(0).optional(), responses: anything });
const commandResponse = z.strictObject({
  args: z.array(z.string()).optional(),
  args_regex: z.array(z.string()).optional(),
  environment: anything,
  workdir: anything,
  stdout: anything,
  fixture: path.optional(),
  stderr: z.string().optional(),
  exit_code: z.int().min(0).max(255).optional(),
});

/** A task's list of either kind replaces its file's. `counts` is the graders for `expect_calls`. */
export function readWazaMocks(
  top: SourceValue,
  task: SourceValue,
  scope: Scope,
): { mocks?: MocksInput; counts: Grader[] } {
  const list = (key: string): SourceValue[] => listChildren(getChild(fields(task.value)[key] ? task : top, key));
  const tools = Object.fromEntries(list("mcp_mocks").flatMap((part) => readServer(part, scope)));
  const commands: NonNullable<MocksInput["commands"]> = {};
  const counts: Grader[] = [];
  for (const part of list("command_mocks")) {
    const own = scope.read(command, part);
    if (!own) continue;
    const { name, expect_calls: count } = own;
    const responses = readResponses(part, commandResponse, (one, place) => convertCommand(one, place, scope), scope);
    commands[name] = unlessEmpty(responses) ?? { error: `${name} has no response for these arguments.` };
    if (count !== undefined)
      counts.push({
        name: `${name}-calls`,
        place: part.place(["expect_calls"]),
        check: { tries: { runs: name, min: count, max: count } },
      });
  }
  return { mocks: unlessEmpty(omitUndefined({ tools: unlessEmpty(tools), commands: unlessEmpty(commands) })), counts };
}

/** Responses after one that has no condition are never used, in waza as here. */
function readResponses<T extends z.ZodObject>(
  owner: SourceValue,
  schema: T,
  convert: (own: z.infer<T>, place: string) => object,
  scope: Scope,
): object[] {
  const responses = listChildren(getChild(owner, "responses")).flatMap((part) => {
    const [own, place] = [scope.read(schema, part, true), part.place([])];
    return (own && scope.attempt(place, "a mock's response", () => convert(own, place))) ?? [];
  });
  return responses.slice(0, responses.findIndex((one) => !("when" in one)) + 1 || undefined);
}

function readServer(part: SourceValue, scope: Scope): [string, NonNullable<MocksInput["tools"]>[string]][] {
  const own = scope.read(server, part);
  if (!own) return [];
  const listTools = (owner: SourceValue): [string, SourceValue][] =>
    Object.keys(fields(fields(owner.value).tools)).map((name) => [name, getChild(getChild(owner, "tools"), name)]);
  const folder = own.fixtures && scope.find(own.fixtures, part.place(["fixtures"]));
  const saved = (folder ? listFolderPaths(folder) : [])
    .filter((one) => one.endsWith(".json"))
    .flatMap((one): [string, SourceValue][] => {
      scope.suite.withheld.add(one);
      scope.suite.filesRead.add(one);
      const read = scope.suite.parseFile(one);
      return !read ? [] : "tools" in fields(read.value) ? listTools(read) : [[basename(one, ".json"), read]];
    });
  return [...saved, ...listTools(part)].flatMap(([name, given]) => {
    const { description = "", input_schema: input } = scope.read(tool, given) ?? {};
    const responses = unlessEmpty(
      readResponses(given, toolResponse, (one, place) => convertTool(one, place, scope), scope),
    );
    return [[`${own.name}.${name}`, omitUndefined({ description, input, responses })]];
  });
}

function convertTool(own: z.infer<typeof toolResponse>, place: string, scope: Scope): object {
  const { type: _, required = [], ...rules } = own.match_schema ?? {};
  if (unlessEmpty(rules)) throw new Unconvertible('whose "match_schema" asks for more than that arguments are there');
  if (own.match) scope.lose(place, '"match" as all of a call\'s arguments: a call may have more.');
  const when = unlessEmpty({
    ...Object.fromEntries([required].flat().map((name) => [String(name), { matches: "(?:)" }])),
    ...mapValues(own.match_regex ?? {}, (written) => ({ matches: convertPattern(written, "Go") })),
    ...own.match,
  });
  return omitUndefined({ when, ...(own.error ? { error: own.error } : { json: own.return ?? null }) });
}

function convertCommand(own: z.infer<typeof commandResponse>, place: string, scope: Scope): object {
  const { args, args_regex, stdout, fixture, stderr, exit_code: exit } = own;
  if (own.environment || own.workdir) throw new Unconvertible("which depends on the command's variables or folder");
  const patterns = args_regex?.map((written) => compileForeignPattern(written.replace(/^\^|(?<!\\)\$$/g, ""), "Go"));
  if (patterns?.some(({ flags }) => flags)) throw new Unconvertible("which sets a flag for one argument's pattern");
  if (patterns) scope.lose(place, '"args_regex" word by word: it is matched to the arguments joined by spaces.');
  const words = args?.map(escapeRegExp) ?? patterns?.map(({ source }) => `(?:${source})`);
  const file = fixture && scope.find(fixture, place);
  const output = typeof stdout === "string" ? { stdout } : stdout === undefined ? { stdout: "" } : { json: stdout };
  return omitUndefined({
    when: words && { matches: toCheckPattern(`^${words.join(" ")}$`) },
    ...(file ? { file: toRelativePath(scope.folder, file) } : output),
    stderr,
    exit,
  });
}
