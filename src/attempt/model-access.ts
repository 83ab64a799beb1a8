// Connects a run to its model through the gateway: says which addresses are the model's, and gives the host dummies in
// place of API keys.
import { randomBytes } from "node:crypto";
import type { Host, Login, Route } from "../hosts/host.ts";
import { pickVariables } from "../hosts/login.ts";
import { isRouteMocked, parseRoute } from "../mocks/routes.ts";
import type { MockServer } from "../mocks/server.ts";
import type { Job } from "../model/job.ts";
import type { StandIn } from "../stand-in/server.ts";
import { BlockedError } from "../util/errors.ts";
import { mapValues } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { escapeRegExp } from "../util/text.ts";
import { mendBaseUrl } from "./base-url.ts";
import type { Machine } from "./machine.ts";
import { type ModelAccess, openNetwork, type RunNetwork } from "./network.ts";
import { type ProviderPath, parseOrigin } from "./provider-path.ts";
import type { ResolvedArm } from "./resolve-arm.ts";
import type { RunDirs } from "./run-dirs.ts";

/** The variables that hold an API key, as opposed to a subscription's token, which the host must send by itself. */
const KEY_VARIABLE = /(API_KEY|_AUTH_TOKEN|BEARER_TOKEN_BEDROCK)$/;
/** A host may tell the kind of a key by how it begins, so the dummy begins in the same way. */
const KEY_KIND = /^(sk-ant-[a-z]{3,5}\d\d-|sk-or-v1-|sk-|xai-|gsk_|AIza|github_pat_|gh[a-z]_)/;

/** How a run's host reaches its model. Nothing here holds an API key. */
export interface ModelConnection extends Pick<ProviderPath, "login" | "route" | "choice"> {
  /** The address to give the host in place of its provider's. Null if it goes there through the gateway as a proxy. */
  baseUrl: string | null;
  network: RunNetwork;
}

interface RunSetUp {
  job: Job;
  host: Host;
  machine: Machine;
  dirs: RunDirs;
  path: ProviderPath;
  /** Whether the host reaches its own provider by a base URL, because it cannot use the proxy. */
  fallsBack: boolean;
  arm: ResolvedArm;
  standIn: StandIn | null;
  mocks: MockServer | undefined;
}

export async function connectToModel(run: RunSetUp, watcher: ModelAccess["watcher"]): Promise<ModelConnection> {
  const { job, host, machine, dirs, path, fallsBack, arm, standIn, mocks } = run;
  const { route, choice, provider, rehearsal, named } = path;
  const scripted = standIn && !rehearsal ? standIn.origin + host.dialect.basePath : null;
  const given = job.host.base_url && mendBaseUrl(job.host.base_url, host);
  const address = standIn ? scripted : (given ?? findBaseUrl(route));
  // An adapter with no `wire` traits does not say where its host goes, so that host must be left to go anywhere.
  if (!provider && address === null) {
    const network = await openNetwork({ entries: ["open"], mocks }, dirs, machine);
    return { login: path.login, route, choice, baseUrl: null, network };
  }

  const { login, keys } = replaceKeysWithDummies(path.login);
  // A key that is meant for another address must not reach the host's own provider, even in a request that the host
  // makes for itself.
  const isKeyForOther = (address !== null || route?.env !== undefined) && keys.length > 0;
  const own = isKeyForOther ? null : provider;
  const [known, issuers] = [host.wire?.origins ?? [], provider?.issuers ?? []];
  const origins = distinct([...(standIn ? parseOrigin(scripted) : named), ...((!fallsBack && own?.origins) || [])]);
  const findKeyOrigins = (key: string): string[] | undefined => {
    const owners = address === null ? own?.keyOrigins?.get(key) : undefined;
    return owners && [...owners, ...(route ? named : [])];
  };
  const model: ModelAccess = {
    origins,
    paths: pickLimitedPaths(own?.paths ?? {}, standIn ? [] : named),
    denied: standIn ? [...known, ...(provider?.origins ?? []), ...issuers, ...named] : (provider?.denied ?? []),
    unreported: [...known, ...issuers],
    calledOnce: arm.plugins.length > 0 ? host.wire?.calledForPlugins : undefined,
    keys: keys.map((one) => ({ ...one, origins: findKeyOrigins(one.key) })),
    standIn: standIn?.origin ?? null,
    caVariables: host.wire?.caVariables ?? [],
    needsCa: origins.some((origin) => origin.startsWith("https:") && origin !== parseOrigin(address)[0]),
    watcher,
  };
  const whole = [...origins, ...named].filter((origin) => !model.paths?.[origin]);
  if (mocks) refuseMockedModel(mocks.origins, whole, job);
  const servers = Object.values(arm.mcp).flatMap((server) => ("url" in server ? [server.url] : []));
  const urls = [...servers, ...((!standIn && own?.issuers) || [])];
  const network = await openNetwork({ entries: job.sandbox.network ?? [], urls, model, mocks }, dirs, machine);
  const fallback = fallsBack ? provider?.fallback?.(network.toBaseUrl) : undefined;
  if (fallback) return { login, choice, route: fallback, baseUrl: findBaseUrl(fallback), network };
  return {
    login,
    choice,
    route: route && reroute(route, network),
    baseUrl: address && network.toBaseUrl(address),
    network,
  };
}

/**
 * Throws if a mock has the model's address. The gateway could not tell the agent's requests to that address from the
 * host's.
 */
function refuseMockedModel(mocked: readonly string[], models: readonly string[], { host }: Job): void {
  const covers = (origins: readonly string[], origin: string): boolean => {
    const route = parseRoute(origin);
    return route !== null && isRouteMocked(route, origins);
  };
  const clash = mocked.find((one) => covers(models, one) || models.some((model) => covers([one], model)));
  if (!clash) return;
  const next = "Remove that mock, or run this trial on another --host.";
  throw new BlockedError(`${clash} cannot be mocked on ${host.name}, which reaches its own model there. ${next}`);
}

const findBaseUrl = (route: Route | null): string | null =>
  route && !route.env && !route.settings ? route.address : null;

/** Drops the limit on paths for each origin that the user has named as their model's address. */
const pickLimitedPaths = (paths: Record<string, RegExp>, named: readonly string[]): Record<string, RegExp> =>
  Object.fromEntries(Object.entries(paths).filter(([origin]) => !named.includes(origin)));

/** Hosts do not all use a proxy for plain HTTP or for loopback, so such an address is replaced by the gateway's. */
function reroute(route: Route, network: RunNetwork): Route {
  if (!/^http:\/\//i.test(route.address) || !URL.canParse(route.address)) return route;
  const [given, ours] = [route.address, network.toBaseUrl(route.address)].map((address) => JSON.stringify(address));
  return JSON.parse(JSON.stringify(route).replaceAll(given ?? "", () => ours ?? ""));
}

/** Replaces each API key of a login with a dummy, which the gateway swaps back. */
function replaceKeysWithDummies(login: Login | null): { login: Login | null; keys: ModelAccess["keys"] } {
  if (!login) return { login, keys: [] };
  const inVariables = Object.values(pickVariables(login.env ?? {}, KEY_VARIABLE));
  const keys = distinct([login.key, ...inVariables, ...(login.keys ?? [])]).map((key) => ({
    key,
    dummy: `${KEY_KIND.exec(key)?.[0] ?? ""}dummy${randomBytes(20).toString("hex")}`,
  }));
  // A key may be as short as a word, so only a whole value, JSON string or header's value is taken for it.
  const replaceKeys = (value: string): string =>
    keys.reduce(
      (text, { key, dummy }) =>
        text
          .replaceAll(JSON.stringify(key), `"${dummy}"`)
          .replace(new RegExp(`(?<=^|: *(?:Bearer +)?)${escapeRegExp(key)}(?= *$)`, "gm"), dummy),
      value,
    );
  const { key, env = {}, files = {} } = login;
  return {
    login: {
      ...login,
      key: key && replaceKeys(key),
      env: mapValues(env, replaceKeys),
      files: mapValues(files, replaceKeys),
    },
    keys,
  };
}
