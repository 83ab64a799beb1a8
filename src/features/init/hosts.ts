// The hosts of a new trial.

import { isInstalled } from "../../attempt/installation.ts";
import { Machine } from "../../attempt/machine.ts";
import { hiddenBy } from "../../batch/hidden-folders.ts";
import { withPinnedJudge } from "../../batch/judge.ts";
import type { RunOptions } from "../../batch/run.ts";
import type { User } from "../../hosts/host.ts";
import { allHosts, hostNamed } from "../../hosts/registry.ts";
import { provenSandbox } from "../../sandbox/detect.ts";
import { defaultHosts, hostEntry } from "../../trial/hosts.ts";
import type { Plan } from "../../trial/plan.ts";
import { type HostInput, trialSchema } from "../../trial/schema/trial.ts";
import { BlockedError, InputError, type Problem } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { suggestion } from "../../util/suggest.ts";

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

// Another tool's file is lent a judge, and a trial file must pin its own.

export type JudgeInput = Exclude<HostInput, string>;

/** `hosts` are those that the user set up. The judge has no model if its host cannot be asked for one. */
export async function judgeFor(
  plan: Plan,
  hosts: readonly HostInput[],
  options: Pick<RunOptions, "sandbox" | "signal">,
): Promise<JudgeInput | undefined> {
  const { judge } = plan.trial;
  if (!judge) return undefined;
  const own = hosts.flatMap((one) => (typeof one === "object" && one.host === judge.host ? one : []))[0];
  const model = judge.model ?? own?.model ?? (await usualModel(plan, options));
  return { host: judge.host, ...own, model };
}

/** It costs nothing: the host talks to the stand-in. */
async function usualModel(plan: Plan, { sandbox, signal }: RunOptions): Promise<string | undefined> {
  const { env } = plan.user;
  let machine: Machine | undefined;
  try {
    const confined = sandbox === false ? null : provenSandbox(env);
    machine = new Machine({ env, inputs: plan.sources, sandbox: confined, hidden: hiddenBy(plan) });
    return (await withPinnedJudge(plan.trial, undefined, machine, { signal })).judge?.model ?? undefined;
  } catch (error) {
    if (error instanceof BlockedError || error instanceof InputError) return undefined;
    throw error;
  } finally {
    machine?.close();
  }
}
