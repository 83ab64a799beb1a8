import { listOf } from "../model/schema-values.ts";
import type { Script, Step } from "../model/script.ts";
import type { Report } from "./conform.ts";
import { suggestion } from "./nearest.ts";
import type { CaseInput, StepInput, TurnInput } from "./schema/case.ts";
import type { Path } from "./yaml.ts";

/** A case's script for each arm that has one. */
export function scriptsOf(
  given: CaseInput["script"],
  at: Path,
  arms: readonly string[],
  subject: string,
  report: Report,
): Record<string, Script> {
  if (!given) return {};
  if (Array.isArray(given)) return Object.fromEntries(arms.map((name) => [name, scriptOf(given, subject)]));
  for (const name of Object.keys(given).filter((key) => !arms.includes(key))) {
    report(
      [...at, name],
      `"script" is a list of turns, or a map from arms to lists, and there is no arm "${name}". ${suggestion(name, arms, "arms")}`,
    );
  }
  return Object.fromEntries(Object.entries(given).map(([name, turns]) => [name, scriptOf(turns, subject)]));
}

function scriptOf(turns: TurnInput[], subject: string): Script {
  return turns.map((turn) => listOf(turn).map((step) => stepOf(step, subject)));
}

function stepOf(step: StepInput, subject: string): Step {
  const { load, write, call, delegate } = step;
  if (load) return { load: load === true ? subject : load };
  if (write)
    return {
      write: { content: "Written in a rehearsal.\n", ...(typeof write === "string" ? { path: write } : write) },
    };
  if (call) return callStep(call.tool, call.server, call.input);
  return delegate ? { delegate: scriptOf(delegate, subject) } : (step as Step);
}

/** An MCP tool may also be written `server.tool` or `mcp__server__tool`. */
export function callStep(name = "", given?: string, input: NonNullable<StepInput["call"]>["input"] = {}): Step {
  const [, server = given, tool = name] =
    (!given && (/^mcp__(.+?)__(.+)$/.exec(name) ?? /^([\w-]+)[./:](.+)$/.exec(name))) || [];
  return { call: { tool, server, input } };
}
