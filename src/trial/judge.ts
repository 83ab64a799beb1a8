// Chooses the judge when `--judge` names one, or when an imported trial needs one and its files cannot name it.

import { allHosts, getHost } from "../hosts/registry.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import { InputError } from "../util/errors.ts";
import { distinct } from "../util/lists.ts";
import { suggestName } from "../util/suggest.ts";
import { toHostEntry } from "./hosts.ts";

/** `wanted` is `HOST` or `HOST:MODEL`. If the judge has no model, one is pinned when it is first needed. */
export function withJudge(trial: Trial, wanted: string | undefined): Trial {
  if (wanted !== undefined) return { ...trial, judge: parseHostFlag(wanted, trial, "--judge") };
  if (trial.judge || !trial.imported || listJudgeConditions(trial).length === 0) return trial;
  // One of the trial's hosts is used, since it is logged in and the user has agreed to send this work to it.
  const [first = null] = trial.hosts;
  const judge = trial.hosts.find(({ host, model }) => model ?? !getHost(host).hidesDefaultModel) ?? first;
  return { ...trial, judge: judge && { ...judge, repeats: null } };
}

/** Parses `HOST` or `HOST:MODEL`. A host that the trial names keeps its address, key and price. */
export function parseHostFlag(wanted: string, { judge, hosts }: Trial, flag: string): HostEntry {
  const [name = "", model = ""] = wanted.split(/:(.*)/, 2).map((part) => part.trim());
  const entries = [...(judge ? [judge] : []), ...hosts, ...allHosts().map((host) => toHostEntry(host.name))];
  const entry = entries.find((one) => one.name === name) ?? entries.find((one) => one.host === name);
  if (!entry) {
    const near = suggestName(name, distinct(entries.map((one) => one.name)), "hosts");
    throw new InputError({
      place: flag,
      message: `takes HOST or HOST:MODEL, and there is no host "${name}". ${near}`,
    });
  }
  return model === "" || model === entry.model ? entry : { ...entry, model, price: null };
}
