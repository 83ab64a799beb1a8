// Makes sure that a worker's usual key or login goes only to the host's usual provider, never to one that a trial
// names.
import { type HostSetting, listArmSettings, listWorkspaceSettings } from "../../attempt/host-settings.ts";
import { listLoginSecrets, sendsDummy } from "../../attempt/login.ts";
import type { Host, User } from "../../hosts/host.ts";
import { allHosts, getHost } from "../../hosts/registry.ts";
import { type Job, listJobVariables } from "../../model/job.ts";
import type { Tree } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";
import { distinct } from "../../util/lists.ts";
import { joinSome, shellQuote } from "../../util/text.ts";

/** Settings that choose no provider on any host. Any other might, so it needs the owner's `--allow-setting`. */
const HARMLESS = [
  ...["$schema", "permissions", "permission", "hooks"],
  ...["CI", "TZ", "LANG", "NO_COLOR", "NODE_ENV"].map((name) => `env.${name}`),
];

const OWN_KEY_ADVICE = 'Give the host entry an "api_key_env" with a key of its own, and the worker --allow-env for it.';

/** Throws if the job could redirect the usual login. `allowed` are the values of `--allow-setting`. */
export function guardLogins(job: Job, allowed: readonly string[], user: User): void {
  const own = listJobVariables(job).find((name) => isUsualKey(name, [getHost(job.host.host)], user));
  if (own) throw new BlockedError(`${own} is the host's usual key, which a trial may not pass on. Use another key.`);
  if (!carriesUsualLogin(job, user)) return;
  if (job.host.base_url && job.host.api_key_env)
    throw new BlockedError(`The trial's base_url would get the worker's usual key or login. ${OWN_KEY_ADVICE}`);
  refuseOthers(listArmSettings(job), allowed);
}

/** Applies the same rule to the host's settings files in the workspace. */
export function guardWorkspaceLogins(workspace: Tree, job: Job, allowed: readonly string[], user: User): void {
  if (carriesUsualLogin(job, user)) refuseOthers(listWorkspaceSettings(workspace, getHost(job.host.host)), allowed);
}

function refuseOthers(settings: readonly HostSetting[], allowed: readonly string[]): void {
  const covers = (one: string, { name, file }: HostSetting): boolean =>
    one === file || `${name}.`.startsWith(`${one}.`);
  const others = settings.filter((setting) => ![...HARMLESS, ...allowed].some((one) => covers(one, setting)));
  if (others.length === 0) return;
  const places = distinct(others.map(({ file }) => (file ? `the workspace's ${file}` : "an arm")));
  const names = shellQuote(distinct(others.map(({ name }) => name)).join(","));
  throw new BlockedError(
    `Settings in ${joinSome(places)} might send the worker's usual login elsewhere. ${OWN_KEY_ADVICE} Or, if they choose no provider or proxy, start it with --allow-setting ${names}`,
  );
}

/** Whether a run holds the usual key or login of any host. */
export function carriesUsualLogin(job: Job, user: User): boolean {
  const { api_key_env: key, host } = job.host;
  if (!job.script && !key && !sendsDummy(job.host, getHost(host), user, "fresh")) return true;
  return [...listJobVariables(job), ...(key && !job.script ? [key] : [])].some((name) =>
    isUsualKey(name, allHosts(), user),
  );
}

/** Whether a variable holds one of these hosts' usual secrets, under the usual name or under another. */
function isUsualKey(name: string, hosts: readonly Host[], user: User): boolean {
  const value = user.env[name];
  if (!value) return false;
  const alone: User = { home: user.home, env: { [name]: value }, read: () => null };
  return hosts.some(({ login }) =>
    [alone, user].some((one) => listLoginSecrets(login.find(one), [], user).some((secret) => secret === value)),
  );
}
