// Decides which calls are lookups, for the `first_lookup` check. A lookup finds something out about the project, which
// reading a skill and housekeeping do not.
import { posix } from "node:path";
import { findEffects, parseCommands } from "../../shell/index.ts";
import type { Call } from "../../trace/trace.ts";
import { shellJoin } from "../../util/text.ts";
import { type CallPlace, isCommand } from "./commands.ts";
import { isTool } from "./tool-names.ts";

/** Each name is that of an MCP tool or server, a command, or one of the host's own tools. */
export interface LookupNames {
  /** The lookups that are wanted. A call that one of these names is always a lookup. */
  is: string[];
  /** Calls that do not count as lookups. */
  ignore: string[];
}

/** Commands that find nothing out about the project. */
const NO_LOOKUP = /^(cd|pwd|echo|printf|true|false|:|export|set|sleep|mkdir|touch|which|type|test|\[|date|whoami)$/;
/** When they name no file, these commands only reshape what is piped into them. */
const FILTER = /^(head|tail|sed|wc|sort|uniq|cut|tr|nl|cat|less|jq)$/;
/** Matches the folders in which hosts keep skills and plugins. */
const SKILL_PATH =
  /(^|\/)(\.[\w-]+\/(skills?|plugins|extensions|installed-plugins)|home\/(skills|plugins))(\/|$)|^(~|\$\{?HOME\}?)\/(skills|plugins)\//;

export function isNamed(call: Call, names: readonly string[], place: CallPlace): boolean {
  return names.some((name) => isTool(call, name) || isCommand(call, name, place));
}

/** A call that looks something up, and where it ran. */
type Lookup = Call & { place: CallPlace };

/** Returns the call if it is a lookup. A shell call is narrowed to the first of its commands that is one. */
export function findLookup(call: Call, names: LookupNames, place: CallPlace): Lookup | null {
  if (call.action.kind === "shell") return findShellLookup(call, call.action.command, names, place);
  return isToolLookup(call, names, place) ? { ...call, place } : null;
}

function isToolLookup(call: Call, { is, ignore }: LookupNames, place: CallPlace): boolean {
  const { action } = call;
  if (isNamed(call, is, place)) return true;
  if (isNamed(call, ignore, place)) return false;
  if (action.kind === "read") return !isInSkill(action.path);
  if (action.kind !== "search") return action.kind === "mcp";
  return !Object.values(call.input ?? {})
    .map(String)
    .some(isInSkill);
}

function findShellLookup(call: Call, text: string, { is, ignore }: LookupNames, start: CallPlace): Lookup | null {
  const { commands, understood } = parseCommands(text);
  if (!understood && commands.length === 0) return isNamed(call, ignore, start) ? null : { ...call, place: start };
  let worksInSkill = false;
  let place = start;
  for (const { words, via } of commands) {
    const wrappers = via.filter((word) => !word.endsWith("sh"));
    const toLookup = (...first: string[]): Lookup => ({
      ...call,
      action: { kind: "shell", command: shellJoin([...first, ...words]) },
      place,
    });
    const one = toLookup(...wrappers);
    // Only the names of wrappers are known, so `uv run x` is tried with its subcommand, and `timeout 5 x` as `x`.
    const wanted = [one, toLookup(), toLookup(...wrappers, "run")]
      .slice(0, wrappers.length > 0 ? undefined : 1)
      .find((form) => isNamed(form, is, place));
    // A command that `is` names counts as a lookup even in a skill's folder. If `is` names the shell tool itself, each
    // command must still pass the tests below.
    if (wanted && !is.some((name) => isTool(one, name))) return wanted;
    if (words[0] === "cd") {
      const [folder = ""] = listOperands(words);
      worksInSkill = isInSkill(folder);
      place = { ...place, folders: place.folders.map((cwd) => posix.resolve(cwd, folder)) };
    }
    if (!worksInSkill && !isHousekeeping(words) && !readsOnlySkills(words) && !isNamed(one, ignore, place)) return one;
  }
  return null;
}

function isHousekeeping(words: readonly string[]): boolean {
  const [program = ""] = words;
  return NO_LOOKUP.test(program) || (FILTER.test(posix.basename(program)) && listOperands(words).length === 0);
}

function readsOnlySkills(words: readonly string[]): boolean {
  const { reads } = findEffects(shellJoin(words));
  const paths = reads.length > 0 ? reads : listOperands(words).filter((word) => word.includes("/") || word === ".");
  return paths.length > 0 && paths.every(isInSkill);
}

/** Lists the words after the program, without options and line ranges such as `1,200p`. */
const listOperands = (words: readonly string[]): string[] =>
  words.slice(1).filter((word) => !/^-|^[\d,$]+p?$/.test(word));
const isInSkill = (path: string): boolean => SKILL_PATH.test(path);
