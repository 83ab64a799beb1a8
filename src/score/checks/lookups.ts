// Which calls find something out about the project. Reading a skill and housekeeping do not.
import { posix } from "node:path";
import type { FirstLookupCondition } from "../../model/check.ts";
import { shellWord } from "../../model/text.ts";
import { commandsOf, effectsOf } from "../../trace/shell/index.ts";
import type { Call } from "../../trace/trace.ts";
import { isCommand, isTool } from "../tool-names.ts";

export type Names = Omit<FirstLookupCondition, "kind">;

/** Commands that find nothing out about the project. */
const NO_LOOKUP = /^(cd|pwd|echo|printf|true|false|:|export|set|sleep|mkdir|touch|which|type|test|\[|date|whoami)$/;
/** With no file named, these only shape what is piped into them. */
const FILTER = /^(head|tail|sed|wc|sort|uniq|cut|tr|nl|cat|less|jq)$/;
/** Where hosts keep skills and plugins. */
const SKILL_PATH =
  /(^|\/)(\.[\w-]+\/(skills?|plugins|extensions|installed-plugins)|home\/(skills|plugins))(\/|$)|^(~|\$\{?HOME\}?)\/(skills|plugins)\//;

export function isNamed(call: Call, names: readonly string[]): boolean {
  return names.some((name) => isTool(call, name) || isCommand(call, name) === true);
}

/** The call, if it is a lookup. A shell call is narrowed to the first of its commands that is one. */
export function lookupIn(call: Call, names: Names): Call | null {
  const { action } = call;
  if (action.kind === "shell") return shellLookup(call, action.command, names);
  if (isNamed(call, names.is)) return call;
  if (isNamed(call, names.ignore)) return null;
  if (action.kind === "read") return isInSkill(action.path) ? null : call;
  if (action.kind === "search") {
    const given = Object.values(call.input ?? {}).map(String);
    return given.some(isInSkill) ? null : call;
  }
  return action.kind === "mcp" ? call : null;
}

function shellLookup(call: Call, text: string, { is, ignore }: Names): Call | null {
  const { commands, understood } = commandsOf(text);
  if (!understood && commands.length === 0) return isNamed(call, ignore) ? null : call;
  let worksInSkill = false;
  for (const { words, via } of commands) {
    const wrappers = via.filter((word) => !word.endsWith("sh"));
    const one: Call = { ...call, action: { kind: "shell", command: joined([...wrappers, ...words]) } };
    if (words[0] === "cd") worksInSkill = isInSkill(operandsOf(words)[0] ?? "");
    // A wanted command counts wherever it runs. The shell tool, if that is what is wanted, must look something up.
    if (isNamed(one, is) && !is.some((name) => isTool(one, name))) return one;
    if (!worksInSkill && !isHousekeeping(words) && !readsOnlySkills(words) && !isNamed(one, ignore)) return one;
  }
  return null;
}

function isHousekeeping(words: readonly string[]): boolean {
  const [program = ""] = words;
  return NO_LOOKUP.test(program) || (FILTER.test(posix.basename(program)) && operandsOf(words).length === 0);
}

function readsOnlySkills(words: readonly string[]): boolean {
  const { reads } = effectsOf(joined(words));
  const paths = reads.length > 0 ? reads : operandsOf(words).filter((word) => word.includes("/") || word === ".");
  return paths.length > 0 && paths.every(isInSkill);
}

/** The words after the program, less options and line ranges such as `1,200p`. */
const operandsOf = (words: readonly string[]): string[] =>
  words.slice(1).filter((word) => !/^-|^[\d,$]+p?$/.test(word));
const isInSkill = (path: string): boolean => SKILL_PATH.test(path);
const joined = (words: readonly string[]): string => words.map(shellWord).join(" ");
