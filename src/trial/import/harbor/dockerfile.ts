// Splits a Dockerfile into its instructions, and their arguments into words, by Docker's rules.
import { list, parseJson } from "../../../util/json.ts";

export interface Instruction {
  line: number;
  /** In capitals. */
  name: string;
  /** The leading options, such as `--from=build`, by name. */
  flags: Record<string, string>;
  /** What follows the options, on one line. */
  rest: string;
  /** The here-documents that follow it. */
  documents: { end: string; body: string }[];
}

const isSkipped = (line: string): boolean => /^\s*(#|$)/.test(line);
const CONTINUED = /\\[ \t]*$/;
const HERE_DOCUMENT = /(?<!<)<<(-?)(["']?)([A-Za-z_][\w.-]*)\2/g;

export function parseDockerfile(source: string): Instruction[] {
  const lines = source.split(/\r\n?|\n/);
  const instructions: Instruction[] = [];
  for (let index = 0; index < lines.length; ) {
    const line = index + 1;
    const parts = [lines[index++] ?? ""];
    if (isSkipped(parts[0] ?? "")) continue;
    while (CONTINUED.test(parts.at(-1) ?? "") && index < lines.length) {
      const next = lines[index++] ?? "";
      if (!isSkipped(next)) parts.push(next);
    }
    const whole = parts.map((part) => part.replace(CONTINUED, "")).join("");
    const [, word = "", options = "", rest = ""] = /^(\S+)\s*((?:--\S+\s+)*)(.*)$/s.exec(whole.trim()) ?? [];
    const name = word.toUpperCase();
    const flags = Object.fromEntries([...options.matchAll(/--([\w-]+)=?(\S*)/g)].map(([, key, value]) => [key, value]));
    const documents: Instruction["documents"] = [];
    for (const [, dash, , end = ""] of /^(RUN|COPY|ADD)$/.test(name) ? rest.matchAll(HERE_DOCUMENT) : []) {
      const strip = (text: string): string => (dash ? text.replace(/^\t+/, "") : text);
      const last = lines.findIndex((text, at) => at >= index && strip(text).trimEnd() === end);
      if (last < 0) break;
      documents.push({ end, body: lines.slice(index, last).map(strip).join("\n") });
      index = last + 1;
    }
    instructions.push({ line, name, flags, rest, documents });
  }
  return instructions;
}

/** Returns the words of the form `["a", "b"]`, or null if the arguments are in the other form. */
export function parseJsonForm(rest: string): string[] | null {
  const words = rest.startsWith("[") ? parseJson(rest) : null;
  return Array.isArray(words) ? list(words).map(String) : null;
}

/** Splits at spaces outside quotes, and fills in the variables. */
export function expandArguments(rest: string, variables: Readonly<Record<string, string>>): string[] {
  const words = rest.match(/(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|[^\s\\"'])+/g) ?? [];
  const fill = (text: string): string =>
    text.replace(/\\(.)|\$(\w+)|\$\{(\w+)(?::?([-+])([^}]*))?\}/g, (_, escaped, bare, braced, sign, other) => {
      const value = (Object.hasOwn(variables, bare ?? braced) && variables[bare ?? braced]) || "";
      return escaped ?? (sign === "+" ? value && other : value || other || "");
    });
  const unquote = (word: string): string =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|((?:\\.|[^\\"'])+)/g,
      (_, single, double, plain) => single ?? fill(double ?? plain),
    );
  return parseJsonForm(rest)?.map(fill) ?? words.map(unquote);
}
