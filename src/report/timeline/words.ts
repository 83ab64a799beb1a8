// The wording that the terminal and the HTML report share when they show a timeline.
import { formatCompact, formatDollars, quoteNames } from "../../analysis/format.ts";
import { FINAL_ERROR_STEPS } from "../../analysis/unmeasured.ts";
import type { Assessment, ConversationEnding, RunRecord } from "../../model/record.ts";
import { groupByValue } from "../../util/lists.ts";
import { clip, joinSome, plural } from "../../util/text.ts";
import { OUTCOMES } from "../sections/preferences.ts";
import type { Tone } from "../sections/section.ts";
import { isWanted } from "../sections/triggers.ts";
import type { Explanation, Mark, Timeline, TimelineReply, TimelineTurn } from "./model.ts";

/** One verdict, with its reason. */
export interface Ruling {
  kind: "status" | "trigger" | "check" | "observation" | "claim" | "pair";
  name: string;
  result: string;
  /** Absent if no result is better than another, as for an observation. */
  tone?: Tone;
  reason: string;
  /** The blocks to show under the reason. Only a check or an observation has any. */
  explanations: Explanation[];
}

export const MARK_LABELS: Record<Mark["kind"], string> = {
  load: "loaded",
  "no-load": "not loaded",
  page: "page read",
  edit: "first edit",
  moment: "load deadline",
  blocked: "blocked",
};

export const ENDINGS: Record<ConversationEnding, string> = {
  "no-reply-left": "The case had no reply left, so the conversation ended.",
  "max-replies": "The simulated user had reached max_replies, so the conversation ended.",
  done: "The simulated user ended the conversation.",
  "cannot-tell": "The simulated user could not answer.",
  failed: "The simulated user's model gave no usable answer.",
  stopped: "The batch ended before the simulated user had answered.",
};

export function formatReplyTitle({ simulated, via }: TimelineReply): string {
  return `${simulated ? "Simulated user" : "User"}${via === "question-tool" ? ", through the question tool" : ""}`;
}

export function listRulings({ record, pairs = [], explanations = [], taken_by }: Timeline): Ruling[] {
  const { error, status, trigger, claim, false_claim } = record;
  const all: Ruling[] = [];
  const byCheck = groupByValue(explanations, ({ check }) => check);
  const add = (kind: Ruling["kind"], name: string, result: string, tone: Tone | undefined, reason: string): void => {
    const own = kind === "check" || kind === "observation" ? byCheck.get(name) : undefined;
    all.push({ kind, name, result, tone, reason, explanations: own ?? [] });
  };
  if (error) {
    const step = error.kind === "refusal" ? " It is not tried again." : "";
    const next = error.kind === "output-cap" ? `\n${FINAL_ERROR_STEPS[error.kind]}` : step;
    add("status", error.kind, "error", "bad", `${error.message}\nAn error has no verdict, and is in no rate.${next}`);
  }
  if (status === "timeout") add("status", "time", "timed out", "bad", "the agent worked until its time ran out");
  if (trigger) {
    const tone = trigger === "unknown" ? "unsure" : isWanted(trigger) ? "good" : "bad";
    const theft = taken_by && `${quoteNames(taken_by)} took the prompt, by loading first`;
    add("trigger", "trigger", trigger, tone, [record.reason, theft].filter(Boolean).join("; "));
  }
  for (const check of record.checks) {
    if (check.pass === null) add("check", check.name, "unknown", "unsure", describeReason(check));
    else add("check", check.name, check.pass ? "passed" : "failed", check.pass ? "good" : "bad", describeReason(check));
  }
  for (const { name, against, outcome, orders, detail } of pairs) {
    const said = orders.map(({ better, margin, reason }, index) => {
      const verdict = better === "tie" ? "a tie" : `${better} by a ${margin} margin`;
      return `With this run as ${index === 0 ? "A" : "B"}, the judge said ${verdict}${reason ? `: ${reason}` : "."}`;
    });
    const tone = !outcome ? "unsure" : outcome === "win" ? "good" : outcome === "loss" ? "bad" : undefined;
    const reason = [`against ${against}`, ...said, detail].filter(Boolean).join("\n");
    add("pair", name, outcome ? OUTCOMES[outcome] : "unmeasured", tone, reason);
  }
  if (claim) {
    const reason = false_claim ? "it claimed success, and the run failed" : "what the agent said of its own work";
    add("claim", "claim", false_claim ? "false" : claim, false_claim ? "bad" : undefined, reason);
  }
  for (const [name, held] of Object.entries(record.observed ?? {})) {
    const result = held === null ? "unknown" : held ? "yes" : "no";
    add("observation", name, result, undefined, record.observed_details?.[name] ?? "");
  }
  return all;
}

function describeReason({ detail, quote, tests = [], failures = [] }: Assessment): string {
  const explained = new Set(failures.map(({ name }) => name));
  const unnamed = tests.filter(
    ({ name, status }) => status === "failed" && !detail.includes(name) && !explained.has(name),
  );
  const failed = unnamed.length > 0 && `Failed: ${joinSome(unnamed.map(({ name }) => clip(name, 120)))}`;
  return [detail, quote && `Quoted: ${quote}`, failed].filter(Boolean).join("\n");
}

/** Lists what a run used. A figure that the host did not report is never shown as zero. */
export function describeUsage(record: RunRecord): string[] {
  const { turns, calls, usage, usage_complete, cost_usd, seconds, stopped_early, attempts, replies = 0 } = record;
  const floor = usage_complete ? "" : "at least ";
  return [
    plural(turns, "turn"),
    replies > 0 && `${replies} ${replies === 1 ? "reply" : "replies"}`,
    calls !== null && plural(calls, "call"),
    `${formatCompact(seconds)} s`,
    usage
      ? `${floor}${formatCompact(usage.input)} tokens in (${formatCompact(usage.cached)} cached), ${formatCompact(usage.output)} out`
      : "tokens unknown",
    cost_usd !== null && floor + formatDollars(cost_usd),
    stopped_early && "stopped once its verdict was settled",
    attempts > 1 && plural(attempts, "attempt"),
    record.lost_attempts !== undefined && `${plural(record.lost_attempts, "attempt")} lost`,
  ].filter((part) => part !== false);
}

export function formatTurnTitle({ subagent, number, dropped, is_answer }: TimelineTurn): string {
  const aside = dropped ? ", which the host threw away" : is_answer ? ", the answer" : "";
  return `${subagent === null ? "Turn" : `Sub-agent ${subagent}, turn`} ${number}${aside}`;
}

export function classifyDiffLine(line: string): "added" | "removed" | "context" | "hunk" {
  return line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : line.startsWith(" ") ? "context" : "hunk";
}
