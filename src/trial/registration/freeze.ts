// A trial file's design as hashes, and what differs between two of them.

import { type Amendment, type Hashes, type Registered, subjectOf } from "../../model/registration.ts";
import type { Arm, Case, HostEntry } from "../../model/trial.ts";
import type { PlannedCell } from "../../results/manifest.ts";
import { hashOf, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { applies, repeatsOf } from "../cells.ts";
import { hostEntry } from "../hosts.ts";
import { hypothesesOf } from "../hypotheses.ts";
import type { Loaded } from "../load.ts";
import { type Sample, sampleOf } from "../sample.ts";

/** The trial as its file has it, before any flag. */
export type Written = Pick<Loaded, "trial" | "file"> & { sample: Sample };

/** The cells that the file asks for. `hosts` stand in where it names none. */
export function writtenCells({ trial, sample }: Written, hosts: readonly HostEntry[]): PlannedCell[] {
  const ids = trial.cases.map(({ id }) => id);
  const chosen = sample.size === null ? new Set(ids) : sampleOf(ids, sample.size, sample.strata, trial.seed);
  return (trial.hosts.length > 0 ? trial.hosts : hosts).flatMap((host) =>
    trial.arms.flatMap((arm) =>
      trial.cases
        .filter((one) => chosen.has(one.id) && applies(trial, one, arm, host))
        .map((one) => ({
          case: one.id,
          arm: arm.name,
          host: host.name,
          key: "",
          repeats: repeatsOf(trial, one, arm, host),
        })),
    ),
  );
}

/** Nothing of this machine is in it: no path, port, key or installed host. */
export function freeze(written: Written): Hashes {
  const { trial, sample } = written;
  const anyHost = distinct(["any", ...trial.arms.flatMap(({ only }) => only.hosts ?? [])]).map(hostEntry);
  const cells = writtenCells(written, anyHost);
  const analysis = {
    repeats: trial.repeats,
    seed: trial.seed,
    sample: sample.size && distinct(cells.map((cell) => cell.case)).sort(),
    judge: trial.judge && hostParts(trial.judge),
    home: trial.home,
    sandbox: trial.sandbox.workspace,
  };
  const subjects: [string, object][] = [
    ["analysis", analysis],
    ...hypothesesOf({ trial, cells }).map((one): [string, object] => [subjectOf(one), { family: one.family }]),
    ...trial.gates.map((one): [string, object] => [subjectOf(one), { rule: one.rule }]),
    ...trial.hosts.map((one): [string, object] => [`host ${one.name}`, hostParts(one)]),
    ...trial.arms.map((one): [string, object] => [`arm ${one.name}`, armParts(one)]),
    ...trial.observe.map((one): [string, object] => [`observation ${one.name}`, { condition: one }]),
    ...trial.cases.map((one): [string, object] => [`case ${one.id}`, caseParts(one)]),
  ];
  return Object.fromEntries(
    subjects.sort(([a], [b]) => (a < b ? -1 : 1)).map(([subject, parts]) => [subject, hashed(parts)]),
  );
}

/** A part that says nothing is left out, so a later option keeps old registrations good. */
function hashed(parts: object): Record<string, string> {
  const said = Object.entries(parts).filter(
    ([, value]) => !/^(null|undefined|false|\[\]|\{\})$/.test(`${JSON.stringify(value)}`),
  );
  return mapValues(Object.fromEntries(said), hashOf);
}

const portless = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value).replace(/(\b\w+:\/\/[^/"\s]*?):\d+(?=[/"\\\s])/g, "$1"));

const keyless = (values: Readonly<Record<string, string>>): Record<string, string> =>
  mapValues(values, (value, name) => (/(key|token|secret|password|authorization)$/i.test(name) ? "" : value));

const sorted = <T>(items: readonly T[], nameOf: (item: T) => string): T[] =>
  items.toSorted((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)));

function hostParts({ name, api_key_env, base_url, ...parts }: HostEntry): object {
  return { ...parts, base_url: portless(base_url) };
}

function armParts({ name, skills, plugins, hooks, mcp, scripts, env, settings, only, ...parts }: Arm): object {
  const servers = mapValues(mcp, (one) =>
    "url" in one ? { ...one, headers: keyless(one.headers) } : { ...one, env: keyless(one.env) },
  );
  return {
    ...parts,
    skills: sorted(skills, (one) => one.name),
    plugins: sorted(plugins, (one) => one.name),
    hooks: portless(sorted(hooks, (one) => one.event)),
    mcp: portless(servers),
    scripts: scripts.toSorted(),
    env: portless(keyless(env)),
    settings: portless(settings),
    only: mapValues(only, (names) => names?.toSorted()),
  };
}

/** A rehearsal's script is no part of the design, and a workspace counts by what it holds. */
function caseParts({ id, origin, scripts, skill, tags, ...parts }: Case): object {
  return { ...parts, skill: skill?.name, tags: tags.toSorted() };
}

/** The design that the amendments have led to. */
export function inForce({ hashes, amendments }: Registered): Hashes {
  const all = new Map([hashes, ...amendments.map((one) => one.hashes)].flatMap((one) => Object.entries(one)));
  return Object.fromEntries([...all].flatMap(([subject, parts]) => (parts ? [[subject, parts]] : [])));
}

const WORDS: Record<string, string> = { checks: "checks or hidden files", expectation: "trigger expectation" };

export function differences(before: Hashes, now: Hashes): Pick<Amendment, "changes" | "hashes"> {
  const found: Pick<Amendment, "changes" | "hashes"> = { changes: [], hashes: {} };
  for (const subject of distinct([...Object.keys(before), ...Object.keys(now)])) {
    const [was, is] = [before[subject], now[subject]];
    const parts = Object.keys({ ...was, ...is }).filter((part) => was?.[part] !== is?.[part]);
    if (was && is && parts.length === 0) continue;
    const change = !was ? "added" : !is ? "removed" : `${parts.map((part) => WORDS[part] ?? part).join(", ")} changed`;
    found.changes.push(`${subject}: ${change}`);
    found.hashes[subject] = is ?? null;
  }
  return found;
}
