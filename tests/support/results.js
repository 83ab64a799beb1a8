// Made-up results, which cost no host.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runId } from "../../src/model/record.ts";
import { hashJson } from "../../src/util/json.ts";

const SKILL = { name: "greet", input: "0123456789abcdef" };
const RULES = { contains: ["done"], excludes: [], matches: [], schema: null };
const EVERYWHERE = { cases: null, tags: null, hosts: null, pool: false };

/** A cell's runs, of which the first `hits` pass. */
export const passes = (hits, runs) => Array.from({ length: runs }, (_, index) => index < hits);

/** An arm's cells, for the cases c1, c2 and so on. */
export const casesOf = (count, runsOf) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`c${index + 1}`, runsOf(index)]));

/**
 * What `readResults` would give. `arms` is `{ ARM: { CASE: [run, ...] } }`, on the host `claude`; for more hosts give
 * null and `hosts: { HOST: arms }`. A run is true or false (its `pass`), a verdict, "error", null (not made yet), or a
 * record's own fields. A case's checks and expectation follow from its runs, and every arm but `none` has the skill.
 * `cases`, `trial` and `manifest` are laid over those parts; `gates` and `compare` are as resolved, less their defaults.
 */
export function madeUp(arms, options = {}) {
  const { hosts = { claude: arms }, cases = {}, gates = [], compare = null, rehearsal = false } = options;
  const grid = Object.entries(hosts).flatMap(([host, own]) =>
    Object.entries(own).flatMap(([arm, cells]) =>
      Object.entries(cells).map(([id, runs]) => ({
        cell: { case: id, arm, host, key: hashJson([id, arm, host]), repeats: runs.length },
        runs,
      })),
    ),
  );
  const names = (key) => [...new Set(grid.map(({ cell }) => cell[key]))];
  const records = grid.flatMap(({ cell, runs }) =>
    runs.flatMap((run, index) => (run === null ? [] : [recordOf(cell, index + 1, rehearsal, fieldsOf(run))])),
  );
  const byCase = new Map(names("case").map((id) => [id, []]));
  for (const record of records) byCase.get(record.case).push(record);
  const observed = [...new Set(records.flatMap((record) => Object.keys(record.observed)))];
  const trial = {
    ...{ seed: 1, repeats: 3, home: "fresh", judge: null },
    sandbox: { read: [], write: [], copy: [], workspace: "write" },
    hosts: names("host").map(hostOf),
    arms: names("arm").map(armOf),
    cases: [...byCase].map(([id, own]) => ({ ...caseOf(id, own), ...cases[id] })),
    observe: observed.map((name) => ({ name, dimension: "process", kind: "answer", rules: RULES })),
    compare:
      compare?.map((one) => ({
        ...EVERYWHERE,
        measure: "pass",
        alternative: "two-sided",
        family: "default",
        ...one,
      })) ?? null,
    gates: gates.map((one) => ({ ...EVERYWHERE, arm: "skill", measure: "pass", bound: null, over: null, ...one })),
    ...options.trial,
  };
  const batch = {
    ...{ number: 1, started: "2026-01-01T00:00:00.000Z", ended: "2026-01-01T00:10:00.000Z", stopped: null },
    ...{ sandbox: "bubblewrap", early_stop: true },
    host_versions: Object.fromEntries(names("host").map((host) => [host, "1.0.0"])),
  };
  const manifest = {
    ...{ format: 1, skilltrial: "0.1.0", rehearsal, file: null, trial, batches: [batch] },
    cells: grid.map(({ cell }) => cell),
    listings: names("host").flatMap((host) =>
      names("arm").map((arm) => ({ host, arm, name_only: [], others: [], own_settings: [] })),
    ),
    ...options.manifest,
  };
  return { folder: "/made-up", manifest, records, setAside: 0 };
}

/** Writes them as a results folder, with records and no evidence. */
export function writeResults(folder, { manifest, records }) {
  const files = [
    ["trial.json", manifest],
    ...records.map((record) => [join("runs", record.id, "record.json"), record]),
  ].map(([path, value]) => [path, JSON.stringify(value)]);
  files.push(["records.jsonl", records.map((record) => `${JSON.stringify(record)}\n`).join("")]);
  for (const [path, text] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

function fieldsOf(run) {
  if (run === "error") return { status: "error", error: { kind: "provider", message: "500" } };
  return typeof run === "boolean" ? { pass: run } : typeof run === "string" ? { trigger: run } : run;
}

function recordOf(cell, repeat, rehearsal, given) {
  const { pass = null, trigger = null, usage = { input: 900, cached: 0, output: 100 }, cost_usd = 0.01 } = given;
  const loaded = trigger === null || trigger === "unknown" ? null : !/^(missed|clean)/.test(trigger);
  // Spreads would give each record a shape of its own, and make thousands of them slow to read.
  const record = {
    format: 1,
    id: runId(cell.key, repeat),
    case: cell.case,
    arm: cell.arm,
    host: cell.host,
    repeat,
    batch: 1,
    rehearsal,
    status: "ok",
    error: null,
    should_trigger: trigger && !["clean", "misfired"].includes(trigger),
    trigger,
    reason: null,
    moment_turn: null,
    pages: [],
    loaded,
    pass,
    hard_pass: pass,
    skills: loaded ? [{ name: SKILL.name, turn: 1, share: 1, failed: false, via: "tool", subagent: false }] : [],
    checks:
      pass === null
        ? []
        : [{ name: "tests", dimension: "outcome", pass, detail: pass ? "it holds" : 'the answer lacks "done"' }],
    observed: {},
    observed_details: {},
    claim: null,
    false_claim: null,
    turns: 2,
    calls: 1,
    usage,
    usage_complete: true,
    cost_usd,
    cost_source: cost_usd === null ? null : "host",
    seconds: 10,
    spent: { tokens: usage && usage.input + usage.output, cost_usd, partial: false },
    stopped_early: false,
    judge_spent: null,
    attempts: 1,
    pending: null,
    model: "model-1",
    host_version: "1.0.0",
    sandbox: "bubblewrap",
    unknown_lines: 0,
    scoring: "",
  };
  return Object.assign(record, given);
}

function caseOf(id, records) {
  const should_trigger = records.find((record) => record.should_trigger !== null)?.should_trigger ?? null;
  const checks = records.find((record) => record.checks.length > 0)?.checks ?? [];
  return {
    ...{ id, prompt: `Do the ${id} task.`, tags: [], workspace: [], skill: SKILL, output_schema: null },
    expectation: should_trigger === null ? null : { should_trigger, before: "default", then_reads: [] },
    checks: checks.map(({ name, dimension }) => ({ name, dimension, kind: "answer", rules: RULES })),
    claim: records.some(({ false_claim }) => false_claim !== null),
    ...{ stubs: {}, repeats: null, timeout: 600, scripts: {} },
  };
}

const hostOf = (name) => ({
  ...{ name, host: name, model: null, effort: null },
  ...{ base_url: null, api_key_env: null, price: null, repeats: null },
});

const armOf = (name) => ({
  ...{ name, skills: name === "none" ? [] : [{ ...SKILL, install: "home" }], plugins: [], instructions: null },
  ...{ hooks: [], mcp: {}, scripts: [], env: {}, prompt_prefix: null, files: [], model: {}, effort: {}, settings: {} },
  ...{ repeats: null, only: { hosts: null, cases: null, tags: null } },
});
