// Resolves a trial file's `hosts`, and chooses hosts for a trial that names none.
import { isHostInstalled } from "../attempt/installation.ts";
import type { Host, User } from "../hosts/host.ts";
import { listLoggedIn } from "../hosts/login.ts";
import { allHosts } from "../hosts/registry.ts";
import type { HostEntry } from "../model/trial.ts";
import type { Problem } from "../util/errors.ts";
import { toItemsWithPaths } from "../util/schema-values.ts";
import { suggestName } from "../util/suggest.ts";
import { type HostInput, trialSchema } from "./schema/trial.ts";
import type { Path, Report } from "./yaml.ts";

export function toHostEntry(input: HostInput): HostEntry {
  const given = typeof input === "string" ? { host: input } : input;
  const { price } = given;
  return {
    name: given.name ?? given.host,
    host: given.host,
    model: given.model ?? null,
    effort: given.effort ?? null,
    base_url: given.base_url?.replace(/\/+$/, "") ?? null,
    api_key_env: given.api_key_env ?? null,
    price: price ? { ...price, cached: price.cached ?? price.input } : null,
    repeats: given.repeats ?? null,
  };
}

export function resolveHosts(given: HostInput | HostInput[] | undefined, key: Path, report: Report): HostEntry[] {
  const known = allHosts().map(({ name }) => name);
  const entries: HostEntry[] = [];
  for (const [input, at] of toItemsWithPaths(given, key)) {
    const entry = input && toHostEntry(input);
    if (!entry || entry.host === undefined) continue;
    if (!known.includes(entry.host)) {
      report([...at, "host"], `unknown host "${entry.host}". ${suggestName(entry.host, known, "hosts")}`);
    } else if (entries.some(({ name }) => name === entry.name)) {
      report(at, `two hosts are called "${entry.name}". Give each a "name" of its own.`);
    } else entries.push(entry);
  }
  return entries;
}

/** The options that stand in for a host entry's `base_url` and `api_key_env`. */
export interface ProviderOptions {
  /** The address of the model's provider. It is sent a dummy key unless `apiKeyEnv` is given too. */
  baseUrl?: string;
  /** The name of the variable that holds the API key. */
  apiKeyEnv?: string;
}

export function listProviderProblems({ baseUrl, apiKeyEnv }: ProviderOptions): Problem[] {
  const isSound = (part: object): boolean => trialSchema.shape.hosts.safeParse({ host: "any", ...part }).success;
  const problems: Problem[] = [];
  if (!isSound({ base_url: baseUrl }))
    problems.push({ place: "--base-url", message: "must be an http(s) address with no login or query in it." });
  if (!isSound({ api_key_env: apiKeyEnv }))
    problems.push({ place: "--api-key-env", message: "must be the name of a variable, and not its value." });
  return problems;
}

/** An entry's own key belongs to its own address, so it is not sent to another. */
export function withProvider(entry: HostEntry, { baseUrl, apiKeyEnv }: ProviderOptions): HostEntry {
  const base_url = baseUrl?.replace(/\/+$/, "") ?? entry.base_url;
  return { ...entry, base_url, api_key_env: apiKeyEnv ?? (base_url === entry.base_url ? entry.api_key_env : null) };
}

/** Prefers hosts that are logged in, then installed ones, then the first known. Running reports what is missing. */
export function chooseDefaultHosts(user: User, needs: "login" | "own" | "nothing"): HostEntry[] {
  const installed = allHosts().filter((host) => isHostInstalled(host, user.env));
  const hasOwnLogin = (host: Host): boolean =>
    host.ownHome?.(user).logins.some((path) => user.read(path) !== null) ?? false;
  const ready =
    needs === "login" ? listLoggedIn(installed, user) : needs === "own" ? installed.filter(hasOwnLogin) : installed;
  const chosen = [ready, installed, allHosts().slice(0, 1)].find((hosts) => hosts.length > 0) ?? [];
  return chosen.map(({ name }) => toHostEntry(name));
}
