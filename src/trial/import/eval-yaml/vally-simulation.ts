// Converts the `simulation` of a Vally stimulus, which gives canned results for MCP tools and shell commands, to mocks.
import { z } from "zod";
import { fields, mapValues } from "../../../util/json.ts";
import { words } from "../../../util/schema-values.ts";
import type { ServersInput } from "../../schema/arm.ts";
import type { MocksInput } from "../../schema/mocks.ts";
import { anything, getChild, listChildren, omitUndefined, type SourceValue, unlessEmpty } from "../values.ts";
import { convertPattern, toMatchRule } from "./patterns.ts";
import { type Scope, Unconvertible } from "./scope.ts";

const simulation = z.strictObject({ tool_overrides: anything, max_iterations: anything });
const choice = z.strictObject({ patterns: anything, default: anything });
const result = z.strictObject({
  output: z.string(),
  is_error: z.boolean().optional(),
  match: words.optional(),
  args: z.record(words, z.string()).optional(),
  pattern: words.optional(),
});
type Result = z.infer<typeof result> & { place: string };

/** A pattern for a shell command that begins with a program's name, and the rest of it. */
const PROGRAM = /^(?:\^|\\b)?(\w[\w-]*)(?:$|\\b$|(?: |\\s)[+*]?(.*)|(?:\\b)?(\.[*+].*))/s;

/** `real` is the servers that have no canned result, and so still start. */
export function convertSimulation(
  part: SourceValue,
  servers: ServersInput,
  scope: Scope,
): { mocks?: MocksInput; real: ServersInput } {
  scope.read(simulation, part);
  scope.loseKeys(part, { max_iterations: '"max_iterations": a run ends only at its timeout.' });
  const overrides = getChild(part, "tool_overrides");
  const tools: NonNullable<MocksInput["tools"]> = {};
  const commands: Record<string, object[]> = {};
  for (const name of Object.keys(fields(overrides.value))) {
    const place = overrides.place([name]);
    const results = readResults(getChild(overrides, name), scope);
    const [server, from] = Object.entries(servers).find(([one]) => name.startsWith(`${one}-`)) ?? [];
    if (server) {
      scope.lose(place, `the real answers of the MCP server "${server}": a call with no canned result is an error.`);
      const responses = results.flatMap(
        (one) => scope.attempt(one.place, "a canned result", () => toResponse(one)) ?? [],
      );
      Object.assign(
        tools,
        { [server]: { from } },
        unlessEmpty(responses) && { [`${server}.${name.slice(server.length + 1)}`]: responses },
      );
    } else if (/^(bash|shell|powershell)$/.test(name)) {
      scope.lose(
        place,
        "canned results for whole shell calls: each answers for the program that its pattern begins with.",
      );
      for (const one of results) scope.attempt(one.place, "a canned result", () => addCommand(one, commands));
    } else scope.loseGraded(place, `a canned result for the host's own tool "${name}".`);
  }
  const all = mapValues(commands, (responses) => [...responses, { real: true }]);
  return {
    mocks: unlessEmpty(omitUndefined({ tools: unlessEmpty(tools), commands: unlessEmpty(all) })),
    real: Object.fromEntries(Object.entries(servers).filter(([name]) => !(name in tools))),
  };
}

function readResults(part: SourceValue, scope: Scope): Result[] {
  const hasPatterns = "patterns" in fields(part.value) && scope.read(choice, part);
  const parts = hasPatterns ? ["patterns", "default"].flatMap((key) => listChildren(getChild(part, key))) : [part];
  return parts.flatMap((one) => {
    const own = scope.read(result, typeof one.value === "string" ? { ...one, value: { output: one.value } } : one);
    return own ? [{ ...own, place: one.place([]) }] : [];
  });
}

function toResponse({ output, is_error, args, pattern, match }: Result): object {
  if (match || (args && pattern)) throw new Unconvertible("whose conditions cannot be joined");
  const when = pattern ? toMatchRule(pattern) : args && mapValues(args, toMatchRule);
  return omitUndefined({ when, [is_error ? "error" : "text"]: output });
}

function addCommand({ output, is_error, match = "", args, pattern }: Result, commands: Record<string, object[]>): void {
  const [, program, rest, loose] = PROGRAM.exec(match) ?? [];
  const hasChoice = match.replace(/\\.|\[[^\]]*\]|\([^()]*\)/g, "").includes("|");
  if (!program || args || pattern || hasChoice) throw new Unconvertible("which is not for one named program");
  const when = { matches: convertPattern(`^(?:${rest ?? loose ?? ""})`, "JavaScript", "i") };
  commands[program] = [...(commands[program] ?? []), { when, [is_error ? "error" : "stdout"]: output }];
}
