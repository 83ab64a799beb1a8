// Renders what a collection costs, and which of its skills may collide, for a terminal.
import { formatTable, measureWidth, type Paint } from "../../../report/table.ts";
import { distinct, groupByValue, sum } from "../../../util/lists.ts";
import { clip, joinSome, plural, withCommas } from "../../../util/text.ts";
import type { CheckReport } from "../result.ts";
import type { HostCost, SimilarPair, SkillCost, TextCost } from "./result.ts";

/** Up to `all` skills each get a row. Of more, the `some` largest do, and the rest share one. */
const ROWS = { all: 20, some: 10 };
const MOST_PAIRS = { described: 10, named: 5 };
const MOST_NAMED = 8;
const LABEL = { least: 22, most: 50 };
const LOSSES = {
  skill: "leaves out",
  description: "leaves only the name of",
  end: "cuts the description of",
} as const;

type Row = [label: string, ...cells: string[]];

/** Each list of lines is one section. */
export function renderCollection({ costs, pairs }: CheckReport, paint: Paint, width: number): string[][] {
  const shown = costs.filter(({ skills }) => skills.some(({ listing }) => listing));
  const pushed = costs.flatMap(describePushedOut).map((line) => paint(line));
  const omitted = describeOmitted(costs).map((line) => paint(line, "dim"));
  return [shown.length > 0 ? [...renderCosts(shown, paint, width), ...omitted] : [], pushed, renderPairs(pairs, paint)];
}

const APART = {
  fixture: "in folders of tests or fixtures",
  hidden: "in hidden folders, apart from the others",
} as const;

/** Names the skills that the table's figures do not include. Those that a budget pushes out have a line of their own. */
function describeOmitted(costs: readonly HostCost[]): string[] {
  const listNames = (skills: readonly { name: string }[]): string =>
    joinSome(
      skills.map(({ name }) => clip(name, 64)),
      3,
    );
  const gaps = costs.flatMap(({ host, skills }) => {
    const unlisted = skills.filter(({ listing, pushed_out }) => !listing && !pushed_out);
    const failed = skills.filter(({ listing, body }) => listing && !body);
    const texts = [
      unlisted[0] && `${plural(unlisted.length, "skill")} that the model is not shown (${listNames(unlisted)})`,
      failed[0] && `the text of ${plural(failed.length, "skill")} whose load fails (${listNames(failed)})`,
    ];
    return texts.flatMap((text) => (text ? { host, text } : []));
  });
  return [
    ...[...groupByValue(gaps, ({ text }) => text)].map(
      ([text, own]) => `Not counted on ${own.map(({ host }) => host).join(", ")}: ${text}.`,
    ),
    ...[...groupByValue(costs[0]?.left_out ?? [], ({ why }) => why)].map(
      ([why, own]) => `Not counted: ${plural(own.length, "skill")} ${APART[why]} (${listNames(own)}).`,
    ),
  ];
}

function renderCosts(costs: readonly HostCost[], paint: Paint, width: number): string[] {
  const plugins = distinct(costs.flatMap(({ hooks }) => hooks?.map(({ plugin }) => plugin) ?? []));
  const listInjected = ({ hooks }: HostCost, name?: string): (TextCost | null)[] =>
    (hooks ?? []).filter(({ plugin }) => plugin === (name ?? plugin)).map(({ injected }) => injected);
  const formatHooks = (injected: (TextCost | null)[]): string => (injected.includes(null) ? "?" : formatSum(injected));
  const rows: Row[] = [
    [
      "in every request",
      ...costs.map((cost) => formatSum([...cost.skills.map(({ listing }) => listing), ...listInjected(cost)])),
    ],
    ...plugins.map(
      (name): Row => [`  injected by ${name}`, ...costs.map((one) => formatHooks(listInjected(one, name)))],
    ),
    ...listSkillRows(costs, "listing"),
    ["when loaded"],
    ...listSkillRows(costs, "body"),
  ];
  const has = (mark: string): boolean => rows.some(([, ...cells]) => cells.some((cell) => cell.startsWith(mark)));
  const notes = [
    "Tokens are estimates, at four bytes each.",
    plugins.length > 0 && "What is injected comes from a plugin's hooks or context file.",
    has("~") && "~ Predicted from the file, and not seen in a request.",
    has("?") && "? The host did not start.",
    costs.some(({ hooks }) => hooks === null) &&
      "Hooks are counted only on a host that was asked, and not with --installed.",
    rows.some(([label]) => / other skills, /.test(label)) && "--json has every skill.",
  ];
  return [
    ...fitTable([["estimated tokens", ...costs.map(({ host }) => host)], ...rows], paint, width),
    ...notes.flatMap((note) => (note ? paint(note, "dim") : [])),
  ];
}

function listSkillRows(costs: readonly HostCost[], part: "listing" | "body"): Row[] {
  const all = costs.flatMap(({ host, skills }) => skills.flatMap((skill) => (skill[part] ? { ...skill, host } : [])));
  const findLargest = (own: readonly SkillCost[]): number =>
    own.reduce((most, skill) => Math.max(most, skill[part]?.estimated_tokens ?? 0), 0);
  const skills = [...groupByValue(all, ({ path }) => path).values()].sort((a, b) => findLargest(b) - findLargest(a));
  const listed = skills.length > ROWS.all ? skills.slice(0, ROWS.some) : skills;
  const names = groupByValue(listed, ([{ name }]) => name);
  const buildRow = (label: string, own: typeof all): Row => [
    `  ${label}`,
    ...costs.map(({ host }) => {
      return formatSum(own.filter((skill) => skill.host === host).map((skill) => skill[part]));
    }),
  ];
  const rest = skills.slice(listed.length);
  return [
    ...listed.map((own) => buildRow(names.get(own[0].name)?.length === 1 ? own[0].name : own[0].path, own)),
    ...(rest.length > 0 ? [buildRow(`${withCommas(rest.length)} other skills, in all`, rest.flat())] : []),
  ];
}

function formatSum(costs: readonly (TextCost | null)[]): string {
  const known = costs.filter((cost) => cost !== null);
  if (known.length === 0) return "-";
  const mark = known.every(({ measured }) => measured) ? "" : "~";
  return mark + withCommas(sum(known.map(({ estimated_tokens }) => estimated_tokens)));
}

/** Shortens the labels to fit. If the hosts' columns still do not, the last of them go in a table below. */
function fitTable(rows: readonly Row[], paint: Paint, width: number): string[] {
  const widths = (rows[0] ?? []).slice(1).map((_, at) => 2 + Math.max(...rows.map((row) => row[at + 1]?.length ?? 0)));
  let count = widths.length;
  while (count > 1 && LABEL.least + sum(widths.slice(0, count)) > width) count--;
  const room = Math.min(LABEL.most, width - sum(widths.slice(0, count)));
  const painted = rows.map(([label, ...cells], at) =>
    [shorten(label, room), ...cells.slice(0, count)].map((cell) => paint(cell, at === 0 ? "bold" : undefined)),
  );
  const rest = rows.map(([label, ...cells]): Row => [label, ...cells.slice(count)]);
  const numbers = widths.map((_, at) => at + 1);
  return [...formatTable(painted, numbers), ...(count < widths.length ? ["", ...fitTable(rest, paint, width)] : [])];
}

/** Drops the middle of a label, since the skills of a collection often share the start or the end of their names. */
function shorten(label: string, width: number): string {
  const letters = [...label.replace(/\p{C}/gu, " ")];
  if (measureWidth(letters.join("")) <= width) return letters.join("");
  for (let kept = Math.min(letters.length, width) - 1; kept > 1; kept--) {
    const short = [...letters.slice(0, kept - (kept >> 1)), "…", ...letters.slice(-(kept >> 1))].join("");
    if (measureWidth(short) <= width) return short;
  }
  return "…";
}

function describePushedOut({ host, skills }: HostCost): string[] {
  return Object.entries(LOSSES).flatMap(([loss, verb]) => {
    const lost = skills.filter(({ pushed_out }) => pushed_out === loss);
    if (lost.length === 0) return [];
    const on = skills.some(({ listing }) => listing?.measured) ? host : `${host} (predicted)`;
    const names = joinSome(
      lost.map(({ name }) => clip(name, 64)),
      MOST_NAMED,
    );
    return `On ${on} the listing's budget ${verb} ${plural(lost.length, "skill")}: ${names}${lost.length > MOST_NAMED ? " (see --json)" : ""}.`;
  });
}

function renderPairs(pairs: readonly SimilarPair[], paint: Paint): string[] {
  if (pairs.length === 0) return [];
  const isNamed = ({ hosts }: SimilarPair): boolean => hosts.every(({ names_only }) => names_only);
  const shown = [
    ...pairs.filter((pair) => !isNamed(pair)).slice(0, MOST_PAIRS.described),
    ...pairs.filter(isNamed).slice(0, MOST_PAIRS.named),
  ];
  const lines = shown.flatMap((pair) => {
    const hosts = pair.hosts
      .toSorted((a, b) => a.host.localeCompare(b.host))
      .map(({ host, predicted }) => `${predicted ? "~" : ""}${host}`)
      .join(", ");
    const how = isNamed(pair) ? `By name alone on ${hosts}` : `On ${hosts}`;
    return [
      paint(`  ${pair.skills.map((name) => clip(name, 64)).join(" and ")}`),
      `    ${paint(`${how}: ${pair.words.join(", ") || "the same description"}`, "dim")}`,
    ];
  });
  const rest = pairs.length - shown.length;
  const title = `${plural(pairs.length, "pair")} may collide: the two skills share words, so one may take the other's prompts. This is only a hint.`;
  const next = `${rest > 0 ? `--json has the other ${withCommas(rest)}. ` : ""}Only a trial can tell. To draft prompts for such a pair: skilltrial init SKILL --draft`;
  return [paint(title, "bold"), ...lines, paint(next, "dim")];
}
