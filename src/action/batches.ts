// Runs the trials of the changed skills one after another, from one budget. A trial of several skills runs once.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { resolveAccess } from "../attempt/login.ts";
import { createUser } from "../attempt/user.ts";
import { listLoggedIn } from "../hosts/login.ts";
import { getHost } from "../hosts/registry.ts";
import {
  allHosts,
  BlockedError,
  importTrial,
  listGrants,
  type Plan,
  planTrial,
  renderMarkdown,
  renderTerminal,
  runTrial,
} from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import { findTestedArm } from "../trial/against.ts";
import { loadTrial } from "../trial/load.ts";
import { errorMessage } from "../util/errors.ts";
import { shortPath } from "../util/paths.ts";
import { log, setOutput } from "./github.ts";
import type { ActionInputs } from "./inputs.ts";
import { createScratchFolder, installHosts } from "./install.ts";
import { classifyError, type Outcome, reportTrialResult } from "./outcome.ts";

export interface TrialOutcome extends Outcome {
  source: string;
}

export class Batches {
  readonly #inputs: ActionInputs;
  readonly #base: string;
  readonly #signal: AbortSignal;
  readonly #folder = createScratchFolder();
  readonly #outcomes = new Map<string, TrialOutcome>();
  readonly #spent = { usd: 0, tokens: 0 };

  constructor(inputs: ActionInputs, base: string, signal: AbortSignal) {
    this.#inputs = inputs;
    this.#base = base;
    this.#signal = signal;
  }

  /** Runs `source`, a trial file or the folder of a skill with evals. Returns null if it does not test `skill`. */
  async run(source: string, skill: string): Promise<TrialOutcome | null> {
    let outcome: Outcome;
    try {
      if (source === skill && !importTrial(skill)) return null;
      const loaded = loadTrial(source, createUser(process.env));
      const tested = findTestedArm(loaded)?.tested ?? [];
      if (!tested.some((one) => join(one.folder, one.skill.plugin?.path ?? "") === skill)) return null;
      outcome = this.#outcomes.get(source) ?? (await this.#runBatch(source, loaded.trial.hosts.length > 0));
    } catch (error) {
      const result = this.#signal.aborted ? "interrupted" : classifyError(error);
      outcome = this.#outcomes.get(source) ?? reportTrialResult(source, result, errorMessage(error));
    }
    const result = this.#outcomes.get(source) ?? { ...outcome, source };
    this.#outcomes.set(source, result);
    return result;
  }

  async #runBatch(source: string, namesHosts: boolean): Promise<Outcome> {
    this.#signal.throwIfAborted();
    const { rehearse, model, judge, repeats, maxCost = Infinity, maxTokens = Infinity } = this.#inputs;
    const label = shortPath(source).replace(/\.ya?ml$/, "");
    // The file names in an uploaded artefact allow only a few kinds of character.
    const name = `${this.#outcomes.size + 1}-${label.replace(/[^\w-]+/g, "-").slice(-80)}`;
    const hosts = this.#inputs.hosts ?? (namesHosts || rehearse ? undefined : findHostsWithKeys());
    const out = join(this.#folder, "results", name);
    const plan = planTrial(source, { against: this.#base, hosts, model, judge, repeats, rehearse, out });
    const loginErrors = rehearse ? [] : listLoginErrors(plan);
    if (loginErrors.length === plan.trial.hosts.length) {
      const cause = "Not run: there is no key. A pull request from a fork gets no secrets.";
      return reportTrialResult(source, "skipped", [cause, ...loginErrors].join("\n"));
    }
    const [usd, tokens] = [maxCost - this.#spent.usd, maxTokens - this.#spent.tokens];
    if (usd <= 0 || tokens <= 0)
      return reportTrialResult(source, "incomplete", "Not run: the budget is spent. Raise max-cost or max-tokens.");
    if (this.#inputs.install)
      installHosts([...plan.trial.hosts, plan.trial.judge].flatMap((entry) => entry?.host ?? []));

    // Whoever wrote the workflow has agreed to its trials' grants, as with --yes, so they are only logged.
    for (const { text } of listGrants(plan)) log(`Allowed for ${shortPath(source)}: ${text}`);
    const notes: string[] = [];
    const { summary, report, stops, complete, spent } = await runTrial(plan, {
      maxCost: Number.isFinite(usd) ? usd : undefined,
      maxTokens: Number.isFinite(tokens) ? tokens : undefined,
      signal: this.#signal,
      onProgress: (progress) => {
        if (progress.type === "run") log(`Ran ${progress.run}`);
        if (progress.type !== "note") return;
        log(`Note: ${progress.message}`);
        notes.push(`> ${escapeMarkdown(progress.message)}`);
      },
    });
    this.#spent.usd += spent.usd;
    this.#spent.tokens += spent.tokens;
    log(renderTerminal(summary, { colour: false }));
    setOutput("results", join(this.#folder, "results"));
    if (report) {
      const reports = join(this.#folder, "reports");
      mkdirSync(reports, { recursive: true });
      copyFileSync(report, join(reports, `${name}.html`));
      setOutput("reports", reports);
    }
    const result = this.#signal.aborted ? "interrupted" : complete ? (summary.gated ?? "passed") : "incomplete";
    const gates = summary.gates.filter(({ state }) => state !== "passed");
    const reasons = [...stops.map(({ message }) => message), ...gates.map((one) => `${one.title}: ${one.detail}`)];
    const why =
      result === "passed"
        ? []
        : reportTrialResult(source, result, [`Result: ${result}.`, ...reasons].join("\n")).summary;
    return { result, summary: [renderMarkdown(summary), ...why, ...notes] };
  }
}

/** No host is installed on a fresh runner, so the keys in the environment say which hosts the workflow means. */
function findHostsWithKeys(): string[] | undefined {
  // Workflows set these for `gh`, forks too, and they reach Copilot only with a permission that few workflows give.
  const { GITHUB_TOKEN, GH_TOKEN, ...env } = process.env;
  const user = createUser(env);
  const names = listLoggedIn(allHosts(), user).map(({ name }) => name);
  return names.length > 0 ? names : undefined;
}

function listLoginErrors({ trial, user }: Plan): string[] {
  return trial.hosts.flatMap((entry) => {
    try {
      resolveAccess(entry, getHost(entry.host), user, trial.home);
      return [];
    } catch (error) {
      if (error instanceof BlockedError) return [error.message];
      throw error;
    }
  });
}
