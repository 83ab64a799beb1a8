// Hashes a trial's design part by part, and lists the differences between two sets of hashes.
import { type Amendment, formatSubjectName, type Hashes, type Registered } from "../../model/registration.ts";
import type { Arm, Case, HostEntry } from "../../model/trial.ts";
import type { PlannedCell } from "../../results/manifest.ts";
import { hashJson, mapValues } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { listGrid } from "../cells.ts";
import { toHostEntry } from "../hosts.ts";
import { listHypotheses } from "../hypotheses.ts";
import type { Loaded } from "../load.ts";
import { drawSample, type SampleSettings } from "../sample.ts";

/** The trial as its file has it, before any flag is applied. */
export type WrittenTrial = Pick<Loaded, "trial" | "file"> & { sample: SampleSettings };

/** Lists the cells that the file asks for. `hosts` is used if the file names none. */
export function listWrittenCells({ trial, sample }: WrittenTrial, hosts: HostEntry[]): PlannedCell[] {
  const ids = trial.cases.map(({ id }) => id);
  const chosen = drawSample(ids, sample.size ?? ids.length, sample.strata, trial.seed);
  const cases = trial.cases.filter(({ id }) => chosen.has(id));
  return listGrid({ ...trial, cases, hosts: trial.hosts.length > 0 ? trial.hosts : hosts }).map(({ cell }) => cell);
}

/** The hashes depend on nothing of this machine: no path, port, key or installed host. */
export function hashDesign(written: WrittenTrial): Hashes {
  const { trial, sample } = written;
  const anyHost = distinct(["any", ...trial.arms.flatMap(({ only }) => only.hosts ?? [])]).map(toHostEntry);
  const cells = listWrittenCells(written, anyHost);
  const analysis = {
    repeats: trial.repeats,
    sequential: trial.sequential,
    seed: trial.seed,
    sample: sample.size && distinct(cells.map((cell) => cell.case)).sort(),
    judge: trial.judge && pickHostParts(trial.judge),
    home: trial.home,
    sandbox: trial.sandbox.workspace,
    network: trial.sandbox.network?.toSorted(),
  };
  const subjects: [string, object][] = [
    ["analysis", analysis],
    ...listHypotheses({ trial, cells }).map((one): [string, object] => [
      formatSubjectName(one),
      { family: one.family },
    ]),
    ...trial.gates.map((one): [string, object] => [formatSubjectName(one), { rule: one.rule }]),
    ...trial.hosts.map((one): [string, object] => [`host ${one.name}`, pickHostParts(one)]),
    ...trial.arms.map((one): [string, object] => [`arm ${one.name}`, pickArmParts(one)]),
    ...trial.observe.map((one): [string, object] => [`observation ${one.name}`, { condition: one }]),
    ...trial.cases.map((one): [string, object] => [`case ${one.id}`, pickCaseParts(one)]),
  ];
  return Object.fromEntries(
    subjects.sort(([a], [b]) => (a < b ? -1 : 1)).map(([subject, parts]) => [subject, hashParts(parts)]),
  );
}

/** Empty parts are left out, so that adding an option to skilltrial does not invalidate old registrations. */
function hashParts(parts: object): Record<string, string> {
  const nonEmpty = Object.entries(parts).filter(
    ([, value]) => !/^(null|undefined|false|\[\]|\{\})$/.test(`${JSON.stringify(value)}`),
  );
  return mapValues(Object.fromEntries(nonEmpty), hashJson);
}

const dropPorts = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value).replace(/(\b\w+:\/\/[^/"\s]*?):\d+(?=[/"\\\s])/g, "$1"));

const blankSecrets = (values: Readonly<Record<string, string>>): Record<string, string> =>
  mapValues(values, (value, name) => (/(key|token|secret|password|authorization)$/i.test(name) ? "" : value));

const sortByName = <T>(items: readonly T[], getName: (item: T) => string): T[] =>
  items.toSorted((a, b) => Number(getName(a) > getName(b)) - Number(getName(a) < getName(b)));

function pickHostParts({ name, api_key_env, base_url, ...parts }: HostEntry): object {
  return { ...parts, base_url: dropPorts(base_url) };
}

function pickArmParts({ name, skills, plugins, hooks, mcp, scripts, env, settings, only, ...parts }: Arm): object {
  const servers = mapValues(mcp, (one) =>
    "url" in one ? { ...one, headers: blankSecrets(one.headers) } : { ...one, env: blankSecrets(one.env) },
  );
  return {
    ...parts,
    skills: sortByName(skills, (one) => one.name),
    // The snapshot's hash shows an alteration already, and stored registrations do not have this key.
    ambient: parts.ambient?.map(({ altered, ...skill }) => skill),
    plugins: sortByName(plugins, (one) => one.name),
    hooks: dropPorts(sortByName(hooks, (one) => one.event)),
    mcp: dropPorts(servers),
    scripts: scripts.toSorted(),
    env: dropPorts(blankSecrets(env)),
    settings: dropPorts(settings),
    only: mapValues(only, (names) => names?.toSorted()),
  };
}

/** A rehearsal's script is not part of the design, and a workspace counts by its content, not by its origin. */
function pickCaseParts({ id, origin, scripts, skill, tags, user, ...parts }: Case): object {
  const model = user?.model && typeof user.model === "object" ? pickHostParts(user.model) : user?.model;
  return { ...parts, skill: skill?.name, tags: tags.toSorted(), user: user && { ...user, model } };
}

/** Returns the hashes of the design in force: the registered one, with every amendment applied. */
export function applyAmendments({ hashes, amendments }: Registered): Hashes {
  const all = new Map([hashes, ...amendments.map((one) => one.hashes)].flatMap((one) => Object.entries(one)));
  return Object.fromEntries([...all].flatMap(([subject, parts]) => (parts ? [[subject, parts]] : [])));
}

const PART_LABELS: Record<string, string> = { checks: "checks or hidden files", expectation: "trigger expectation" };

export function diffHashes(before: Hashes, now: Hashes): Pick<Amendment, "changes" | "hashes"> {
  const found: Pick<Amendment, "changes" | "hashes"> = { changes: [], hashes: {} };
  for (const subject of distinct([...Object.keys(before), ...Object.keys(now)])) {
    const [was, is] = [before[subject], now[subject]];
    const parts = Object.keys({ ...was, ...is }).filter((part) => was?.[part] !== is?.[part]);
    if (was && is && parts.length === 0) continue;
    const change = !was
      ? "added"
      : !is
        ? "removed"
        : `${parts.map((part) => PART_LABELS[part] ?? part).join(", ")} changed`;
    found.changes.push(`${subject}: ${change}`);
    found.hashes[subject] = is ?? null;
  }
  return found;
}
