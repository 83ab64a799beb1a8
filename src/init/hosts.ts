// The hosts of a new trial.
import { isInstalled } from "../attempt/installation.ts";
import type { User } from "../hosts/host.ts";
import { allHosts, hostNamed } from "../hosts/registry.ts";
import { InputError, type Problem } from "../model/errors.ts";
import { distinct } from "../model/lists.ts";
import { defaultHosts, hostEntry } from "../trial/hosts.ts";
import { suggestion } from "../trial/nearest.ts";
import { type HostInput, trialSchema } from "../trial/schema/trial.ts";

export interface HostOptions {
  /** Default: those installed and logged in. */
  hosts?: readonly string[];
  /** These three are the first host's. */
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  home?: "fresh" | "own";
}

/** `mustCall` leaves out, by default, those that cannot call a skill by name. */
export function hostsFor(options: HostOptions, user: User, mustCall = false): HostInput[] {
  const { hosts, model, baseUrl, apiKeyEnv, home } = options;
  const known = allHosts().map(({ name }) => name);
  const ready = defaultHosts(user, home === "own" ? "own" : "login").map(({ name }) => name);
  const able = ready.filter((name) => !mustCall || hostNamed(name).skills.invoke);
  const [first = "", ...others] = distinct([hosts, able].find((names) => names?.length) ?? ready);
  const problems: Problem[] = [first, ...others]
    .filter((name) => !known.includes(name))
    .map((name) => ({ place: "--host", message: `there is no host "${name}". ${suggestion(name, known, "hosts")}` }));
  const isSound = (part: object): boolean => trialSchema.shape.hosts.safeParse({ host: "any", ...part }).success;
  if (!isSound({ base_url: baseUrl }))
    problems.push({ place: "--base-url", message: "must be an http(s) address with no login or query in it." });
  if (!isSound({ api_key_env: apiKeyEnv }))
    problems.push({ place: "--api-key-env", message: "must be the name of a variable, and not its value." });
  if (problems.length > 0) throw new InputError(...problems);
  const entry = {
    host: first,
    ...(model && { model }),
    ...(baseUrl && { base_url: baseUrl }),
    ...(apiKeyEnv && { api_key_env: apiKeyEnv }),
  };
  return [(model ?? baseUrl ?? apiKeyEnv) === undefined ? first : entry, ...others];
}

/** A host that another tool's file sets up keeps its settings, unless an option replaces them. */
export function amongTheirs(theirs: readonly HostInput[], options: HostOptions, user: User): HostInput[] {
  const settingsOf = (one: HostInput): Exclude<HostInput, string> => (typeof one === "string" ? { host: one } : one);
  const hosts = options.hosts ?? theirs.map((one) => hostEntry(one).host);
  return hostsFor({ ...options, hosts }, user).flatMap((chosen) => {
    const own = theirs.filter((one) => hostEntry(one).host === hostEntry(chosen).host);
    return own.length > 0 ? own.map((one) => ({ ...settingsOf(one), ...settingsOf(chosen) })) : [chosen];
  });
}

/** What is amiss with these hosts on this machine, and which others it has. */
export function hostNotes(hosts: readonly HostInput[], { env }: User): string[] {
  const names = hosts.map((one) => (typeof one === "string" ? one : one.host));
  const absent = names.filter((name) => !isInstalled(hostNamed(name), env));
  const others = allHosts().flatMap((host) => (!names.includes(host.name) && isInstalled(host, env) ? host.name : []));
  return [
    ...(absent.length > 0 ? [`Not installed: ${absent.join(", ")}. \`skilltrial doctor\` says what to do.`] : []),
    ...(others.length > 0 ? [`Installed, and left out of "hosts": ${others.join(", ")}.`] : []),
  ];
}
