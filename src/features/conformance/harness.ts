// A throwaway project and home in which conformance trials run as real ones do, with the stand-in as their `base_url`.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findScratchRoot, SCRATCH_PREFIX } from "../../attempt/scratch.ts";
import type { BatchResult } from "../../batch/finish.ts";
import type { Progress } from "../../batch/progress.ts";
import { runTrial } from "../../batch/run.ts";
import type { Host } from "../../hosts/host.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Script } from "../../model/script.ts";
import { readResults } from "../../results/read.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import { play } from "../../stand-in/play.ts";
import { type ModelRequest, makeUpTokens, startStandIn } from "../../stand-in/server.ts";
import type { Reply, TokenCounts } from "../../stand-in/wire.ts";
import { planTrial } from "../../trial/plan.ts";
import type { CaseInput } from "../../trial/schema/case.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { fields } from "../../util/json.ts";
import { SKILL, SKILL_FILES, SKILLS } from "./fixture.ts";

export interface HarnessOptions {
  /** The model to ask for, if the host has no default when it is given a `base_url`. */
  model?: string;
  /** The PATH on which the host is looked for. Default: the process's. */
  path?: string;
  /** A cache folder, in which preflight results and unpacked hosts are kept from one check to the next. */
  cache?: string;
}

export interface HarnessCase extends Omit<CaseInput, "script"> {
  id: string;
  script: Script;
}

export interface HarnessTrial extends Partial<Omit<TrialFile, "cases">> {
  cases: HarnessCase[];
  earlyStop?: boolean;
  /** Sees each request, and may return a reply in place of the scripted one. */
  intercept?(request: CaseRequest, reply: Reply): Reply | undefined;
  /** Ends the batch when it would retry a run. */
  noRetry?: boolean;
  /** False leaves the token counts out of every response. */
  usage?: boolean;
}

/** A request that is part of a case's conversation. */
interface CaseRequest extends ModelRequest {
  case: string;
  at: number;
  /** The run's real folder. */
  folder(): string;
}

export interface HarnessResult extends BatchResult {
  records: Map<string, RunRecord>;
  requests: CaseRequest[];
  /** The tokens of every response that the stand-in gave, those to the host's side requests included. */
  served: (TokenCounts & { isSide: boolean })[];
  progress: Progress[];
}

export const KEY = "made-up-key-7f3a9c1e5b";

export class Harness {
  readonly host: Host;
  readonly model: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly #root = realpathSync(mkdtempSync(join(tmpdir(), "conformance-")));
  #trials = 0;

  constructor(host: Host, { model, path = process.env.PATH, cache }: HarnessOptions) {
    this.host = host;
    this.model = model;
    this.env = { PATH: path, HOME: join(this.#root, "home"), XDG_CACHE_HOME: cache, MADE_UP_KEY: KEY };
    this.write(SKILL_FILES);
    mkdirSync(join(this.#root, "home"));
  }

  write(files: Readonly<Record<string, string>>): void {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.#root, "project", path)), { recursive: true });
      writeFileSync(join(this.#root, "project", path), content);
    }
  }

  async run({ cases, earlyStop = false, intercept, noRetry, usage, ...rest }: HarnessTrial): Promise<HarnessResult> {
    const { host, model, env } = this;
    const remapsPaths = requireSandbox(env).remapsPaths;
    const trial = `${this.#root.slice(-6)}${++this.#trials}`;
    const markOf = ({ id }: HarnessCase): string => `mark-${trial}-${id}-end`;
    const requests: CaseRequest[] = [];
    const served: HarnessResult["served"] = [];
    const decideReply = (request: ModelRequest): Reply => {
      const one = cases.find((candidate) => request.prompt.includes(markOf(candidate)));
      if (!one || request.tools.length <= 1) return { parts: [{ text: "Done." }], usage };
      const folder = (): string => findRunFolder(markOf(one));
      const base = remapsPaths ? "/run/agent" : folder();
      const plugin = Object.values(rest.arms ?? {}).some((arm) => fields(arm).plugins) ? "kit" : undefined;
      const skill = (name = SKILL): string => `${base}/home/${plugin ? `plugins/${plugin}` : ".agents"}/skills/${name}`;
      const stage = {
        home: `${base}/home`,
        workspace: `${base}/workspace`,
        skill,
        plugin: () => plugin,
        mark: markOf(one),
      };
      const own: CaseRequest = { ...request, case: one.id, at: Date.now(), folder };
      requests.push(own);
      const reply = { ...play(one.script, request, host.dialect, stage), usage };
      return intercept?.(own, reply) ?? reply;
    };
    const standIn = await startStandIn((request) => {
      const reply = decideReply(request);
      const contents = reply.parts.filter((part) => "text" in part || "call" in part);
      if (!reply.refusal && reply.usage !== false)
        served.push({ ...makeUpTokens(request, contents), isSide: request.tools.length <= 1 });
      return reply;
    });
    try {
      const entry = {
        host: host.name,
        model,
        base_url: standIn.origin + host.dialect.basePath,
        api_key_env: "MADE_UP_KEY",
      };
      const written = cases.map((one) => {
        const { script, prompt = "Do the task.", ...keys } = one;
        return { should_trigger: true, ...keys, prompt: `${prompt} (${markOf(one)})`, files: { [markOf(one)]: "" } };
      });
      this.write({
        "trial.yaml": JSON.stringify({
          skill: `./${SKILL}`,
          workspace: "./workspace",
          hosts: [entry],
          arms: { skill: { skills: SKILLS } },
          repeats: 1,
          timeout: 180,
          ...rest,
          cases: written,
        }),
      });
      const plan = planTrial(join(this.#root, "project/trial.yaml"), {
        env,
        earlyStop,
        out: join(this.#root, `out-${trial}`),
      });
      const progress: Progress[] = [];
      const stop = new AbortController();
      const onProgress = (event: Progress): void => {
        progress.push(event);
        if (noRetry && event.type === "retry") stop.abort();
      };
      const result = await runTrial(plan, { jobs: 2, signal: stop.signal, onProgress });
      const records = new Map(readResults(result.folder).records.map((record) => [record.case, record]));
      return { ...result, records, requests, served, progress };
    } finally {
      await standIn.close();
    }
  }

  close(): void {
    removeFolder(this.#root);
  }
}

const found = new Map<string, string>();

/** Finds the folder of the run whose workspace began with a file of this name. */
function findRunFolder(mark: string): string {
  const holds = (folder: string): boolean => existsSync(join(folder, "workspace", mark));
  const known = found.get(mark);
  if (known && holds(known)) return known;
  const inside = (folder: string): string[] => {
    try {
      return readdirSync(folder)
        .filter((name) => name.startsWith(SCRATCH_PREFIX))
        .map((name) => join(folder, name));
    } catch {
      return [];
    }
  };
  const folder = inside(findScratchRoot()).flatMap(inside).find(holds);
  if (!folder) throw new Error(`No run's folder holds ${mark}.`);
  found.set(mark, folder);
  return folder;
}

export function getOnlyRecord({ records }: HarnessResult): RunRecord {
  const [record] = records.values();
  assert.ok(record, "no run was recorded");
  return record;
}

/** Lists the responses that a record's usage must cover. A host's own output may leave out its side requests. */
export function listCounted({ host }: Harness, { served }: HarnessResult): TokenCounts[] {
  return served.filter(({ isSide }) => host.wire || !isSide);
}
