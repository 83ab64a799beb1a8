// The headline that opens a report: the trial's answer in one or two plain sentences, whatever kind of trial it is.
import type { Answer } from "../../analysis/answer-words.ts";
import { describeScope } from "../../analysis/comparisons.ts";
import { formatPercent, joinWithAnd, quoteNames } from "../../analysis/format.ts";
import type { Ladder } from "../../analysis/ladder/index.ts";
import type { Rung } from "../../analysis/ladder/rung.ts";
import { doubtTies } from "../../analysis/preferences.ts";
import type { Row } from "../../analysis/rows.ts";
import type { Summary } from "../../analysis/summary.ts";
import { distinct, groupByValue, sum } from "../../util/lists.ts";
import { capitalize, everyOne, joinSome, plural } from "../../util/text.ts";
import { listAnswerLines } from "./answers.ts";
import { formatHost, getComparisonTone, type ShownComparison } from "./lead.ts";
import type { Tone } from "./section.ts";
import { describeTheft } from "./skills.ts";

export interface Headline {
  sentence: string;
  /** The figures that the sentence rests on. */
  detail?: string;
  tone?: Tone | undefined;
}

/** With more answers than this, the headline sums them up. */
const MOST_HEADLINE_ANSWERS = 2;
const MOST_NAMED = 4;

/** Returns the answer, and then a sentence for each thing that sets the exit code: missing runs, and gates. */
export function listHeadlines(summary: Summary): Headline[] {
  const { totals, answers } = summary;
  const lacking = describeLacking(summary);
  if (totals.missing + totals.errors >= totals.planned) {
    const sentence = `This trial has no answer${summary.complete ? "" : " yet"}, since ${lacking || "it has no run"}.`;
    return [{ sentence, tone: "bad" }];
  }
  const compared = answers.length > 0 ? describeAnswers(summary) : describePreferences(summary);
  const [skills, failures] = [describeSkills(summary), describeFailedRungs(summary)];
  const isExplained = answers.length > 0 && answers.every(({ verdict }) => verdict === "not-loaded");
  const found =
    skills.length > 0
      ? [...skills, ...(compared.length > 0 ? compared : [...describeFindings(summary), ...describePasses(summary)])]
      : compared.length > 0
        ? [...compared, ...(isExplained ? [] : failures)]
        : describeWithoutBaseline(summary, failures);
  const made = plural(totals.planned - totals.missing - totals.errors, "run");
  const unrated = `This trial made ${made}, and has no verdict on whether a skill loads or a check passes.`;
  const incomplete = `The trial is incomplete, so this may change: ${lacking || "some runs are not graded yet"}.`;
  return [
    ...(found.length > 0 ? found : [{ sentence: unrated, tone: "unsure" as const }]),
    ...describeThefts(summary),
    ...(summary.complete && lacking
      ? [{ sentence: `Some runs are in no rate: ${lacking}.`, tone: "unsure" as const }]
      : []),
    ...(summary.complete ? describeGates(summary) : [{ sentence: incomplete, tone: "bad" as const }]),
  ];
}

/** The headline, followed by each of the answers that it only sums up. */
export function listAllHeadlines(summary: Summary): Headline[] {
  const { answers } = summary;
  return [...listHeadlines(summary), ...(answers.length > MOST_HEADLINE_ANSWERS ? listPlacedAnswers(summary) : [])];
}

/** Where no arm without the skill gives an answer, a difference between two arms comes first. */
function describeWithoutBaseline(summary: Summary, failures: readonly Headline[]): Headline[] {
  const findings = describeFindings(summary);
  if (findings.length > 0) return [...findings, ...failures];
  return [...(failures.length > 0 ? failures : describeLoads(summary)), ...describePasses(summary)];
}

const describeFindings = (summary: Summary): Headline[] => listFindings(listTellingComparisons(summary));

/** That an arm without the skill does not load it is no news, so such a comparison is left out. */
export function listTellingComparisons({ comparisons, rows }: Summary): Summary["comparisons"] {
  const lacking = new Set(rows.flatMap(({ arm, has_skill }) => (has_skill ? [] : arm)));
  return comparisons.filter(
    ({ arm, over, measure }) => !/^(trigger|loaded)$/.test(measure) || lacking.has(arm) === lacking.has(over),
  );
}

function describeLacking({ totals: { missing, errors, planned } }: Summary): string {
  const count = (runs: number): string => `${runs} of ${plural(planned, "run")}`;
  return [
    missing > 0 && `${count(missing)} ${missing === 1 ? "has" : "have"} not been made`,
    errors > 0 && `${count(errors)} ended in an error`,
  ]
    .filter(Boolean)
    .join(", and ");
}

function describeGates({ gates }: Summary): Headline[] {
  const count = (wanted: string): number => gates.filter(({ state }) => state === wanted).length;
  const [failed, open] = [count("failed"), count("inconclusive") + count("incomplete")];
  const name = (own: number): string => (gates.length === 1 ? "The gate" : `${own} of ${gates.length} gates`);
  if (failed > 0) return [{ sentence: `${name(failed)} failed.`, tone: "bad" }];
  return open > 0 ? [{ sentence: `${name(open)} could not be decided.`, tone: "unsure" }] : [];
}

type Place = { arm: string; host: string | null };

/** Names where something holds, by arm if `all` has several, and by host if the trial has. */
function describePlaces(places: readonly Place[], all: readonly Place[], summary: Summary): string {
  const listHosts = (own: readonly Place[]): string =>
    joinWithAnd(distinct(own.map(({ host }) => (host ? formatHost(host, summary) : "all hosts together"))));
  const onHosts = (own: readonly Place[]): string => (summary.hosts.length > 1 ? ` on ${listHosts(own)}` : "");
  if (distinct(all.map(({ arm }) => arm)).length < 2) return onHosts(places);
  const arms = [...groupByValue(places, ({ arm }) => arm)].map(([arm, own]) => `in arm "${arm}"${onHosts(own)}`);
  return ` ${arms.length === 2 ? arms.join(", and ") : joinSome(arms, MOST_NAMED)}`.replace(/", and in/, '" and in');
}

const VERDICT_WORDS: Record<Answer["verdict"], string> = {
  harms: "The skill does harm",
  helps: "The skill helps",
  "as-well": "The agent does as well without the skill",
  "not-loaded": "The skill loaded too seldom to tell whether it helps",
  "cannot-tell": "This trial cannot tell whether the skill helps",
};

/** Each answer, with the host and the arm that it is about where the trial has others. */
function listPlacedAnswers(summary: Summary): Headline[] {
  const { answers, hosts } = summary;
  const hasArms = distinct(answers.map(({ arm }) => arm)).length > 1;
  const placed = answers.map((answer) => {
    const { arm, host, sentence } = answer;
    const where = [
      hasArms && !sentence.includes(`"${arm}"`) && `in arm "${arm}"`,
      host && hosts.length > 1 && `on ${formatHost(host, summary)}`,
    ]
      .filter(Boolean)
      .join(" ");
    return where ? { ...answer, sentence: `${capitalize(where)}: ${sentence}` } : answer;
  });
  return listAnswerLines(placed);
}

function describeAnswers(summary: Summary): Headline[] {
  const { answers } = summary;
  if (answers.length <= MOST_HEADLINE_ANSWERS) return listPlacedAnswers(summary);
  const hasBaselines = distinct(answers.map(({ over }) => over)).length > 1;
  const summed = Object.entries(VERDICT_WORDS).flatMap(([verdict, words]) => {
    const found = answers.filter((one) => one.verdict === verdict);
    return [...groupByValue(found, ({ over }) => over)].map(([over, own]) => ({
      sentence: `${words}${describePlaces(own, answers, summary)}${hasBaselines ? `, compared with arm "${over}"` : ""}.`,
      tone: listAnswerLines(own)[0]?.tone,
    }));
  });
  // The answers rest on the checks, and the judge may see a difference that those do not.
  const isPreferred = summary.comparisons.some(({ pairwise, verdict }) => pairwise && verdict !== "inconclusive");
  return [...summed, ...(isPreferred ? describePreferences(summary) : [])];
}

function describePreferences(summary: Summary): Headline[] {
  const tests = summary.comparisons.filter(({ pairwise }) => pairwise);
  const isSeveral = (key: "measure" | "host"): boolean => new Set(tests.map((one) => one[key])).size > 1;
  const findings = sortFindings(tests);
  const shown = tests.length > MOST_HEADLINE_ANSWERS && findings.length > 0 ? findings : tests;
  const lines = shown.slice(0, MOST_HEADLINE_ANSWERS).map((test): Headline => {
    const { arm, over, measure, host, verdict, doubt } = test;
    const counts = (summary.pairwise ?? []).filter(
      (one) => one.measure === measure && one.arm === arm && one.over === over && one.host === (host ?? one.host),
    );
    const count = (key: "wins" | "ties" | "losses"): number => sum(counts.map((one) => one[key]));
    const figures = `Arm "${arm}" won ${plural(count("wins"), "pair")}, tied ${count("ties")} and lost ${count("losses")}.`;
    const detail = [figures, doubt, doubtTies(counts.flatMap(({ pairs }) => pairs))].filter(Boolean).join(" ");
    const where = `${isSeveral("measure") ? ` for "${measure}"` : ""}${host && isSeveral("host") ? ` on ${formatHost(host, summary)}` : ""}`;
    if (verdict === "inconclusive") {
      const sentence = `This trial cannot tell whether the judge prefers the work of arm "${arm}" or of arm "${over}"${where}.`;
      return { sentence, detail, tone: "unsure" };
    }
    const [winner, loser] = verdict === "better" ? [arm, over] : [over, arm];
    const sentence = `The judge ${doubt ? "seems to prefer" : "prefers"} the work of arm "${winner}" to that of arm "${loser}"${where}.`;
    return { sentence, detail, tone: getComparisonTone(test) };
  });
  const rest = tests.length - lines.length;
  return rest > 0 ? [...lines, { sentence: `The judge made ${plural(rest, "more comparison")}.` }] : lines;
}

/** How a skill fails each rung, as said of one skill and of several. */
const FAILURES = {
  listed: ["is not listed to the model", "are not listed to the model"],
  loaded: ["does not load as it should", "do not load as they should"],
  followed: ["is not followed", "are not followed"],
} as const;
const FAILABLE = ["listed", "loaded", "followed"] as const;

const joinNames = (names: readonly string[]): string =>
  names.length > 8 ? quoteNames(names, 8) : joinWithAnd(names.map((name) => `"${name}"`));

/** For a trial of several skills: which of them fail, and how. */
function describeSkills(summary: Summary): Headline[] {
  const { by_skill, skills_without_cases: untested } = summary;
  const skills = distinct(by_skill.map(({ skill }) => skill));
  if (skills.length === 0 || skills.length + untested.length < 2) return [];
  const clauses = FAILABLE.flatMap((rung) => {
    const names = distinct(by_skill.flatMap((row) => (row.first_failing === rung ? row.skill : [])));
    return names[0] ? `${joinNames(names)} ${FAILURES[rung][names.length === 1 ? 0 : 1]}` : [];
  });
  const count = (isCounted: (row: Summary["by_skill"][number]) => unknown): number =>
    distinct(by_skill.filter(isCounted).map(({ skill }) => skill)).length;
  const [failing, open] = [count((row) => row.first_failing), count((row) => row.unmeasured)];
  const aside = untested[0]
    ? ` ${plural(untested.length, "other skill")} ${untested.length === 1 ? "has" : "have"} no case.`
    : "";
  const all = plural(skills.length, "skill");
  if (failing > 0) {
    const sentence = `${failing} of ${all} ${failing === 1 ? "fails" : "fail"}: ${clauses.join("; ")}.${aside}`;
    return [{ sentence, tone: "bad" }];
  }
  const hasRung = (rung: "loaded" | "followed", state: Rung["state"]): boolean =>
    listEquipped(summary).some((row) => findLadder(summary, row)?.[rung].state === state);
  if (hasRung("loaded", "unclear") || !hasRung("loaded", "holds")) {
    const which = skills.length === 1 ? `the skill "${skills[0]}"` : `each of the ${all}`;
    return [{ sentence: `This trial cannot tell whether ${which} loads as it should.${aside}`, tone: "unsure" }];
  }
  // The ladder is over all the skills, so with several it does not show that each one is followed.
  const isFollowed = skills.length === 1 && hasRung("followed", "holds") && !hasRung("followed", "unclear");
  const seen = count(({ trigger, clean, loaded }) => trigger.runs + clean.runs + loaded.hits > 0);
  const loads = seen === 1 ? "loads as it should" : "load as they should";
  const doubt = open > 0 ? `, but ${open} ${open === 1 ? "has" : "have"} runs that were not measured` : "";
  const who = skills.length === 1 ? `The skill "${skills[0]}"` : capitalize(everyOne(skills.length, "skill"));
  const found =
    seen < skills.length
      ? `${seen} of ${all} ${loads}, and this trial does not measure that for the rest`
      : `${who} ${loads}${isFollowed ? " and is followed" : ""}${doubt}`;
  return [{ sentence: `${found}.${aside}`, tone: open > 0 || seen < skills.length ? "unsure" : "good" }];
}

/** A skill may load in time although another loaded first. No rung fails then, so no next step names the theft. */
function describeThefts(summary: Summary): Headline[] {
  const failing = new Set(summary.by_skill.flatMap((row) => (row.first_failing === "loaded" ? row.skill : [])));
  const thefts = summary.thefts.filter(({ skill }) => !failing.has(skill));
  if (!thefts[0]) return [];
  const sentence = `Another skill loaded first on prompts that were meant for ${joinNames(distinct(thefts.map(({ skill }) => skill)))}.`;
  const rest = thefts.length > 1 ? ` \`skilltrial report --by skill\` lists ${thefts.length - 1} more.` : "";
  return [{ sentence, detail: describeTheft(summary)(thefts[0]) + rest, tone: "unsure" }];
}

const listEquipped = ({ rows }: Summary): Row[] => rows.filter(({ has_skill }) => has_skill);

const findLadder = ({ ladders }: Summary, { arm, host }: Row): Ladder | undefined =>
  ladders.find((one) => one.arm === arm && one.host === host);

function describeFailedRungs(summary: Summary): Headline[] {
  const rows = listEquipped(summary);
  return FAILABLE.flatMap((rung) => {
    const own = rows.filter((row) => findLadder(summary, row)?.first_failing === rung);
    if (!own[0]) return [];
    const others = rows.filter((row) => findLadder(summary, row)?.[rung].state === "holds");
    const where = own.length === rows.length ? describeEverywhere(rows) : describePlaces(own, rows, summary);
    const figures = rows.length === 1 && rung === "loaded" ? `: ${describeLoadCounts(own[0])}` : "";
    const contrast = others[0]
      ? ` It ${rung === "loaded" ? "does" : "is"}${describePlaces(others, rows, summary)}.`
      : "";
    return { sentence: `The skill ${FAILURES[rung][0]}${where}${figures}.${contrast}`, tone: "bad" };
  });
}

function describeEverywhere(rows: readonly Row[]): string {
  const isSeveral = (key: "arm" | "host"): boolean => distinct(rows.map((row) => row[key])).length > 1;
  const places = [isSeveral("arm") && "in every arm that has it", isSeveral("host") && "on every host"].filter(Boolean);
  return places.length > 0 ? `, and that is so ${places.join(" and ")}` : "";
}

function describeLoadCounts({ trigger, loaded, clean }: Row): string {
  const wanted = trigger.runs > 0 ? trigger : loaded;
  const needless = `${describeCount("loaded", clean.runs - clean.hits, clean.runs)} that did not need it`;
  if (wanted.runs === 0) return `it ${needless}`;
  // The rung follows the mean of the cases' rates, which the count alone could contradict.
  const mean = formatPercent(wanted.rate ?? 0);
  const byCase = mean === formatPercent(wanted.hits / wanted.runs) ? "" : ` (${mean} if each case counts the same)`;
  const loads =
    trigger.runs > 0
      ? `${describeCount("read in time", wanted.hits, wanted.runs)} that needed it`
      : describeCount("loaded", wanted.hits, wanted.runs);
  return `it ${loads}${byCase}${clean.runs > 0 ? `, and ${needless}` : ""}`;
}

/** Says how often something was done to the skill, as in `was loaded in 2 of 3 runs`. */
function describeCount(done: string, hits: number, runs: number): string {
  if (runs === 1) return `was ${hits === 0 ? "not " : ""}${done} in the only run`;
  return `was ${done} in ${hits === 0 ? "none of the" : `${hits} of`} ${plural(runs, "run")}`;
}

/** For a trial in which no rung fails. */
function describeLoads(summary: Summary): Headline[] {
  const rows = listEquipped(summary);
  const inState = (wanted: string): Row[] => rows.filter((row) => findLadder(summary, row)?.loaded.state === wanted);
  const describe = (own: readonly Row[], words: string, tone: Tone): Headline[] => {
    if (!own[0]) return [];
    const where = own.length === rows.length ? describeEverywhere(rows) : describePlaces(own, rows, summary);
    const hasCounts = rows.length === 1 && own[0].loaded.runs + own[0].clean.runs > 0;
    return [{ sentence: `${words}${where}${hasCounts ? `: ${describeLoadCounts(own[0])}` : ""}.`, tone }];
  };
  const isOnlyNegative = rows.every(({ trigger, loaded }) => trigger.runs + loaded.runs === 0);
  const holds = isOnlyNegative ? "The skill stays unloaded where it is not needed" : "The skill loads as it should";
  return [
    ...describe(inState("holds"), holds, "good"),
    ...describe(inState("unclear"), "This trial cannot tell whether the skill loads as it should", "unsure"),
  ];
}

/** For a trial with checks and no answer: how many runs passed. */
function describePasses(summary: Summary): Headline[] {
  const rows = summary.rows.filter(({ pass }) => pass.runs > 0);
  const [only, ...others] = rows;
  if (!only) return [];
  const count = ({ pass }: Row): string => `${pass.hits} of ${plural(pass.runs, "run")}`;
  const { undecided } = summary.totals;
  const unknown = undecided > 0 ? ` Whether they passed is unknown in ${plural(undecided, "more run")}.` : "";
  const isPerfect = rows.every(({ pass }) => pass.hits === pass.runs);
  const hasNoPass = rows.some(({ has_skill, pass }) => has_skill && pass.hits === 0);
  const tone = hasNoPass ? "bad" : unknown ? "unsure" : isPerfect ? "good" : undefined;
  const say = (counts: string): Headline[] => [{ sentence: `The checks passed in ${counts}.${unknown}`, tone }];
  if (others.length === 0) return say(count(only));
  if (isPerfect) return say(everyOne(sum(rows.map(({ pass }) => pass.runs)), "run"));
  // Where some must be left out, the lowest rates stay.
  const sorted = rows.length > MOST_NAMED ? rows.toSorted((a, b) => (a.pass.rate ?? 0) - (b.pass.rate ?? 0)) : rows;
  const counts = sorted.slice(0, MOST_NAMED).map((row) => `${count(row)}${describePlaces([row], rows, summary)}`);
  return say(joinWithAnd(rows.length > MOST_NAMED ? [...counts, "at least as often elsewhere"] : counts));
}

/** The comparisons that show a difference, with those in which the arm is worse first. */
const sortFindings = (comparisons: readonly ShownComparison[]): ShownComparison[] =>
  ["worse", "better"].flatMap((wanted) => comparisons.filter(({ verdict }) => verdict === wanted));

/** One finding in each direction, so that neither a gain nor a loss hides the other. */
function listFindings(comparisons: readonly ShownComparison[]): Headline[] {
  return [...groupByValue(sortFindings(comparisons), ({ verdict }) => verdict).values()].map((own) => {
    const first = own.find(({ doubt }) => !doubt) ?? own[0];
    const { arm, over, verdict, doubt, cases, tags } = first;
    const scope = `${describeScope(first)}${cases || tags ? ", in some cases" : ""}`;
    const found = `Arm "${arm}" ${doubt ? "seems" : "is"} ${verdict} than arm "${over}" (${scope}).`;
    const more = own.length - 1;
    const rest = more > 0 && `An arm is ${verdict} in ${plural(more, "more comparison")}.`;
    return { sentence: [found, doubt, rest].filter(Boolean).join(" "), tone: getComparisonTone(first) };
  });
}

/** The headline from answers and comparisons alone, which are all that `compare` has. */
export function listComparedHeadlines(compared: { answers: Answer[]; comparisons: ShownComparison[] }): Headline[] {
  const { answers, comparisons } = compared;
  if (answers.length > 0) return listAnswerLines(answers);
  const findings = listFindings(comparisons);
  return findings[0] ? findings : [{ sentence: "These results cannot tell whether the arms differ.", tone: "unsure" }];
}
