// Renders the output of `plan` for the terminal.

import { describeAmendment } from "../../analysis/registration.ts";
import { describeNotTaken } from "../../analysis/reuse.ts";
import { describeAffected, listReasons } from "../../analysis/since.ts";
import { describeUncarried } from "../../analysis/unsupported.ts";
import { describeSpendEstimate } from "../../batch/forecast/estimate.ts";
import { describeQuote } from "../../batch/forecast/quote.ts";
import type { Forecast, Outline, Proposal, Standing } from "../../index.ts";
import { formatTable, type Paint } from "../../report/table.ts";
import { formatParagraphs } from "../../report/terminal.ts";
import { distinct, groupBy, sum } from "../../util/lists.ts";
import { clip, joinSome, plural, withCommas } from "../../util/text.ts";
import { formatGrants } from "../confirm.ts";
import { getWidth } from "../output.ts";
import { describePower, renderPower } from "./power.ts";

const MAX_CASES = 50;
const MAX_SKILLS = 6;

/** The document that `plan --json` prints. */
export type PlanOverview = Outline & Forecast & { registration: Standing | null };

type ProposalOverview = PlanOverview & { proposal: Omit<Proposal, "plan"> & { command: string | null } };

export function renderPlan(overview: PlanOverview, paint: Paint): string {
  if (overview.since && overview.runs === 0) return formatParagraphs([renderSince(overview, paint)]);
  return formatParagraphs(listParagraphs(overview, describeCost(overview), paint), getWidth());
}

/** Says which cases `--since` keeps, and why. */
export function renderSince({ since, runs }: Pick<Outline, "since" | "runs">, paint: Paint): string[] {
  if (!since) return [];
  const none =
    runs === 0 && since.cases.length > 0 ? ["The other flags leave none of these, so there is nothing to run."] : [];
  return [describeAffected(since), ...listReasons(since).map((line) => `  ${line}`), ...none].map((line) =>
    paint(line),
  );
}

export function renderProposal(overview: ProposalOverview, paint: Paint): string {
  const { fits, whole_runs, quote, command } = overview.proposal;
  const cost =
    overview.left === 0 ? describeCost(overview) : [...describeQuote(quote), ...describeLikelyReuse(overview)];
  const isWhole = overview.runs === whole_runs;
  const part = `The whole trial has ${plural(whole_runs, "run")}. This part of it fits the cap, even at the high end of the estimate.`;
  const whole = "The whole trial fits the cap. With more cases, or else more --repeats, it could show more.";
  if (!fits) {
    const lead =
      "Not even one case is sure to fit the cap. Raise it, or choose a cheaper --model. The smallest trial would be:";
    return formatParagraphs(
      [[paint(lead, "yellow"), renderHeadline(overview, paint), ...cost.map((line) => paint(line))]],
      getWidth(),
    );
  }
  const text = formatParagraphs(
    [
      [paint(isWhole ? whole : part)],
      ...listParagraphs(overview, cost, paint),
      !isWhole && quote.hosts.some(({ basis }) => basis === "assumed")
        ? [paint("Once these runs are made, the same `plan` estimates from them, and more may fit.")]
        : [],
    ],
    getWidth(),
  );
  // The command is left whole, so that it can be copied.
  return `${text}\n${paint(`To run it: ${command}`)}\n`;
}

function listParagraphs(overview: PlanOverview, cost: readonly string[], paint: Paint): string[][] {
  return [
    [
      paint(describePower(overview), "bold"),
      renderHeadline(overview, paint),
      ...[...cost, ...describeImport(overview), ...describeUsers(overview)].map((line) => paint(line)),
    ],
    renderSince(overview, paint),
    renderArmTable(overview, paint),
    renderCaseTable(overview, paint),
    overview.grants.length > 0
      ? [
          "It asks for more than a fresh home, its own files and the model. `run` asks you first:",
          ...formatGrants(overview.grants),
        ].map((line) => paint(line, "yellow"))
      : [],
    overview.warnings.map((warning) => paint(`Warning: ${warning}`, "yellow")),
    describeUncarried(overview.uncarried).map((line) => paint(line, "yellow")),
    renderPower(overview, paint),
    renderRegistration(overview.registration, paint),
  ];
}

function renderHeadline({ runs, sequential, rehearsal, hosts, arms, cases, cells }: Outline, paint: Paint): string {
  const repeats = distinct(cells.map((cell) => cell.repeats)).sort((a, b) => a - b);
  const times = repeats.length > 1 ? `${repeats[0]} to ${repeats.at(-1)} repeats` : plural(repeats[0] ?? 0, "repeat");
  const isFull = cells.length === cases.length * arms.length * hosts.length;
  const grid = [plural(cases.length, "case"), plural(arms.length, "arm"), plural(hosts.length, "host"), times];
  const total = `${sequential ? "At most " : ""}${plural(runs, rehearsal ? "rehearsal run" : "run")}`;
  return paint(`${total}: ${grid.join(" × ")}${isFull ? "" : ", but some cases skip an arm or a host"}.`);
}

function describeCost(overview: PlanOverview): string[] {
  const { runs, sequential, left, rehearsal, estimate, reuse } = overview;
  const taken = reuse?.taken ?? 0;
  if (left === 0 && taken === 0) return [`All ${sequential ? "that it needs " : ""}are made: nothing is left to run.`];
  const [made, most] = sequential ? ["made or not needed", "at most "] : ["made", ""];
  const reused = taken > 0 ? `${withCommas(taken)} to reuse, ` : "";
  return [
    ...(sequential ? ["After each round of repeats, an arm stops if its comparisons and gates are decided."] : []),
    ...(left === null
      ? []
      : [`${plural(runs - left - taken, "run")} ${made}, ${reused}${most}${withCommas(left)} left to run.`]),
    ...describeLikelyReuse(overview),
    ...(left === 0 ? [] : [rehearsal ? "A rehearsal costs nothing." : describeSpendEstimate(estimate)]),
  ];
}

function describeLikelyReuse({ reuse }: PlanOverview): string[] {
  if (!reuse) return [];
  const condition = `Runs are reused only if the host is still ${joinSome(reuse.versions)} and the same model answers, which \`run\` finds out.`;
  return [...(reuse.taken > 0 ? [condition] : []), ...describeNotTaken(reuse)];
}

function describeUsers({ cases }: Outline): string[] {
  const scripted = cases.filter(({ replies }) => replies?.length).length;
  const simulated = cases.filter(({ max_replies }) => max_replies).length;
  const parts = [
    ...(scripted > 0 ? [`by scripted replies in ${plural(scripted, "case")}`] : []),
    ...(simulated > 0 ? [`by a simulated user in ${plural(simulated, "case")}`] : []),
  ];
  return parts.length > 0 ? [`The agent is answered ${parts.join(", and ")}.`] : [];
}

function describeImport({ format, judge, rehearsal }: Outline): string[] {
  if (format === null) return [];
  const model = judge?.model ?? "its default model, which `run` pins and names";
  const judged =
    judge && !rehearsal ? ` The judge is ${judge.host}, with ${model}. --judge HOST:MODEL chooses another.` : "";
  return [`Read as ${format}.${judged}`];
}

function renderRegistration(standing: Standing | null, paint: Paint): string[] {
  if (!standing) return [];
  const { lock, date, amendments, changes, departures } = standing;
  const changed = `Changed since: ${joinSome(changes, 10)}. \`run\` refuses until \`plan --amend "the reason"\` has logged that.`;
  return [
    paint(`Registered on ${date.slice(0, 10)} in ${lock}.`),
    ...amendments.map((one) => paint(describeAmendment(one))),
    ...(changes.length > 0 ? [paint(changed, "yellow")] : []),
    ...(departures.length > 0 ? [paint(`These flags depart from it: ${departures.join("; ")}.`, "yellow")] : []),
  ];
}

const countRuns = (cells: Outline["cells"]): string => String(sum(cells.map(({ repeats }) => repeats)));

function renderArmTable({ hosts, arms, cells }: Outline, paint: Paint): string[] {
  const headings = ["arm", "skills", ...hosts.map(({ name, model }) => (model ? `${name} (${model})` : name))];
  const rows = arms.map(({ name, skills }) => [
    paint(name),
    paint(skills.length > MAX_SKILLS ? `${skills.length} skills: ${joinSome(skills, 3)}` : skills.join(", ") || "-"),
    ...hosts.map((host) => countRuns(cells.filter((cell) => cell.arm === name && cell.host === host.name))),
  ]);
  return formatTable(
    [headings.map((text) => paint(text, "bold")), ...rows],
    hosts.map((_, index) => index + 2),
    getWidth(),
  );
}

function renderCaseTable({ cases, cells }: Outline, paint: Paint): string[] {
  const byCase = groupBy(cells, (cell) => cell.case);
  const rows = cases
    .slice(0, MAX_CASES)
    .map(({ id, prompt, should_trigger }) => [
      paint(clip(id, 80)),
      should_trigger === null ? "-" : should_trigger ? "load" : "no load",
      countRuns(byCase.get(JSON.stringify(id)) ?? []),
      paint(clip(prompt, 60)),
    ]);
  return [
    ...formatTable(
      [["case", "expects", "runs", "prompt"].map((text) => paint(text, "bold")), ...rows],
      [2],
      getWidth(),
    ),
    ...(cases.length > MAX_CASES ? [`and ${cases.length - MAX_CASES} more: see --json`] : []),
  ];
}
