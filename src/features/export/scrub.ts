// Scrubs stored JSON and raw streams. A string's key says how: the format's own words are kept, names are replaced
// consistently so that references still match, and free text is scrubbed.
import { isMeasure } from "../../model/measure.ts";
import { isFields, parseJson } from "../../util/json.ts";
import type { TextScrubber } from "./rules.ts";

const keys = (names: string): Set<string> => new Set(names.split(/\s+/));

/** Keys whose strings are verdicts, other words of the format, or times. A key in none of these lists holds a name. */
const FORMAT_KEYS =
  keys(`status trigger kind dimension via claim cost_source pending install home rule alternative event sees
  before sandbox stopped workspace started ended at skilltrial evidence outcome better margin`);
/** Keys that may hold a hash, which is kept. */
const HASHED = keys("id key input scoring hidden files scripts commit hash");
const HASH = /^([0-9a-f]{16}|[0-9a-f]{40}|[0-9a-f]{64})$/;
const TEXT = keys(
  "detail message output reason quote prompt instructions prompt_prefix command args setup observed_details",
);
const CASES = keys("case cases");
/** Maps whose keys are names too. */
const BY_NAME = keys("observed observed_details host_versions model effort mcp env headers stubs scripts");
/** Keys that hold the user's own JSON, in which no key belongs to the format. */
const USER_JSON = keys("settings output_schema schema input mocks with query body");

/** Whether a name is a measure or the wildcard. These are kept, even if something private has the same name. */
const isBuiltIn = (name: string): boolean => name === "*" || isMeasure(name);

export interface Replacers {
  text(text: string): string;
  name(name: string): string;
  caseId(id: string): string;
}

/** The replacers keep equal names equal, and different names different. `ids` renames cases. */
export function createReplacers(value: unknown, scrubber: TextScrubber, ids: ReadonlyMap<string, string>): Replacers {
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

export const scrubJson = <T>(value: T, replace: Replacers): T => walk(value, "", replace) as T;

function walk(value: unknown, key: string, replace: Replacers): unknown {
  if (typeof value === "string") return scrubString(value, key, replace);
  if (Array.isArray(value)) return value.map((item) => walk(item, key, replace));
  if (!isFields(value)) return value;
  const entries = Object.entries(value).map(([own, item]) => {
    if (USER_JSON.has(key)) return [replace.name(own), walk(item, "schema", replace)];
    if (BY_NAME.has(key)) return [replace.name(own), walk(item, TEXT.has(key) ? key : "", replace)];
    if (key === "cases" && own === "id") return [own, walk(item, "case", replace)];
    // The names of a calibration's controls belong to the format.
    return [own, key === "controls" ? item : walk(item, own, replace)];
  });
  return Object.fromEntries(entries);
}

function scrubString(value: string, key: string, replace: Replacers): string {
  if (FORMAT_KEYS.has(key) || (HASHED.has(key) && HASH.test(value))) return value;
  if (CASES.has(key)) return replace.caseId(value);
  if (TEXT.has(key)) return replace.text(value);
  if (key !== "first" && key !== "tried") return replace.name(value);
  // Look-ups are counted by their first word, so that word is treated as a name.
  const [whole, [word = ""]] = [replace.text(value), value.split(" ")];
  return [replace.name(word), ...whole.split(" ").slice(1)].join(" ");
}

/** Scrubs a host's output. In JSON and JSON lines only the contents of strings change, and plain keys are kept. */
export function scrubStream(source: string, scrubber: TextScrubber): string {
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
  // Consecutive lines that are not JSON are scrubbed together, since a key or a prompt may span several.
  const blocks: { json: boolean; text: string }[] = [];
  for (const line of source.split(/(?<=\n)/)) {
    const [json, last] = [isJson(line), blocks.at(-1)];
    if (last && !last.json && !json) last.text += line;
    else blocks.push({ json, text: line });
  }
  return blocks.map(({ json, text }) => (json ? inJson(text) : scrubber.scrub(text))).join("");
}
