// Chooses the hosts and the judge of a new trial.

import { isHostInstalled } from "../../attempt/installation.ts";
import { pinJudgeModel } from "../../batch/judge.ts";
import { withPlanMachine } from "../../batch/plan-machine.ts";
import type { RunOptions } from "../../batch/run.ts";
import type { User } from "../../hosts/host.ts";
import { allHosts, getHost } from "../../hosts/registry.ts";
import { describeUnknownName } from "../../trial/cross-validate.ts";
import { chooseDefaultHosts, listProviderProblems, toHostEntry } from "../../trial/hosts.ts";
import type { Plan } from "../../trial/plan.ts";
import type { HostInput } from "../../trial/schema/trial.ts";
import { BlockedError, InputError, type Problem } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";

export interface HostOptions {
  /** Default: those installed and logged in. */
  hosts?: readonly string[];
  /** This and the next two options apply to the first host. */
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  home?: "fresh" | "own";
}

/** With `mustCall`, the default leaves out the hosts that cannot call a skill by name. */
export function chooseHosts(options: HostOptions, user: User, mustCall = false): HostInput[] {
  const { hosts, model, baseUrl, apiKeyEnv, home } = options;
  const known = allHosts().map(({ name }) => name);
  const ready = chooseDefaultHosts(user, home === "own" ? "own" : "login").map(({ name }) => name);
  const able = ready.filter((name) => !mustCall || getHost(name).skills.invoke);
  const [first = "", ...others] = distinct([hosts, able].find((names) => names?.length) ?? ready);
  const problems: Problem[] = [first, ...others]
    .filter((name) => !known.includes(name))
    .map((name) => ({ place: "--host", message: describeUnknownName("host", name, known) }));
  problems.push(...listProviderProblems(options));
  if (problems.length > 0) throw new InputError(...problems);
  const entry = {
    host: first,
    ...(model && { model }),
    ...(baseUrl && { base_url: baseUrl }),
    ...(apiKeyEnv && { api_key_env: apiKeyEnv }),
  };
  return [(model ?? baseUrl ?? apiKeyEnv) === undefined ? first : entry, ...others];
}

/** Chooses hosts for imported evals. One that their file sets up keeps its settings, unless an option replaces them. */
export function chooseImportedHosts(imported: readonly HostInput[], options: HostOptions, user: User): HostInput[] {
  const toSettings = (one: HostInput): Exclude<HostInput, string> => (typeof one === "string" ? { host: one } : one);
  const hosts = options.hosts ?? imported.map((one) => toHostEntry(one).host);
  return chooseHosts({ ...options, hosts }, user).flatMap((chosen) => {
    const own = imported.filter((one) => toHostEntry(one).host === toHostEntry(chosen).host);
    return own.length > 0 ? own.map((one) => ({ ...toSettings(one), ...toSettings(chosen) })) : [chosen];
  });
}

/** Notes the chosen hosts that are not installed, and the installed hosts that were not chosen. */
export function listHostNotes(hosts: readonly HostInput[], { env }: User): string[] {
  const names = hosts.map((one) => (typeof one === "string" ? one : one.host));
  const absent = names.filter((name) => !isHostInstalled(getHost(name), env));
  const others = allHosts().flatMap((host) =>
    !names.includes(host.name) && isHostInstalled(host, env) ? host.name : [],
  );
  return [
    ...(absent.length > 0 ? [`Not installed: ${absent.join(", ")}. \`skilltrial doctor\` says what to do.`] : []),
    ...(others.length > 0 ? [`Installed, and left out of "hosts": ${others.join(", ")}.`] : []),
  ];
}

/** A trial file must pin the judge that an import gets by default. Its model is unset if the host cannot be asked. */
export async function chooseJudge(
  plan: Plan,
  hosts: readonly HostInput[],
  options: Pick<RunOptions, "sandbox" | "signal">,
): Promise<Exclude<HostInput, string> | undefined> {
  const { judge } = plan.trial;
  if (!judge) return undefined;
  const own = hosts.flatMap((one) => (typeof one === "object" && one.host === judge.host ? one : []))[0];
  const model = judge.model ?? own?.model ?? (await findDefaultModel(plan, options));
  return { host: judge.host, ...own, model };
}

/** Finds the default model of the judge's host. It costs nothing, since the host talks to the stand-in. */
async function findDefaultModel(plan: Plan, { sandbox, signal }: RunOptions): Promise<string | undefined> {
  try {
    const { judge } = await withPlanMachine(plan, { sandbox, signal }, (machine) =>
      pinJudgeModel(plan.trial, undefined, machine, { signal }),
    );
    return judge?.model ?? undefined;
  } catch (error) {
    if (error instanceof BlockedError || error instanceof InputError) return undefined;
    throw error;
  }
}
