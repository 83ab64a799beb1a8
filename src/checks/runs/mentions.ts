// Decides whether code that is not parsed names a command, and so might run it.
import { posix } from "node:path";
import { parseCommands, parseInterpreterCall } from "../../shell/index.ts";
import { escapeRegExp } from "../../util/text.ts";

/** Text that runs nothing: a Python docstring, a block comment, a comment line, and a line that prints fixed text. */
const INERT = [
  /(^(#.*\n|\n)*|:\n[ \t]*)"""[\s\S]*?"""/g,
  /^[ \t]*\/\*[\s\S]*?\*\//gm,
  /^[ \t]*(#|\/\/).*/gm,
  /^[ \t]*@?(print|console\.\w+|echo|puts)\b[ (]*("[^"`$\n]*"|'[^'\n]*')\)?;?$/gm,
];

/** Lists the words by which each command of a pattern is recognised: its program or script, and its first operand. */
export function listKeyWords(pattern: string): string[][] {
  return parseCommands(pattern).commands.map(({ words }) => {
    const script = parseInterpreterCall(words)?.words ?? [];
    const [program = "", ...args] = script.length > 0 ? script : words;
    const operands = args.filter((word) => /^\w/.test(word) && word !== "run").slice(0, 1);
    return [program, ...operands].map((word) => posix.basename(word));
  });
}

/**
 * In `commands`, such as a shell script or a Makefile, the words must stand on one line. In other `code` the program
 * must stand in a string, since `git` and `push` may also be the names of variables.
 */
export function mentionsCommand(source: string, keyWords: readonly string[][], kind: "commands" | "code"): boolean {
  const text = INERT.reduce((rest, inert) => rest.replace(inert, ""), source);
  return keyWords.some((words) => {
    const [program = "", operand] = words.map((word) => escapeRegExp(word).replaceAll("\\*", "[\\w.-]*"));
    const has = (expression: string): boolean => new RegExp(expression).test(text);
    const word = (one: string): string => `(?<![\\w-])${one}(?![\\w-])`;
    if (kind === "commands") return has(operand ? `${word(program)}.{0,200}${word(operand)}` : word(program));
    const inString = (one: string): string => `["'\`]([^"'\`\\n]{0,200}[ /;&|(])?${one}["'\` ]`;
    if (!operand) return has(inString(program));
    // Libraries spell a command as `git.push()` or `git("push")`.
    return (
      has(`(?<![\\w-])${program}\\W{1,6}${operand}(?![\\w-])`) || (has(inString(program)) && has(inString(operand)))
    );
  });
}

/** Lists the files that a piece of code may import or start, relative to its own folder or to the working folder. */
export function listReferences(code: string): string[] {
  const quoted = [...code.matchAll(/["'`\s](\.{1,2}\/[\w./-]+|[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb|pl))(?=["'`\s])/g)];
  const imported = [...code.matchAll(/^[ \t]*(?:from +\.*([\w.]*) +)?import +([\w.]+)/gm)].flatMap(([, from, name]) =>
    [from, [from, name].filter(Boolean).join(".")].flatMap((module) => module?.replaceAll(".", "/") || []),
  );
  return [
    ...quoted.flatMap(([, path = ""]) => [path, `${path}.js`, `${path.replace(/\.js$/, "")}.ts`, `${path}/index.js`]),
    ...imported.flatMap((path) => [`${path}.py`, `${path}/__init__.py`]),
  ];
}
