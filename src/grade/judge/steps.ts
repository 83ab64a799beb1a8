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
    calls.flatMap((call): Step[] => {
      // A script's own calls are listed after it.
      const isWrapper = call.action.kind === "script" && calls.some(({ nested }) => nested);
      if (isWrapper || UNSHOWN.includes(call.action.kind)) return [];
      const [verb, whole] = described(call);
      const kept = call.action.kind === "shell" ? lessEquipment(whole, blindfold) : blindfold.names(whole) ? "" : whole;
      if (kept === "") return [];
      const isMixed = kept !== whole || blindfold.quotes(call.output);
      const lines = call.output.split("\n").filter((line) => !blindfold.lists(line));
      const output = (isMixed ? lines.filter((line) => !blindfold.isGiven(line)) : lines).join("\n").trim();
      // It read the arm's text, by a path that we did not know, and nothing else.
      if (isMixed && kept === whole && output === "") return [];
      const outcome = call.outcome === "ok" ? "" : ` (${call.outcome ?? "not finished"})`;
      return [{ call: blindfold.masked(`${verb}${outcome}: ${kept}`), output: blindfold.masked(output) }];
    }),
  );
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
