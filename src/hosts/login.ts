// Picks variables out of the user's environment: a login, its secrets, and the address that it is sent to.
import type { Host, Route, User } from "./host.ts";

/** A saved token is lent to a run only if it stays valid for this long. */
export const TOKEN_MARGIN_MS = 10 * 60_000;

/** Matches the name of a header whose value is a key. */
export const SECRET_HEADER = /key|token|secret|auth/i;

/** Returns the variables of `env` that are set and whose names match. */
export function pickVariables(env: NodeJS.ProcessEnv, names: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])),
  );
}

/** Lists the values of the variables whose names suggest a secret. */
export function listSecretValues(env: Readonly<Record<string, string>>): string[] {
  return Object.values(pickVariables(env, /KEY|TOKEN|SECRET|PASSWORD/i));
}

/** Returns the route that these address variables give, or null if none is set. The first that is set wins. */
export function findEnvRoute(env: NodeJS.ProcessEnv, names: readonly string[]): Route | null {
  const set = pickVariables(env, new RegExp(`^(${names.join("|")})$`));
  const address = names.map((name) => set[name]).find(Boolean);
  return address ? { address, env: set } : null;
}

/**
 * Builds the route of a host that has several providers, from those that the user has given an address. `settings` tell
 * the host all of these addresses. Returns null if there are none.
 */
export function buildProvidersRoute(
  routed: readonly { name: string; address: string }[],
  settings: Route["settings"],
): Route | null {
  // An entry with a `base_url` sends OPENAI_API_KEY, so only that key's address may be named there.
  const openai = routed.find(({ name }) => name === "openai");
  const main = openai ?? routed[0];
  return main ? { address: main.address, settings, ...(!openai && { isBaseUrl: false }) } : null;
}

/** Lists the hosts that the user is logged in to. If all have only a shared login, the first is listed alone. */
export function listLoggedIn(hosts: readonly Host[], user: User): Host[] {
  const logins = hosts.map((host) => ({ host, login: host.login.find(user) })).filter(({ login }) => login !== null);
  const meant = logins.filter(({ login }) => !login?.shared);
  return (meant.length > 0 ? meant : logins.slice(0, 1)).map(({ host }) => host);
}
