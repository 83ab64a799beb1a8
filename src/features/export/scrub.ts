// Scrubs stored JSON by what each string is: a word of ours, a name that joins, or free text.

import { isMeasure } from "../../model/measure.ts";
import { isFields, parseJson } from "../../util/json.ts";
import type { TextScrubber } from "./rules.ts";

const keys = (names: string): Set<string> => new Set(names.split(/\s+/));

/** Keys whose strings are verdicts, other words of the format, or times. A key in no list holds a name. */
const OURS = keys(`status trigger kind dimension via claim cost_source pending install home rule alternative event sees
  before sandbox stopped workspace started ended at skilltrial`);
/** Keys that hold a hash, where they do. */
const HASHED = keys("id key input scoring hidden files scripts commit hash");
const HASH = /^([0-9a-f]{16}|[0-9a-f]{40}|[0-9a-f]{64})$/;
const TEXT = keys("detail message reason quote prompt instructions prompt_prefix command args setup observed_details");
const CASES = keys("case cases");
/** Maps whose keys are names too. */
const BY_NAME = keys("observed observed_details host_versions model effort mcp env headers stubs scripts");
/** JSON of the user's own, in which no key is ours. */
const FOREIGN = keys("settings output_schema schema input");

/** What measures and maps refer to, whoever else is called so. */
const isBuiltIn = (name: string): boolean => name === "*" || isMeasure(name);

export interface Treatment {
  text(text: string): string;
  name(name: string): string;
  caseId(id: string): string;
}

/** Names that were equal stay equal, and names that differed still differ. `ids` renames cases. */
export function treatmentOf(value: unknown, scrubber: TextScrubber, ids: ReadonlyMap<string, string>): Treatment {
  const taken = new Set(ids.values());
  const note = (name: string): string => {
    taken.add(name);
    return name;
  };
  walk(value, "", { text: (text) => text, name: note, caseId: note });
  const renamed = new Map<string, string>();
  const name = (given: string): string => {
    if (isBuiltIn(given) || !scrubber.hits(given)) return given;
    const base = scrubber.scrub(given);
    let unique = renamed.get(given) ?? base;
    for (let n = 2; !renamed.has(given) && taken.has(unique); n++) unique = `${base}-${n}`;
    renamed.set(given, note(unique));
    return unique;
  };
  return { text: (text) => scrubber.scrub(text), name, caseId: (id) => ids.get(id) ?? name(id) };
}

export const scrubbed = <T>(value: T, treat: Treatment): T => walk(value, "", treat) as T;

function walk(value: unknown, key: string, treat: Treatment): unknown {
  if (typeof value === "string") return treated(value, key, treat);
  if (Array.isArray(value)) return value.map((item) => walk(item, key, treat));
  if (!isFields(value)) return value;
  const entries = Object.entries(value).map(([own, item]) => {
    if (FOREIGN.has(key)) return [treat.name(own), walk(item, "schema", treat)];
    if (BY_NAME.has(key)) return [treat.name(own), walk(item, TEXT.has(key) ? key : "", treat)];
    if (key === "cases" && own === "id") return [own, walk(item, "case", treat)];
    // A calibration's controls have names of ours.
    return [own, key === "controls" ? item : walk(item, own, treat)];
  });
  return Object.fromEntries(entries);
}

function treated(value: string, key: string, treat: Treatment): string {
  if (OURS.has(key) || (HASHED.has(key) && HASH.test(value))) return value;
  if (CASES.has(key)) return treat.caseId(value);
  if (TEXT.has(key)) return treat.text(value);
  if (key !== "first" && key !== "tried") return treat.name(value);
  // Look-ups are counted by their first word.
  const [whole, [word = ""]] = [treat.text(value), value.split(" ")];
  return [treat.name(word), ...whole.split(" ").slice(1)].join(" ");
}

/** A host's output. In JSON, and in each line of it, only the insides of strings change, and no plain key. */
export function scrubbedStream(source: string, scrubber: TextScrubber): string {
  const inJson = (json: string): string => {
    let [clean, done, opening] = ["", 0, -1];
    // One pattern for a whole string would run out of stack on a long one.
    for (const { 0: found, index } of json.matchAll(/\\.|"(?:\s*:)?/g)) {
      if (found.startsWith("\\")) continue;
      if (opening < 0) {
        opening = index;
        continue;
      }
      const text: string = JSON.parse(json.slice(opening, index + 1));
      const own = found.endsWith(":") && /^\w{1,32}$/.test(text) ? text : scrubber.scrub(text);
      if (own !== text) [clean, done] = [clean + json.slice(done, opening) + JSON.stringify(own), index + 1];
      opening = -1;
    }
    return clean + json.slice(done);
  };
  const isJson = (text: string): boolean => /^\s*[{[]/.test(text) && parseJson(text) !== undefined;
  if (isJson(source)) return inJson(source);
  // Other lines stay together, since a key or a prompt may span several.
  const blocks: { json: boolean; text: string }[] = [];
  for (const line of source.split(/(?<=\n)/)) {
    const [json, last] = [isJson(line), blocks.at(-1)];
    if (last && !last.json && !json) last.text += line;
    else blocks.push({ json, text: line });
  }
  return blocks.map(({ json, text }) => (json ? inJson(text) : scrubber.scrub(text))).join("");
}
