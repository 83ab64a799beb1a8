// Builds the checks that the graders of Vally, waza and dotnet/skills have in common.
import type { CallPatternInput } from "../../../checks/calls/call-pattern.ts";
import type { CheckInput } from "../../../checks/schema.ts";
import { isFields, mapValues } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { escapeRegExp, shellJoin, shellQuote } from "../../../util/text.ts";
import { listChildren, omitUndefined, type SourceValue } from "../values.ts";
import { type Rule, type Scope, SUBJECT, Unconvertible } from "./scope.ts";

export function allOf(checks: readonly CheckInput[]): CheckInput | undefined {
  return checks.length > 1 ? { all: [...checks] } : checks[0];
}

export const negateIf = (isNegated: boolean, check: CheckInput): CheckInput => (isNegated ? { not: check } : check);

export const HAS_ANSWER: CheckInput = { answer: { matches: String.raw`[\s\S]` } };

/** All three tools name tools as Copilot does. These are the names that a check knows on other hosts. */
const COPILOT_TOOLS: Record<string, string[]> = {
  bash: ["Bash"],
  view: ["Read"],
  edit: ["Edit"],
  create: ["Write"],
  apply_patch: ["Edit", "Write"],
  grep: ["Grep"],
  rg: ["Grep"],
  glob: ["Glob"],
  task: ["Agent"],
  skill: ["Skill"],
  web_fetch: ["web_fetch", "WebFetch", "webfetch"],
  web_search: ["web_search", "WebSearch", "websearch"],
  ask_user: ["ask_user", "AskUserQuestion"],
};

/** The arguments of those tools that a check finds on every host, with its names for them. */
const COMMON_ARGUMENTS: Record<string, string> = { command: "command", path: "file_path", skill: "skill" };

/** `name` is a tool's whole name, or a pattern for it. `args` is what its arguments must be, as in a check's `with`. */
export function toCallPattern(name: string | RegExp, args: Record<string, unknown> = {}): CallPatternInput {
  const { source, flags } = typeof name === "string" ? RegExp(`^${escapeRegExp(name)}$`) : name;
  const known = Object.entries(COPILOT_TOOLS).filter(([own]) => RegExp(source, flags).test(own));
  // Copilot joins an MCP server and its tool with a hyphen, and a check joins them with a dot.
  const loose = source.replace(/\\x2d|\\.|\[(?:\\.|[^\]\\])*\]|-/g, (part) =>
    /^(\\?-|\\x2d)$/.test(part) ? "[-_.]" : part,
  );
  const pattern = `/${loose}/${flags.includes("i") ? "i" : ""}`;
  const own = typeof name !== "string" || name.includes("-") ? [pattern] : known.length > 0 ? [] : [name];
  const tool = distinct([...known.flatMap(([, names]) => names), ...own]);
  const entries = Object.entries(args).map(([key, value]) => {
    if (known.length === 0) return [key, value];
    if (!Object.hasOwn(COMMON_ARGUMENTS, key)) throw new Unconvertible(`on "${key}", which only Copilot's tool has`);
    return [COMMON_ARGUMENTS[key], value];
  });
  return { tool, ...(entries.length > 0 && { with: Object.fromEntries(entries) }) };
}

export interface CallCount extends CallPatternInput {
  min?: number;
  max?: number;
}

/** A call of the skill tool, with no more said, is about the skill under test. Not every host has such a tool. */
export function buildCallRule(counts: readonly CallCount[], others: readonly CheckInput[] = []): Rule {
  const isLoad = ({ tool, input, with: args, min = 1, max = 0 }: CallCount): boolean =>
    [tool].flat()[0] === "Skill" && !input && !args && min === 1 && max === 0;
  const loads = counts.filter(isLoad);
  return {
    loads: loads.some(({ max }) => max !== 0) ? [SUBJECT] : [],
    avoids: loads.some(({ max }) => max === 0) ? [SUBJECT] : [],
    check: allOf([
      ...counts.filter((one) => !isLoad(one)).map((one) => ({ tries: omitUndefined({ ...one }) })),
      ...others,
    ]),
  };
}

export function countTools(required: readonly string[] = [], forbidden: readonly string[] = []): CallCount[] {
  return [
    ...required.map((name) => toCallPattern(name)),
    ...forbidden.map((name) => ({ ...toCallPattern(name), max: 0 })),
  ];
}

/** The score that the judge is asked about is the lowest that reaches `threshold`, a share of the scale. */
export function buildRubricQuestion(top = 5, threshold = 0.5): string {
  if (top === 1) return "Does the work meet these criteria?";
  const least = Number((1 + threshold * (top - 1)).toFixed(2));
  return `Score the work as a whole against these criteria, from 1 (poor) to ${top} (excellent). Is the score at least ${least}?`;
}

export interface CommandRule {
  command: string;
  seconds: number;
  folder?: string;
  env?: Record<string, string>;
  /** Null accepts any exit code. */
  exit: number | null;
  outputs: { stream: "stdout" | "stderr"; pattern: RegExp; isWanted: boolean }[];
}

/** A shell has no portable way to match these patterns, and Node is on the PATH of whoever runs skilltrial. */
const MATCH = `const [file, source, flags, wanted] = process.argv.slice(1); process.exit(String(RegExp(source, flags).test(fs.readFileSync(file, "utf8").replaceAll("\\r\\n", "\\n"))) === wanted ? 0 : 1)`;

export function buildCommandCheck(rule: CommandRule, place: string, scope: Scope): CheckInput {
  const { command, seconds: timeout, folder, env = {}, exit, outputs } = rule;
  // These tools run commands with the network open, and a build usually restores packages.
  scope.suite.allowNetwork("packages", place);
  const before = [
    ...(folder ? [`cd ${shellQuote(`./${folder}`)} || exit`] : []),
    ...Object.values(mapValues(env, (value, name) => `export ${name}=${shellQuote(value)}`)),
  ];
  if (exit === 0 && outputs.length === 0) return { command: [...before, command].join("\n"), timeout };
  const lines = [
    'out=$(mktemp -d "$HOME/output.XXXXXX")',
    ...before,
    `(\n${command}\n) >"$out/stdout" 2>"$out/stderr"`,
    'code=$?; cat "$out/stdout"; cat "$out/stderr" >&2',
    // A program that is not installed must stay an error of the grader, and not become a failure of the run.
    ...(exit === 127 ? [] : ['[ "$code" != 127 ] || exit 127']),
    ...(exit === null ? [] : [`[ "$code" = ${exit} ] || { echo "The exit code was $code, not ${exit}."; exit 1; }`]),
    ...outputs.map(({ stream, pattern, isWanted }) => {
      const words = shellJoin([pattern.source, pattern.flags, String(isWanted)]);
      const fault = shellQuote(`Its ${stream} ${isWanted ? "does not match" : "matches"} ${pattern}.`);
      return `node -e ${shellQuote(MATCH)} "$out/${stream}" ${words} || { printf '%s\\n' ${fault}; exit 1; }`;
    }),
  ];
  return { command: lines.join("\n"), timeout };
}

/** YAML takes a criterion that has ": " in it for a map, so such an item is joined again. */
export function readCriteria(part: SourceValue): string[] {
  const toText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  return listChildren(part)
    .map(({ value }) =>
      isFields(value)
        ? Object.entries(value).map(([key, rest]) => `${key}: ${toText(rest ?? "")}`)
        : [toText(value ?? "")],
    )
    .map((lines) => lines.join("; "))
    .filter((criterion) => criterion.trim() !== "");
}
