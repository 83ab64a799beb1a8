// Sets each record beside what the oracle makes of the same run's traffic, and says where they differ.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isModelRequest, isTitleRequest, readResponse, repliesInServerLog, sumTokens, verdictOf } from "./oracle.js";
import { SKILL } from "./trial.js";

/** Returns the comparison as text, the number of runs whose verdict it confirmed, and the number of disagreements. */
export function compareWithLogs({ out, trial, relays, serverLog }) {
  const trafficOf = (role) => relays[role].exchanges.filter(isModelRequest);
  const [agents, judge] = ["agents", "judge"].map((role) => trafficOf(role).filter((one) => !isTitleRequest(one)));
  const lines = readFileSync(join(out, "results/records.jsonl"), "utf8").split("\n").filter(Boolean);
  const records = lines.map((line) => JSON.parse(line));
  const rows = records.map((record) => {
    const exchanges = exchangesOfLastAttempt(join(out, "results/runs", record.id), agents);
    const expectation = trial.cases.find(({ id }) => id === record.case);
    return compareRun(record, exchanges, verdictOf(exchanges, expectation, join(out, "trial", SKILL)));
  });
  rows.sort((a, b) => a.host.localeCompare(b.host) || a.run.localeCompare(b.run));

  const totals = [
    compareJudge(records, judge),
    ...(serverLog ? [compareServerLog(serverLog, Object.keys(relays).flatMap(trafficOf))] : []),
  ];
  const disagreements = [...rows, ...totals].filter(({ agrees }) => !agrees).length;
  const compared = rows.filter(({ agrees, expected }) => agrees && expected !== null).length;
  const text = [
    "skilltrial's records, and the server's traffic (tokens are input/cached/output)",
    formatTable(rows),
    ...totals.map(({ sentence, agrees }) => `${sentence}${agrees ? "" : " THEY DISAGREE."}`),
    `Runs: ${rows.length}. Verdicts confirmed: ${compared}. Disagreements: ${disagreements}.`,
  ].join("\n");
  return { text, compared, disagreements };
}

/** Only one run is under way at a time, so a request belongs to the attempt during which it came. */
function exchangesOfLastAttempt(runFolder, exchanges) {
  const last = Math.max(...readdirSync(runFolder).map(Number).filter(Number.isInteger));
  const { started, seconds } = JSON.parse(readFileSync(join(runFolder, String(last), "attempt.json"), "utf8"));
  const start = Date.parse(started);
  return exchanges.filter(({ at }) => at >= start && at <= start + seconds * 1000);
}

function compareRun(record, exchanges, expected) {
  const last = exchanges.length > 0 ? readResponse(exchanges.at(-1)) : null;
  const reported = record.trigger ?? "error";
  // An error has no verdict. It is right if the server failed, or left the last request unanswered.
  const isVerdictRight = reported === "error" ? !last?.isAnswer : reported === (expected ?? "unknown");
  const tokens = sumTokens(exchanges);
  // A run that was ended may lack its last reply's count, and then its record must say that it is not whole.
  const allowed = record.usage_complete ? [tokens] : [tokens, sumTokens(exchanges.slice(0, -1))];
  const areTokensRight = allowed.some((one) => isDeepStrictEqual(one, record.usage));
  const noVerdict = last?.hasFailed ? "refused" : "no answer";
  return {
    host: record.host,
    run: `${record.case}.${record.arm}.${record.host}.${record.repeat}`,
    expected,
    agrees: isVerdictRight && areTokensRight,
    cells: [
      exchanges.length,
      reported,
      expected ?? noVerdict,
      formatTokens(record.usage) + (record.usage && !record.usage_complete ? "+" : ""),
      formatTokens(tokens),
    ],
  };
}

function compareJudge(records, exchanges) {
  const reported = records.reduce((sum, { judge_spent }) => sum + (judge_spent?.tokens ?? 0), 0);
  const { input = 0, output = 0 } = sumTokens(exchanges) ?? {};
  return {
    sentence: `The judge used ${reported} tokens by the records, and ${input + output} by its ${exchanges.length} requests.`,
    agrees: reported === input + output,
  };
}

/** The counts in the traffic are checked in their turn, against those that llama-server logs as it works. */
function compareServerLog(file, exchanges) {
  const logged = repliesInServerLog(readFileSync(file, "utf8"));
  const counts = exchanges.flatMap((exchange) => readResponse(exchange).tokens ?? []);
  if (logged.length === 0 && counts.length > 0)
    return {
      sentence: "llama-server's own log has no token counts in a known form, so it was not compared.",
      agrees: true,
    };
  const found = counts.filter(({ input, cached, output }) => {
    const index = logged.findIndex((reply) => reply.fresh === input - cached && reply.output === output);
    return index >= 0 && logged.splice(index, 1);
  });
  return {
    sentence: `llama-server's own log has the same token counts for ${found.length} of the ${counts.length} replies.`,
    agrees: found.length === counts.length,
  };
}

function formatTokens(tokens) {
  return tokens ? `${tokens.input}/${tokens.cached}/${tokens.output}` : "-";
}

function formatTable(rows) {
  const header = ["run", "requests", "verdict", "by traffic", "tokens", "by traffic", ""];
  const table = [header, ...rows.map(({ run, cells, agrees }) => [run, ...cells, agrees ? "agree" : "DISAGREE"])];
  const widths = header.map((_, column) => Math.max(...table.map((row) => String(row[column]).length)));
  const formatRow = (row) => row.map((cell, column) => String(cell).padEnd(widths[column])).join("  ");
  return table.map((row) => `  ${formatRow(row).trimEnd()}`).join("\n");
}
