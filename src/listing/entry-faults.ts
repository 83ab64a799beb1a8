// The message and the fix for each fault that a host's parser can find in a frontmatter entry.
import type { ValueType, YamlFault } from "../hosts/listing-rules.ts";
import { clip, clipStart } from "../util/text.ts";
import type { RuleFault } from "./findings.ts";
import { type FrontmatterEntry, inferText } from "./frontmatter.ts";

export const ENCODING: RuleFault = {
  rule: "encoding",
  message: "The file is not UTF-8, so it is garbled or not read.",
  fix: "Save it as UTF-8.",
};

const FAULT_WORDS: Record<YamlFault, string> = {
  colon: "holds a colon and a space without quotes",
  "wrapped-colon": "holds a colon and a space without quotes",
  "late-colon": "holds a colon and a space without quotes",
  "wrapped-indicator": "holds a character that YAML reserves",
  asterisk: "begins with an asterisk, which YAML reserves",
  tab: "is indented with a tab",
  indicator: "begins with a character that YAML reserves",
  quotes: "has a stray quote or backslash",
  "duplicate-key": "is given twice",
  other: "is not indented or closed as YAML needs",
};

export function getValueType({ value }: FrontmatterEntry): ValueType | null {
  if (value === null || value === undefined) return null;
  return Array.isArray(value) ? "list" : typeof value === "object" ? "map" : (typeof value as ValueType);
}

export function describeInvalidYaml({ key, line, fault }: FrontmatterEntry): RuleFault {
  const what = key ? `${key} ${FAULT_WORDS[fault ?? "other"]}` : "this line is not a key with a value";
  const fix =
    fault === "duplicate-key"
      ? "Keep one of them."
      : fault === "other" || fault === "tab"
        ? "Write each entry as key: value, and indent a value's further lines with spaces."
        : "Put the whole value in quotes.";
  return { rule: "invalid-yaml", message: `The frontmatter is not valid YAML: ${what}.`, line, fix };
}

export function describeWrongType(entry: FrontmatterEntry, types: readonly ValueType[]): RuleFault {
  const message = `YAML reads ${entry.key} as a ${getValueType(entry)}, where a ${types[0]} is needed.`;
  const fix =
    types[0] === "boolean" ? "Write true or false, without quotes." : "Write the value as one text, in quotes.";
  return { rule: "field-type", message, line: entry.line, fix };
}

export const NAME_FIX = "Use at most 64 lower-case letters, digits and single hyphens.";

export function describeRefusedName(entry: FrontmatterEntry): RuleFault {
  const why = inferText(entry).length > 64 ? "is longer than 64 characters" : "has characters that are not allowed";
  const message = `The name "${clip(inferText(entry), 70)}" ${why}, so the skill is dropped.`;
  return { rule: "name-format", message, line: entry.line, fix: NAME_FIX };
}

export function describeYamlComment(entry: FrontmatterEntry, given: string): RuleFault {
  const message = inferText(entry).startsWith(given)
    ? `A # after a space starts a YAML comment, so the description ${given ? `ends at "${clipStart(given, 60)}"` : "is empty"}.`
    : "YAML takes the first word of the description for a tag or an anchor, and drops it.";
  return { rule: "yaml-comment", message, line: entry.line, fix: "Put the whole description in quotes." };
}

export function describeMissingKey(key: "name" | "description", entry: FrontmatterEntry | undefined): RuleFault {
  const line = entry?.line ?? 1;
  if (key === "name") {
    const message = "The frontmatter has no name, so the skill is dropped.";
    return { rule: "missing-name", message, line, fix: "Add a name: the folder's." };
  }
  const message = "The frontmatter has no description, so the skill is dropped or described by the start of its body.";
  const fix = "Add a description that says what the skill does and when to use it.";
  return { rule: "missing-description", message, line, fix };
}
