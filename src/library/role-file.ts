// Parses a role's YAML file, which lists the skills that the role gets and those that it may change.
import type { Document } from "yaml";
import { isPlainName } from "../skill/skill-file.ts";
import { InputError, type Problem } from "../util/errors.ts";
import { clip, stripFence } from "../util/text.ts";
import { explainErrors, findStrayCharacters, loadYaml, type SyntaxFault } from "../util/yaml.ts";

export interface RoleFile {
  skills: { name: string; version: string | undefined; place: string }[];
  writes: string[];
  document: Document;
  /** The file holds nothing, or only comments. */
  isBlank: boolean;
}

const MOST_CHARACTERS = 256 * 1024;

/** Parses `NAME` or `NAME@VERSION`. */
export function parsePin(pin: string): { name: string; version: string | undefined } {
  const at = pin.indexOf("@");
  return at < 0 ? { name: pin, version: undefined } : { name: pin.slice(0, at), version: pin.slice(at + 1) };
}

export function parseRole(source: string, file: string): RoleFile {
  const text = stripFence(source);
  const { LineCounter, parseDocument, isAlias, isMap, isNode, isScalar, isSeq } = loadYaml();
  if (text.length > MOST_CHARACTERS || /(?:[[{]\s*|[-?:][ \t]+){50}/.test(text))
    throw new InputError({ place: file, message: "is too large or too deep for a role. It holds two lists of names." });
  const lineCounter = new LineCounter();
  // In this schema a skill named 2024 is a name, not a number.
  const document: Document = parseDocument(text, {
    schema: "failsafe",
    lineCounter,
    prettyErrors: false,
    logLevel: "silent",
  });
  const at = (offset = 0): string => `${file}:${lineCounter.linePos(offset).line || 1}`;
  const locateNode = (node: unknown): string => at(isNode(node) ? node.range?.[0] : 0);
  const refuseAny = (faults: readonly SyntaxFault[]): void => {
    const [first] = faults;
    if (first) throw new InputError({ place: at(first.offset), message: first.message });
  };
  refuseAny(explainErrors(document, text, 1));

  const problems: Problem[] = [];
  const addProblem = (node: unknown, message: string): [] => {
    problems.push({ place: locateNode(node), message });
    return [];
  };
  const isEmpty = (node: unknown): boolean => !node || (isScalar(node) && /^(|~|null)$/.test(String(node.value ?? "")));
  const resolveAlias = (node: unknown): unknown => (isAlias(node) ? (node.resolve(document) ?? node) : node);
  const { contents } = document;
  if (isMap(contents)) {
    for (const { key } of contents.items)
      if (!["skills", "writes", "name", "description"].includes(String(key)))
        addProblem(
          key,
          `"${clip(String(key), 40)}" is not a key of a role. The keys are skills, writes, name and description.`,
        );
  } else if (!isEmpty(contents)) addProblem(contents, "a role is a mapping. Write `skills: [NAME, ...]`.");

  const readNames = (key: string): RoleFile["skills"] => {
    const list = resolveAlias(isMap(contents) ? contents.get(key, true) : null);
    if (!isSeq(list))
      return isEmpty(list) ? [] : addProblem(list, `${key} must be a list. Write \`${key}: [NAME, ...]\`.`);
    return list.items.flatMap((item) => {
      const value = resolveAlias(item);
      const pin = parsePin(isScalar(value) ? String(value.value).trim() : "");
      if (isPlainName(pin.name) && (key === "skills" || pin.version === undefined))
        return [{ ...pin, place: locateNode(item) }];
      return addProblem(
        item,
        `"${clip(String(item), 40)}" is not a skill's name. Write NAME${key === "skills" ? " or NAME@VERSION" : ""}.`,
      );
    });
  };
  const skills = new Map<string, RoleFile["skills"][number]>();
  for (const entry of readNames("skills")) {
    if (skills.has(entry.name) && skills.get(entry.name)?.version !== entry.version)
      problems.push({ place: entry.place, message: `${entry.name} is listed at two versions. Keep one.` });
    skills.set(entry.name, entry);
  }
  const writes = readNames("writes").map(({ name }) => name);
  if (problems.length === 0) return { skills: [...skills.values()], writes, document, isBlank: !isMap(contents) };
  // A no-break space may leave the YAML valid, and only make it mean something else.
  refuseAny(findStrayCharacters(document, text));
  throw new InputError(...problems);
}
