import { fields, parseJson } from "../../model/json.ts";
import type { Call, Trace } from "../../trace/trace.ts";
import type { Blindfold } from "./blind.ts";

/** Skill loads go, and so do plans and briefs for sub-agents, in which an agent says what it is following. */
const UNSHOWN: readonly Call["action"]["kind"][] = ["skill", "housekeeping", "delegate"];

export interface Step {
  call: string;
  output: string;
}

/** What the agent did, in order. Its use of the arm's equipment is left out with no mark, which would tell as much. */
export function stepsOf({ turns }: Trace, blindfold: Blindfold): Step[] {
  return turns.flatMap(({ calls }) =>
    withNested(calls).flatMap((group): Step[] => {
      // A script's own calls say what it did, but it is the script that has their output.
      const said = (group.length > 1 ? group.slice(1) : group).map((call) => sayingOf(call, blindfold));
      const call = said.flatMap(({ words }) => words ?? []).join("\n");
      if (call === "") return [];
      const whole = group.map(outputOf).join("\n");
      const wasCut = said.some(({ isWhole }) => !isWhole);
      const isMixed = wasCut || blindfold.quotes(whole);
      const lines = whole.split("\n").filter((line) => !blindfold.lists(line));
      const output = (isMixed ? lines.filter((line) => !blindfold.isGiven(line)) : lines).join("\n").trim();
      // It read the arm's text, by a path that we did not know, and nothing else.
      if (isMixed && !wasCut && output === "") return [];
      return [{ call: blindfold.masked(call), output: blindfold.masked(output) }];
    }),
  );
}

/** Each call of the model's, followed by those that it made in turn. */
function withNested(calls: readonly Call[]): Call[][] {
  const groups: Call[][] = [];
  for (const call of calls) {
    const script = call.nested ? groups.findLast(([first]) => first?.action.kind === "script") : undefined;
    if (script) script.push(call);
    else groups.push([call]);
  }
  return groups;
}

function sayingOf(call: Call, blindfold: Blindfold): { words: string | null; isWhole: boolean } {
  if (UNSHOWN.includes(call.action.kind)) return { words: null, isWhole: false };
  const [verb, whole] = described(call);
  const kept = call.action.kind === "shell" ? lessEquipment(whole, blindfold) : blindfold.names(whole) ? "" : whole;
  const outcome = call.outcome === "ok" ? "" : ` (${call.outcome ?? "not finished"})`;
  return { words: kept === "" ? null : `${verb}${outcome}: ${kept}`, isWhole: kept === whole };
}

/** A script prints each result as one line of JSON, under a header. Lines can be left out only once they are apart. */
function outputOf({ action, output }: Call): string {
  if (action.kind !== "script") return output;
  return output.replace(/^(?:.*\n){1,4}?Output:\n/, "").replace(/^\{.*/gm, (line) => {
    const printed = fields(parseJson(line)).output;
    return typeof printed === "string" ? printed : line === "{}" ? "" : line.replaceAll("\\n", "\n");
  });
}

function described({ action, tool, input }: Call): [verb: string, what: string] {
  const given = typeof input === "string" ? input : JSON.stringify(input ?? {});
  switch (action.kind) {
    case "shell":
      return ["Ran", action.command];
    case "read":
      return ["Read", action.path];
    case "edit":
      return ["Edited", action.paths.join(", ") || "a file"];
    case "mcp":
      return [`Called ${action.server} ${action.tool}`, given];
    default:
      return [`Called ${tool}`, given];
  }
}

/** Of `cat SKILL.md && npm test`, the tests are still evidence. */
function lessEquipment(command: string, blindfold: Blindfold): string {
  if (!blindfold.names(command)) return command;
  const parts = command.split(/(?<=&&|\|\||;|\n)/);
  // After a `cd` there, the rest names the skill's files by short paths.
  const entered = parts.findIndex((part) => /^[\s(]*(cd|pushd)\s/.test(part) && blindfold.names(part));
  const kept = parts.slice(0, entered < 0 ? undefined : entered).filter((part) => !blindfold.names(part));
  return kept
    .join("")
    .trim()
    .replace(/\s?(&&|\|\||;)$/, "");
}
