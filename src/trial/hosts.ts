import { isInstalled } from "../attempt/installation.ts";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import type { HostEntry } from "../model/trial.ts";
import type { Report } from "./conform.ts";
import { suggestion } from "./nearest.ts";
import { type HostInput, itemsOf } from "./schema.ts";

export function hostEntry(input: HostInput): HostEntry {
  const {
    host,
    name = host,
    model,
    effort,
    base_url,
    api_key_env,
    price,
  } = typeof input === "string" ? ({ host: input } as Exclude<HostInput, string>) : input;
  return {
    name,
    host,
    model: model ?? null,
    effort: effort ?? null,
    base_url: base_url?.replace(/\/+$/, "") ?? null,
    api_key_env: api_key_env ?? null,
    price: price ? { input: price.input, cached: price.cached ?? price.input, output: price.output } : null,
  };
}

export function resolveHosts(given: HostInput | HostInput[] | undefined, report: Report): HostEntry[] {
  const known = allHosts().map(({ name }) => name);
  const entries: HostEntry[] = [];
  for (const [input, at] of itemsOf(given, ["hosts"])) {
    const entry = input && hostEntry(input);
    if (!entry || entry.host === undefined) continue;
    if (!known.includes(entry.host)) {
      report([...at, "host"], `unknown host "${entry.host}". ${suggestion(entry.host, known, "hosts")}`);
    } else if (entries.some(({ name }) => name === entry.name)) {
      report(at, `two hosts are called "${entry.name}". Give each a "name" of its own.`);
    } else entries.push(entry);
  }
  return entries;
}

/** Those installed and logged in. Failing that, those installed, or the first: running then says what is missing. */
export function defaultHosts(user: User, needs: "login" | "own" | "nothing"): HostEntry[] {
  const installed = allHosts().filter((host) => isInstalled(host, user.env));
  const ready = installed.filter((host) => {
    if (needs === "own") return host.ownHome?.(user).logins.some((path) => user.read(path) !== null);
    return needs === "nothing" || host.login.find(user) !== null;
  });
  const chosen = [ready, installed, allHosts().slice(0, 1)].find((hosts) => hosts.length > 0) ?? [];
  return chosen.map(({ name }) => hostEntry(name));
}
