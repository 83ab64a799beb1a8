// Decides how a run reaches its model through the gateway: which addresses are the model's, and which dummies the host
// is given in place of API keys.
import { randomBytes } from "node:crypto";
import type { Host, Login, OwnHome, Route } from "../hosts/host.ts";
import { pickVariables } from "../hosts/login.ts";
import { readSettings } from "../hosts/user.ts";
import type { Job } from "../model/job.ts";
import type { StandIn } from "../stand-in/server.ts";
import { mapValues } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { flattenSettings, isAddressSetting, listWorkspaceSettings } from "./host-settings.ts";
import type { Access } from "./login.ts";
import type { Machine } from "./machine.ts";
import { type ModelAccess, openNetwork, type RunNetwork } from "./network.ts";
import type { ResolvedArm } from "./resolve-arm.ts";
import type { RunDirs } from "./run-dirs.ts";

/** The variables that hold an API key, as opposed to a subscription's token, which the host must send by itself. */
const KEY_VARIABLE = /(API_KEY|AUTH_TOKEN|BEARER_TOKEN_BEDROCK)$/;
/** A host may tell the kind of a key by how it begins, so the dummy begins in the same way. */
const KEY_KIND = /^(sk-ant-[a-z]{3,5}\d\d-|sk-or-v1-|sk-|xai-|gsk_|AIza|github_pat_|gh[a-z]_)/;

/** How a run's host reaches its model. Nothing here holds an API key. */
export interface ModelConnection extends Pick<Access, "login" | "route"> {
  /** The address to give the host in place of its provider's. Null if it goes there through the gateway as a proxy. */
  baseUrl: string | null;
  network: RunNetwork;
}

interface RunSetUp {
  job: Job;
  host: Host;
  machine: Machine;
  dirs: RunDirs;
  access: Pick<Access, "login" | "route">;
  arm: ResolvedArm;
  ownHome: OwnHome | null;
  standIn: StandIn | null;
}

export async function connectToModel(run: RunSetUp, watcher: ModelAccess["watcher"]): Promise<ModelConnection> {
  const { job, host, machine, dirs, access, arm, standIn } = run;
  const { route } = access;
  const routed = route && !route.env && !route.settings ? route.address : null;
  const address = standIn ? standIn.origin + host.dialect.basePath : (job.host.base_url ?? routed);
  // An adapter with no `wire` traits does not say where its host goes, so that host must be left to go anywhere.
  if (!host.wire && address === null)
    return { ...access, baseUrl: null, network: await openNetwork({ entries: ["open"] }, dirs, machine) };

  const { login, keys } = disguiseLogin(access.login);
  // A key that belongs to another address must not reach the host's own provider, even by a request on the side.
  const isKeyForOther = (address !== null || route?.env !== undefined) && keys.length > 0;
  const named = standIn ? [address] : [address, route?.address, ...listConfiguredAddresses(run)];
  const origins = distinct([...named.flatMap(parseOrigin), ...(isKeyForOther ? [] : (host.wire?.origins ?? []))]);
  const model: ModelAccess = {
    origins,
    keys,
    standIn: null,
    caVariables: host.wire?.caVariables ?? [],
    needsCa: origins.some((origin) => origin.startsWith("https:") && origin !== parseOrigin(address)[0]),
    watcher,
  };
  const urls = Object.values(arm.mcp).flatMap((server) => ("url" in server ? [server.url] : []));
  const network = await openNetwork({ entries: job.sandbox.network ?? [], urls, model }, dirs, machine);
  return { login, route: route && reroute(route, network), baseUrl: address && network.toBaseUrl(address), network };
}

/** Hosts do not all use a proxy for plain HTTP or for loopback, so such an address is replaced by the gateway's. */
function reroute(route: Route, network: RunNetwork): Route {
  if (!/^http:\/\//i.test(route.address) || !URL.canParse(route.address)) return route;
  const [given, ours] = [route.address, network.toBaseUrl(route.address)].map((address) => JSON.stringify(address));
  return JSON.parse(JSON.stringify(route).replaceAll(given ?? "", () => ours ?? ""));
}

/** Replaces each API key of a login with a dummy, which the gateway swaps back. */
export function disguiseLogin(login: Login | null): { login: Login | null; keys: ModelAccess["keys"] } {
  if (!login) return { login, keys: [] };
  const inVariables = Object.values(pickVariables(login.env ?? {}, KEY_VARIABLE));
  const keys = distinct([login.key, ...inVariables, ...(login.keys ?? [])]).map((key) => ({
    key,
    dummy: `${KEY_KIND.exec(key)?.[0] ?? ""}dummy${randomBytes(20).toString("hex")}`,
  }));
  // A key may be as short as a word, so only a whole value or a whole JSON string is taken for it.
  const disguise = (value: string): string =>
    keys.reduce(
      (text, { key, dummy }) => (text === key ? dummy : text.replaceAll(JSON.stringify(key), `"${dummy}"`)),
      value,
    );
  const { key, env = {}, files = {} } = login;
  return {
    login: { ...login, key: key && disguise(key), env: mapValues(env, disguise), files: mapValues(files, disguise) },
    keys,
  };
}

/** Lists the addresses in the host's settings. Those that a trial sets have been agreed to before any run. */
function listConfiguredAddresses({ job, host, machine, access, arm, ownHome }: RunSetUp): string[] {
  const { login, route } = access;
  const settings = [
    ...flattenSettings({ env: { ...arm.env, ...login?.env, ...route?.env } }),
    ...[job.settings, route?.settings ?? {}].flatMap((given) => flattenSettings(given)),
    ...job.workspace.flatMap((hash) => listWorkspaceSettings(machine.inputs.get(hash), host)),
    ...(ownHome?.logins ?? []).flatMap((path) => flattenSettings(readSettings(machine.user, path))),
  ];
  return settings.filter(({ name }) => isAddressSetting(name, host)).map(({ value }) => value);
}

function parseOrigin(address: string | null | undefined): string[] {
  const url = address?.replace(/^["']|["']$/g, "") ?? "";
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? [new URL(url).origin] : [];
}
