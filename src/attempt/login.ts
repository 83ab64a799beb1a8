import { parseSettings } from "../hosts/formats.ts";
import type { Host, Login, User } from "../hosts/host.ts";
import { secretsIn } from "../hosts/variables.ts";
import { BlockedError } from "../model/errors.ts";
import { isFields } from "../model/json.ts";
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
  if (login) return home === "own" && login.lent ? null : login;
  // Only the host can tell whether its keyring or its settings hold a login. With none of its files, it has none.
  if (home === "own" && host.ownHome?.(user).logins.some((path) => user.read(path) !== null)) return null;
  throw new BlockedError(`${host.title} has no login that a run can use. ${host.login.advice}`);
}

/** All that must be kept out of the results. Own logins are read anew, since the host may have renewed them. */
export function secretsOf(login: Login | null, ownLogins: readonly string[], user: User): string[] {
  const saved = ownLogins.flatMap((path) => tokensIn(parseSettings(path, user.read(path) ?? ""), ""));
  return [login?.key ?? "", ...secretsIn(login?.env ?? {}), ...(login?.secrets ?? []), ...saved].filter(Boolean);
}

const SECRET_SETTING = /token|key|secret|password|authorization|^(access|refresh)$/i;
/** `keymap = "standard"` and `env_key = "MY_KEY"` hold no secret, and scrubbing a word would alter the evidence. */
const PLAIN_WORD = /^([a-z_-]{1,15}|[A-Z]+(_[A-Z]+)+)$/;

function tokensIn(value: unknown, key: string): string[] {
  if (typeof value === "string")
    return SECRET_SETTING.test(key) && !PLAIN_WORD.test(value) ? [value.replace(/^Bearer /, "")] : [];
  if (Array.isArray(value)) return value.flatMap((item) => tokensIn(item, key));
  if (!isFields(value)) return [];
  // In a map of tokens, each is under the name of its account.
  const isMap = /tokens$/i.test(key);
  return Object.entries(value).flatMap(([name, item]) => tokensIn(item, isMap && name.includes("://") ? key : name));
}
