// Runs trials one after another, each once, from one budget.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { resolveAccess } from "../attempt/login.ts";
import { userOf } from "../attempt/user.ts";
import { hostNamed } from "../hosts/registry.ts";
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
import { errorMessage } from "../model/errors.ts";
import { shortPath } from "../model/paths.ts";
import { escaped } from "../report/markdown.ts";
import { testedArm } from "../trial/against.ts";
import { loadTrial } from "../trial/load.ts";
import { annotate, log, setOutput } from "./github.ts";
import type { Inputs } from "./inputs.ts";
import { install, scratchFolder } from "./install.ts";
import { type Outcome, type Result, resultOfError } from "./outcome.ts";

export interface Tried extends Outcome {
  source: string;
}

export class Batches {
  readonly #inputs: Inputs;
  readonly #base: string;
  readonly #signal: AbortSignal;
  readonly #folder = scratchFolder();
  readonly #tried = new Map<string, Tried>();
  readonly #spent = { usd: 0, tokens: 0 };

  constructor(inputs: Inputs, base: string, signal: AbortSignal) {
    this.#inputs = inputs;
    this.#base = base;
    this.#signal = signal;
  }

  /** `source` is a trial file, or the skill's folder for its evals. Null if that is no trial of `skill`. */
  async run(source: string, skill: string): Promise<Tried | null> {
    let outcome: Outcome;
    try {
      if (source === skill && !importTrial(skill)) return null;
      const loaded = loadTrial(source, userOf(process.env));
      const tested = testedArm(loaded)?.tested ?? [];
      if (!tested.some((one) => join(one.folder, one.skill.plugin?.path ?? "") === skill)) return null;
      outcome = this.#tried.get(source) ?? (await this.#batch(source, loaded.trial.hosts.length > 0));
    } catch (error) {
      const result = this.#signal.aborted ? "interrupted" : resultOfError(error);
      outcome = this.#tried.get(source) ?? told(source, result, errorMessage(error));
    }
    const tried = this.#tried.get(source) ?? { ...outcome, source };
    this.#tried.set(source, tried);
    return tried;
  }

  async #batch(source: string, namesHosts: boolean): Promise<Outcome> {
    this.#signal.throwIfAborted();
    const { rehearse, model, judge, repeats, maxCost = Infinity, maxTokens = Infinity } = this.#inputs;
    const label = shortPath(source).replace(/\.ya?ml$/, "");
    // An artefact takes few characters in a name.
    const name = `${this.#tried.size + 1}-${label.replace(/[^\w-]+/g, "-").slice(-80)}`;
    const hosts = this.#inputs.hosts ?? (namesHosts || rehearse ? undefined : hostsWithKeys());
    const out = join(this.#folder, "results", name);
    const plan = planTrial(source, { against: this.#base, hosts, model, judge, repeats, rehearse, out });
    const lacking = rehearse ? [] : lackingLogins(plan);
    if (lacking.length === plan.trial.hosts.length) {
      const cause = "Not run: there is no key. A pull request from a fork gets no secrets.";
      return told(source, "skipped", [cause, ...lacking].join("\n"));
    }
    const [usd, tokens] = [maxCost - this.#spent.usd, maxTokens - this.#spent.tokens];
    if (usd <= 0 || tokens <= 0)
      return told(source, "incomplete", "Not run: the budget is spent. Raise max-cost or max-tokens.");
    if (this.#inputs.install) install([...plan.trial.hosts, plan.trial.judge].flatMap((entry) => entry?.host ?? []));

    // Whoever wrote the workflow has agreed to what its trials ask for, as with --yes. The log says what that is.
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
        notes.push(`> ${escaped(progress.message)}`);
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
    const why = result === "passed" ? [] : told(source, result, [`Result: ${result}.`, ...reasons].join("\n")).summary;
    return { result, summary: [renderMarkdown(summary), ...why, ...notes] };
  }
}

function told(source: string, result: Result, message: string): Outcome {
  const level = result === "skipped" ? "notice" : result === "inconclusive" ? "warning" : "error";
  annotate(level, message, { title: `skilltrial: ${shortPath(source)}` });
  return { result, summary: [`> **${escaped(shortPath(source))}**: ${escaped(message)}`] };
}

/** On a runner no host is installed yet, so the keys alone say which are meant. */
function hostsWithKeys(): string[] | undefined {
  const user = userOf(process.env);
  const names = allHosts().flatMap((host) => (host.login.find(user) ? host.name : []));
  return names.length > 0 ? names : undefined;
}

function lackingLogins({ trial, user }: Plan): string[] {
  return trial.hosts.flatMap((entry) => {
    try {
      resolveAccess(entry, hostNamed(entry.host), user, trial.home);
      return [];
    } catch (error) {
      if (error instanceof BlockedError) return [error.message];
      throw error;
    }
  });
}
