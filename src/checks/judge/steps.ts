// Writes out the agent's calls for a judge that sees the `trace`, without those that would reveal the arm.

import type { Call, Trace } from "../../trace/trace.ts";
import { fields, parseJson } from "../../util/json.ts";
import type { ArmRedactor } from "./arm-redactor.ts";

/**
 * These calls are never shown: skill loads, and the plans and briefs for sub-agents in which an agent says which skill
 * it follows.
 */
const UNSHOWN: readonly Call["action"]["kind"][] = ["skill", "housekeeping", "delegate"];

export interface ShownStep {
  call: string;
  output: string;
}

/**
 * Lists what the agent did, in order. Its use of the arm's files is left out without a mark, since a mark would reveal
 * the arm too.
 */
export function listSteps({ turns }: Trace, redactor: ArmRedactor): ShownStep[] {
  return turns.flatMap(({ calls }) =>
    groupNested(calls).flatMap((group): ShownStep[] => {
      // A code-mode script's nested calls say what it did, but the script holds their output.
      const said = (group.length > 1 ? group.slice(1) : group).map((call) => redactCall(call, redactor));
      const call = said.flatMap(({ words }) => words ?? []).join("\n");
      if (call === "") return [];
      const whole = group.map(readOutput).join("\n");
      const wasCut = said.some(({ isWhole }) => !isWhole);
      const isMixed = wasCut || redactor.quotesArm(whole);
      const lines = whole.split("\n").filter((line) => !redactor.listsArmPath(line));
      const output = (isMixed ? lines.filter((line) => !redactor.isArmLine(line)) : lines).join("\n").trim();
      // The call read nothing but the arm's text, by a path that was not recognised.
      if (isMixed && !wasCut && output === "") return [];
      return [{ call: redactor.maskSkillNames(call), output: redactor.maskSkillNames(output) }];
    }),
  );
}

/** Groups each code-mode script with the calls that it made. Any other call is a group of its own. */
function groupNested(calls: readonly Call[]): Call[][] {
  const groups: Call[][] = [];
  for (const call of calls) {
    const script = call.nested ? groups.findLast(([first]) => first?.action.kind === "script") : undefined;
    if (script) script.push(call);
    else groups.push([call]);
  }
  return groups;
}

function redactCall(call: Call, redactor: ArmRedactor): { words: string | null; isWhole: boolean } {
  if (UNSHOWN.includes(call.action.kind)) return { words: null, isWhole: false };
  const [verb, whole] = describeAction(call);
  const kept =
    call.action.kind === "shell" ? redactCommand(whole, redactor) : redactor.mentionsArmPath(whole) ? "" : whole;
  const outcome = call.outcome === "ok" ? "" : ` (${call.outcome ?? "not finished"})`;
  return { words: kept === "" ? null : `${verb}${outcome}: ${kept}`, isWhole: kept === whole };
}

/**
 * A code-mode script prints each result as one line of JSON, under a header. That is unpacked so that single lines can
 * be left out.
 */
function readOutput({ action, output }: Call): string {
  if (action.kind !== "script") return output;
  return output.replace(/^(?:.*\n){1,4}?Output:\n/, "").replace(/^\{.*/gm, (line) => {
    const printed = fields(parseJson(line)).output;
    return typeof printed === "string" ? printed : line === "{}" ? "" : line.replaceAll("\\n", "\n");
  });
}

function describeAction({ action, tool, input }: Call): [verb: string, what: string] {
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

/**
 * Removes only the parts of a command that name the arm's files. In `cat SKILL.md && npm test`, the tests are still
 * evidence.
 */
function redactCommand(command: string, redactor: ArmRedactor): string {
  if (!redactor.mentionsArmPath(command)) return command;
  const parts = command.split(/(?<=&&|\|\||;|\n)/);
  // After a `cd` into the skill's folder, the rest may name its files by short paths, so all of it is removed.
  const entered = parts.findIndex((part) => /^[\s(]*(cd|pushd)\s/.test(part) && redactor.mentionsArmPath(part));
  const kept = parts.slice(0, entered < 0 ? undefined : entered).filter((part) => !redactor.mentionsArmPath(part));
  return kept
    .join("")
    .trim()
    .replace(/\s?(&&|\|\||;)$/, "");
}
