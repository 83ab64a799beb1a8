// Decides by which path a job reaches its model: its provider's own, through the proxy, or a base URL. A scripted job
// takes the path of the real run that it stands for, with a made-up login of the same kind.
import type { Host, Login, ModelChoice, Route, User } from "../hosts/host.ts";
import { readSettings } from "../hosts/user.ts";
import type { Provider, Rehearsal } from "../hosts/wire-traits.ts";
import type { Job } from "../model/job.ts";
import { BlockedError } from "../util/errors.ts";
import { flattenSettings, isAddressSetting, listArmSettings, listJobSettings } from "./host-settings.ts";
import { findIntendedAccess, resolveAccess, STAND_IN_LOGIN } from "./login.ts";
import type { Machine } from "./machine.ts";
import { chooseModel } from "./model-choice.ts";
import { resolveArm } from "./resolve-arm.ts";
import { FIXED_PATHS } from "./run-dirs.ts";

export interface ProviderPath {
  login: Login | null;
  route: Route | null;
  /** The model to ask for, with the user's own choice filled in. It is the same for a scripted job and a real one. */
  choice: ModelChoice;
  /** Null if the adapter has no `wire` traits. */
  provider: Provider | null;
  /** Set for a scripted job that takes its provider's own path. Any other is given the stand-in as its `base_url`. */
  rehearsal: Rehearsal | null;
  /**
   * The addresses that the entry and the host's settings name. The user has consented to those that come from the
   * trial.
   */
  named: string[];
  /** Whether the host is left to find its provider's address itself, and so depends on the proxy and its CA. */
  isProxied: boolean;
}

/** Throws if a real job has no login, or no known address. */
export function findProviderPath(job: Job, host: Host, { user, inputs }: Machine): ProviderPath {
  const { host: entry, settings } = job;
  const isOwnHome = job.home === "own";
  const access = job.script ? null : resolveAccess(entry, host, user, job.home);
  const intended = findIntendedAccess(entry, host, user);
  const { login, route } = access ?? intended;
  const armEnv = resolveArm(job, FIXED_PATHS, [], user).env;
  const jobSettings = listJobSettings([{ ...job, env: {} }], inputs).flatMap((one) => one.settings);
  const choice = chooseModel(job, host, user, [...listArmSettings(job), ...jobSettings]);
  const env = { ...choice.env, ...armEnv, ...intended.login?.env };
  // A login's command is run only for a real job, so only that job's login holds the key that it prints.
  const known = access?.login?.command ? access.login : intended.login;
  const query = { entry: { ...entry, model: choice.model ?? null }, login: known, user, isOwnHome, env, settings };
  const found = host.wire && (host.wire.findProvider?.(query) ?? { origins: host.wire.origins });
  // A key that the entry names goes wherever the entry's settings send it.
  const provider = found && entry.api_key_env ? { ...found, keyOrigins: undefined } : (found ?? null);

  const configured = [
    ...flattenSettings({ env: { ...armEnv, ...login?.env, ...route?.env } }),
    ...flattenSettings(route?.settings ?? {}),
    ...jobSettings,
  ];
  const given = [entry.base_url, route?.address, ...pickAddresses(configured, host)].flatMap(parseOrigin);
  const named = [...given, ...(isOwnHome ? listOwnAddresses(host, user).flatMap(parseOrigin) : [])];
  const isDirect = given.length === 0;
  if (access) {
    if (provider?.origins.length === 0 && named.length === 0) throw describeUnknownProvider(job, host);
    return { ...access, choice, provider, rehearsal: null, named, isProxied: isDirect };
  }
  const rehearsal = (isDirect && provider?.rehearsal) || null;
  return {
    login: rehearsal?.login ?? STAND_IN_LOGIN,
    route: null,
    choice,
    provider,
    rehearsal,
    named,
    isProxied: !!rehearsal,
  };
}

function listOwnAddresses(host: Host, user: User): string[] {
  const settings = (host.ownHome?.(user).logins ?? []).flatMap((path) => flattenSettings(readSettings(user, path)));
  return pickAddresses(settings, host);
}

function pickAddresses(settings: readonly { name: string; value: string }[], host: Host): string[] {
  return settings.filter(({ name }) => isAddressSetting(name, host)).map(({ value }) => value);
}

export function parseOrigin(address: string | null | undefined): string[] {
  const url = address?.replace(/^["']|["']$/g, "") ?? "";
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? [new URL(url).origin] : [];
}

function describeUnknownProvider({ host: { name, model } }: Job, { title }: Host): BlockedError {
  const cause = `the address of the provider of ${model ?? "its model"} is not known, so the gateway cannot let a run reach it.`;
  const next = `Give this entry a "base_url", or name the address in the arm's settings for ${title}.`;
  return new BlockedError(`${name}: ${cause} ${next}`);
}
