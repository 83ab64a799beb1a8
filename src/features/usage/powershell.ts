// Rewrites a Windows command as a POSIX one with the same effect on files, so that one parser serves both. A cmdlet
// that is not listed here keeps its name, and so is a program that the parser does not know.
import { parseCommands } from "../../shell/index.ts";
import { shellQuote } from "../../util/text.ts";

const WRAPPER =
  /^(?:&\s*)?(?:["'][^"']*[\\/]|["']|\S*[\\/])?(?:powershell|pwsh|cmd)(?:\.exe)?["']?\s(?:.*?\s)??(?:-c|-command|\/c)\s+(.*)/is;
/** Matches a statement that begins with a cmdlet or a common alias, a call into .NET, or a path with backslashes. */
const WINDOWS_SIGN =
  /(?:^|[;|({=\n])\s*(?:(?:Get|Set|Add|Select|Test|Out|New|Copy|Move|Remove|Resolve|Join|Push)-[a-z]+|gc|sls|type|findstr)\s|\]::\w|\\SKILL\.md/i;
const TOKEN =
  /'(?:[^']|'')*'|"(?:`.|[^"`])*"|\)\.(?:count|length)\b|&&|\|\||[\d*]?>>?(?:&\d)?|[;\n|(){},&=]|(?:\$\{[^}]*\}|[^\s;|(){},&>'"=])+/gis;
const ARGUMENT = String.raw`('[^']*'|"[^"]*"|[^\s'"(),;|]+)`;
const JOIN_PATH = new RegExp(String.raw`Join-Path\s+(?:-Path\s+)?${ARGUMENT}\s+(?:-ChildPath\s+)?${ARGUMENT}`, "gi");
const RESOLVED_PATH = /\((?:Resolve-Path\s+(?:-\w+\s+)?)?('[^']*'|"[^"]*")\)(?:\.Path\b)?/gi;
const READ_ALL = new RegExp(
  String.raw`\[(?:System\.)?IO\.File\]::Read(?:All)?(?:Text|Lines)\(\s*${ARGUMENT}[^()]*\)`,
  "gi",
);

/** For each POSIX program, the cmdlets, aliases and Windows programs that treat files as it does. */
const EQUIVALENTS: [posix: string, names: RegExp][] = [
  ["cat", /^(get-content|gc|cat|type|more(\.com)?)$/],
  ["grep", /^(select-string|sls|findstr(\.exe)?)$/],
  ["tee", /^(set-content|add-content|out-file|new-item|ni|ac)$/],
  ["cd", /^(set-location|push-location|pushd|chdir|cd|sl)$/],
  ["ls", /^(test-path|resolve-path|get-filehash|get-item|get-childitem|gi|gci|dir)$/],
  ["wc", /^(measure-object|measure|out-null)$/],
  ["cp", /^(copy-item|copy)$/],
  ["mv", /^(move-item|move)$/],
  ["rm", /^(remove-item|del)$/],
  ["echo", /^write-(output|host)$/],
];
/** Cmdlets that pass the text of a pipeline on. */
const FILTER = /^(select-object|select|out-string|out-host|foreach-object|%|where-object|\?|format-\w+|write-output)$/;
const VALUED_FLAG =
  /^-(encoding|totalcount|head|first|tail|last|readcount|delimiter|erroraction|ea|context|value|itemtype)$/i;

export function isWindowsCommand(command: string): boolean {
  return WRAPPER.test(command.trim()) || WINDOWS_SIGN.test(command);
}

export function translateToPosix(command: string): string {
  const script = unwrap(command.trim())
    .replace(/`\r?\n/g, " ")
    .replace(/@(["'])\r?\n.*?\n\1@/gs, "''")
    .replace(JOIN_PATH, (_, folder: string, name: string) => `"${unquote(folder)}/${unquote(name)}"`)
    .replace(READ_ALL, "(Get-Content $1)")
    .replace(RESOLVED_PATH, "$1");
  const variables = new Map<string, string>();
  return splitStatements(script.match(TOKEN) ?? [])
    .map((tokens) => translateStatement(tokens, variables))
    .join("\n");
}

/** Extracts the script of `powershell -Command` or `cmd /c`. Hosts quote it for POSIX, and models for Windows. */
function unwrap(command: string): string {
  const rest = WRAPPER.exec(command)?.[1];
  if (rest === undefined) return command;
  const { commands } = parseCommands(`run ${rest}`);
  const words = commands.length === 1 ? (commands[0]?.words.slice(1) ?? []) : [];
  const isPosixQuoted = words.length === 1 && /^["']/.test(rest) && !/^"[^"]*\$[^"]*"$/.test(rest);
  return isPosixQuoted ? (words[0] ?? "") : rest.replace(/^"(.*)"$/s, "$1").replaceAll("\\\\", "\\");
}

/** Blocks and groups become statements of their own, except in an assignment, where they print nothing. */
function splitStatements(tokens: readonly string[]): string[][] {
  const statements: string[][] = [[]];
  for (const token of tokens) {
    const current = statements.at(-1) ?? [];
    const isBracket = /^[(){}]$/.test(token);
    if (/^\)\./.test(token)) current.push("|", "measure");
    else if (/^(;|\n|&&|\|\|)$/.test(token) || (isBracket && current[1] !== "=")) statements.push([]);
    else if (!isBracket && token !== "," && token !== "&") current.push(token);
  }
  return statements.filter((statement) => statement.length > 0);
}

function translateStatement(tokens: readonly string[], variables: Map<string, string>): string {
  const expand = (token: string): string =>
    unquote(token)
      .replace(
        /\$\{?(\w+)\}?/g,
        (whole, name: string) => (token[0] !== "'" && variables.get(name.toLowerCase())) || whole,
      )
      .replaceAll("\\", "/");
  const [first = "", second, ...value] = tokens;
  if (second === "=") {
    const name = first.slice(1).toLowerCase();
    variables.delete(name);
    if (value.length === 1) variables.set(name, expand(value[0] ?? ""));
    // We do not follow whether the variable is printed later, so the assignment becomes an unknown program.
    return ["assign", ...value.map(expand)].map(shellQuote).join(" ");
  }
  const stages: string[][] = [[]];
  for (const token of tokens) {
    if (token === "|") stages.push([]);
    else stages.at(-1)?.push(token);
  }
  return stages.map((stage, index) => translateStage(stage, index > 0, expand)).join(" | ");
}

function translateStage(tokens: readonly string[], isPiped: boolean, expand: (token: string) => string): string {
  const isRedirect = (token = ""): boolean => /^[\d*]?>>?$/.test(token);
  const target = tokens.find((_, index) => /^[1*]?>>?$/.test(tokens[index - 1] ?? ""));
  const redirect = target ? ` > ${/^(\$null|nul)$/i.test(target) ? "/dev/null" : shellQuote(expand(target))}` : "";
  const [program = "true", ...args] = tokens
    .filter((token, index) => !/^[\d*]?>/.test(token) && !isRedirect(tokens[index - 1]))
    .map(expand);
  const name = program.toLowerCase();
  if (isPiped && FILTER.test(name)) return `cat${redirect}`;
  const posix = EQUIVALENTS.find(([, names]) => names.test(name))?.[0];
  if (!posix) return [program, ...args].map(shellQuote).join(" ") + redirect;
  const operands = args.filter((arg, index) => !/^(-|\/[a-z]$)/i.test(arg) && !VALUED_FLAG.test(args[index - 1] ?? ""));
  // A search may name its pattern before or after its files. Only the files that are skills matter here.
  const words = posix === "grep" ? ["pattern", ...operands.filter((arg) => arg.endsWith(".md"))] : operands;
  const isSilent = posix === "tee" || args.some((arg) => /^-quiet$/i.test(arg));
  return [posix, ...words].map(shellQuote).join(" ") + (isSilent ? " > /dev/null" : redirect);
}

function unquote(token: string): string {
  return /^(["'])(.*)\1$/s.exec(token)?.[2] ?? token;
}
