import type { Host, Login, User } from "../hosts/host.ts";
import { secretsIn } from "../hosts/variables.ts";
import { BlockedError } from "../model/errors.ts";
import { isFields, parseJson } from "../model/json.ts";
import type { HostEntry } from "../model/trial.ts";

export const STAND_IN_LOGIN: Login = { source: "the stand-in", key: "stand-in-made-up-key" };

/** How a run of this entry logs in. Null in the user's own home, where the host sees to that itself. */
export function loginFor(entry: HostEntry, host: Host, user: User, home: "fresh" | "own"): Login | null {
  if (entry.api_key_env) {
    const key = user.env[entry.api_key_env];
    if (key) return { source: entry.api_key_env, key };
    throw new BlockedError(`${entry.name}: api_key_env names ${entry.api_key_env}, which is not set. Export it.`);
  }
  const login = host.login.find(user);
  // A lent token would keep the host from refreshing its own.
  if (home === "own") return login?.lent ? null : login;
  if (login) return login;
  throw new BlockedError(`${host.title} has no login that a run can use. ${host.login.advice}`);
}

/** All that must be kept out of the results. Own logins are read anew, since the host may have renewed them. */
export function secretsOf(login: Login | null, ownLogins: readonly string[], user: User): string[] {
  const saved = ownLogins.flatMap((path) => tokensIn(parseJson(user.read(path) ?? ""), ""));
  return [login?.key ?? "", ...secretsIn(login?.env ?? {}), ...(login?.secrets ?? []), ...saved].filter(Boolean);
}

function tokensIn(value: unknown, key: string): string[] {
  if (typeof value === "string")
    return /token|key|secret|password|authorization|^(access|refresh)$/i.test(key) ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => tokensIn(item, key));
  return isFields(value) ? Object.entries(value).flatMap(([name, item]) => tokensIn(item, name)) : [];
}
