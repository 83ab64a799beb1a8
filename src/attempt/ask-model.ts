// Sends one prompt to one model through its host, with no tools and no skills, so that the host's login is enough.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildEmptyJob, type Job } from "../model/job.ts";
import type { Spend } from "../model/record.ts";
import type { HostEntry } from "../model/trial.ts";
import { createTextScrubber } from "../results/scrub.ts";
import { removeFolder } from "../snapshot/tree.ts";
import { type Cost, computeCost, type ListPrices, sumSpends } from "../trace/cost.ts";
import { findFinalAnswer, type Trace } from "../trace/trace.ts";
import { BlockedError } from "../util/errors.ts";
import { attempt } from "./attempt.ts";
import { EVIDENCE_FILES, readEvidence } from "./evidence.ts";
import { type Failure, findFailure } from "./failure.ts";
import { countSentImages, type PromptImage } from "./images.ts";
import type { Machine } from "./machine.ts";

export interface ModelPrompt {
  entry: HostEntry;
  prompt: string;
  /** The host must be one that can attach them. */
  images?: readonly PromptImage[];
  home: Job["home"];
  /** If set, the stand-in answers with this text, and nothing else is contacted. */
  scripted?: string;
  /** The trial's timeout for a run, in seconds. A slow model that needs a long one there needs it here too. */
  timeout?: number;
}

export interface AskContext {
  machine: Machine;
  signal: AbortSignal;
  budget: {
    /** Why nothing more may be spent, or null. */
    readonly reached: string | null;
    startMeter(): (trace: Trace, cost: Cost | null) => unknown;
    requireMeasurable(trace: Trace, cost: Cost | null, isPaid: boolean): void;
  };
  listPrices: ListPrices | null;
}

/**
 * `spent` covers every try. `stopped` says why the model was not asked, or not waited for. `lacksImages` means that
 * the host left some of the images out of its request.
 */
export type ModelAnswer = { spent: Spend } & (
  | { text: string; lacksImages?: boolean }
  | { failure: Failure }
  | { stopped: string }
);

const LEAST_TIMEOUT_SECONDS = 600;
const RETRIES = 2;
const LONGEST_WAIT_SECONDS = 60;

/** Asks the model, and tries again after a rate limit or a provider's error that a short wait may clear. */
export async function askModel(request: ModelPrompt, asking: AskContext): Promise<ModelAnswer> {
  const { signal, budget } = asking;
  const spends: Spend[] = [];
  for (let retries = 0; ; retries++) {
    const stopped = signal.aborted ? "it was interrupted." : budget.reached;
    if (stopped) return { stopped, spent: sumSpends(spends) };
    const { text, failure, retryAfter, spent, wasInterrupted, lacksImages } = await askOnce(request, asking);
    if (spent) spends.push(spent);
    if (!failure) return { text, spent: sumSpends(spends), ...(lacksImages && { lacksImages }) };
    if (signal.aborted || (wasInterrupted && budget.reached)) continue;
    const seconds = Math.max(retryAfter ?? 0, 0.5 * 2 ** retries);
    const isTransient =
      (failure.kind === "rate-limit" || failure.kind === "provider") && seconds <= LONGEST_WAIT_SECONDS;
    if (!isTransient || retries === RETRIES) return { failure, spent: sumSpends(spends) };
    await sleep(seconds * 1000, undefined, { signal }).catch(() => {});
  }
}

interface SingleAnswer {
  text: string;
  failure: Failure | null;
  retryAfter?: number | null;
  spent?: Spend;
  wasInterrupted?: boolean;
  lacksImages?: boolean;
}

async function askOnce(
  request: ModelPrompt,
  { machine, signal, budget, listPrices }: AskContext,
): Promise<SingleAnswer> {
  const { entry, scripted, images = [] } = request;
  const job = buildBareJob(request);
  const letOthersStart = await machine.renewals.waitToStart(job);
  try {
    const direct = scripted === undefined ? undefined : () => ({ parts: [{ text: scripted }] });
    const meter = budget.startMeter();
    const getCost = (trace: Trace): Cost | null => (job.script ? null : computeCost(trace, entry.price, listPrices));
    const { evidence, secrets } = await attempt(job, machine, {
      signal,
      direct,
      images,
      maySpend: () => budget.reached === null,
      onTrace: (trace) => meter(trace, getCost(trace)),
    });
    const { outcome, trace, stderr } = readEvidence(evidence);
    const sent = images.length > 0 ? countSentImages(join(evidence, EVIDENCE_FILES.wire)) : null;
    removeFolder(evidence);
    const cost = getCost(trace);
    meter(trace, cost);
    budget.requireMeasurable(trace, cost, !job.script);
    const scrub = createTextScrubber(secrets);
    const text = findFinalAnswer(trace);
    const unanswered: Failure =
      outcome.ending === "timeout"
        ? { kind: "silent", message: `The model had not answered when the time ran out, after ${job.timeout} s.` }
        : { kind: "host", message: "The host ended without the model's answer." };
    const failure = findFailure(outcome, trace, scrub(stderr)) ?? (trace.end ? null : unanswered);
    const tokens = trace.tokens && trace.tokens.input + trace.tokens.output;
    // A request that was refused outright used nothing.
    const wasUsed = tokens !== null || trace.turns.length > 0;
    return {
      text: scrub(removeThinking(text ?? "")),
      failure: failure && { ...failure, message: scrub(failure.message) },
      retryAfter: trace.retryAfter,
      wasInterrupted: outcome.ending === "interrupted",
      lacksImages: sent !== null && sent < images.length,
      spent: wasUsed ? { tokens, cost_usd: cost?.usd ?? null, partial: !trace.tokensComplete } : undefined,
    };
  } catch (error) {
    // This happens if, for example, the user's saved login has expired since it was checked.
    if (error instanceof BlockedError) return { text: "", failure: { kind: "auth", message: error.message } };
    throw error;
  } finally {
    letOthersStart();
  }
}

/**
 * Removes the reasoning that some servers leave in a reply, where a first guess could be taken for the answer. The
 * opening tag is missing if the server's template wrote it, and the closing tag if the model never got that far.
 */
export function removeThinking(reply: string): string {
  const tagged = /^\s*(?:<(think|thinking)>.*?(?:<\/\1>|$)|\[THINK\].*?(?:\[\/THINK\]|$))/s;
  // A tag that a JSON answer only quotes is never on a line by itself.
  const openedByTemplate = /^.*?(?<=^|\n)<\/think>(?=\r?\n|$)/s;
  return reply.replace(tagged.test(reply) ? tagged : openedByTemplate, "");
}

function buildBareJob({ entry, prompt, home, scripted, timeout = 0 }: ModelPrompt): Job {
  return {
    ...buildEmptyJob(entry.host),
    host: entry,
    prompt,
    home,
    bare: true,
    script: scripted === undefined ? null : [[{ say: scripted }]],
    timeout: Math.max(timeout, LEAST_TIMEOUT_SECONDS),
    sandbox: { read: [], write: [], copy: [], workspace: "read-only" },
  };
}
