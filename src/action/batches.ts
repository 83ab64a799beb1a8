// Runs what a change can affect of each trial, one trial after another and from one budget.
import { copyFileSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quoteGateTitle } from "../analysis/gates.ts";
import { describeAffected, listReasons } from "../analysis/since.ts";
import { resolveAccess } from "../attempt/login.ts";
import { createUser } from "../attempt/user.ts";
import { listLoggedIn } from "../hosts/login.ts";
import { getHost } from "../hosts/registry.ts";
import {
  allHosts,
  BlockedError,
  listGrants,
  type Plan,
  planTrial,
  renderMarkdown,
  renderTerminal,
  runTrial,
} from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import type { PastCheckout } from "../snapshot/past-checkout.ts";
import { findTestedArm } from "../trial/against.ts";
import type { Loaded } from "../trial/load.ts";
import { findAffected } from "../trial/since/index.ts";
import { errorMessage } from "../util/errors.ts";
import { shortPath } from "../util/paths.ts";
import { log, setOutput } from "./github.ts";
import type { ActionInputs } from "./inputs.ts";
import { createScratchFolder, installHosts } from "./install.ts";
import { classifyError, type Outcome, reportTrialResult } from "./outcome.ts";

export class Batches {
  readonly #inputs: ActionInputs;
  readonly #past: PastCheckout;
  readonly #signal: AbortSignal;
  readonly #folder = createScratchFolder();
  readonly #spent = { usd: 0, tokens: 0 };
  #count = 0;

  constructor(inputs: ActionInputs, past: PastCheckout, signal: AbortSignal) {
    this.#inputs = inputs;
    this.#past = past;
    this.#signal = signal;
  }

  /** Runs `source`, a trial file or the folder of a skill with evals. Returns null if no case of it can be affected. */
  async run(source: string, loaded: Loaded): Promise<Outcome | null> {
    try {
      this.#signal.throwIfAborted();
      const plan = this.#plan(source, loaded);
      if (!plan) {
        for (const note of loaded.sources.notes) log(`Note on ${shortPath(source)}: ${note}`);
        return null;
      }
      const { since } = plan.trial;
      const lines = since ? [`${shortPath(source)}: ${describeAffected(since)}`, ...listReasons(since)] : [];
      log(lines.join("\n  "));
      const { result, summary } = await this.#runBatch(source, plan);
      return { result, summary: [lines.map(escapeMarkdown).join("\n- "), ...summary] };
    } catch (error) {
      const result = this.#signal.aborted ? "interrupted" : classifyError(error);
      return reportTrialResult(source, result, errorMessage(error));
    }
  }

  #plan(source: string, loaded: Loaded): Plan | null {
    const { rehearse, model, judge, repeats } = this.#inputs;
    const label = shortPath(source).replace(/\.ya?ml$/, "");
    const past = this.#past;
    // The change is looked at first, so that a trial which it cannot affect fails on none of the other inputs.
    const scope = { since: past.commit.slice(0, 12), past };
    if (findAffected(source, loaded, createUser(process.env), scope)?.since.cases.length === 0) return null;
    // The file names in an uploaded artefact allow only a few kinds of character.
    const name = `${++this.#count}-${label.replace(/[^\w-]+/g, "-").slice(-80)}`;
    const hosts = this.#inputs.hosts ?? (loaded.trial.hosts.length > 0 || rehearse ? undefined : findHostsWithKeys());
    const out = join(this.#folder, "results", name);
    const against = findTestedArm(loaded) && past.commit;
    const plan = planTrial(source, { ...scope, against, hosts, model, judge, repeats, rehearse, out });
    return plan.runs > 0 ? plan : null;
  }

  async #runBatch(source: string, plan: Plan): Promise<Outcome> {
    const { rehearse, maxCost = Infinity, maxTokens = Infinity } = this.#inputs;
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
      copyFileSync(report, join(reports, `${basename(dirname(report))}.html`));
      setOutput("reports", reports);
    }
    const result = this.#signal.aborted ? "interrupted" : complete ? (summary.gated ?? "passed") : "incomplete";
    const gates = summary.gates.filter(({ state }) => state !== "passed");
    const reasons = [
      ...stops.map(({ message }) => message),
      ...gates.map((one) => `${quoteGateTitle(one)}: ${one.detail}`),
    ];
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
