import type { Route } from "./host.ts";

/** The variables of `env` that are set and whose names match. */
export function variablesLike(env: NodeJS.ProcessEnv, names: RegExp): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])),
  );
}

/** The values of those variables whose names say that they are secret. */
export function secretsIn(env: Readonly<Record<string, string>>): string[] {
  return Object.values(variablesLike(env, /KEY|TOKEN|SECRET|PASSWORD/i));
}

/** The route that these address variables give, of which the first that is set counts. Null if none is set. */
export function routeByVariables(env: NodeJS.ProcessEnv, names: readonly string[]): Route | null {
  const set = variablesLike(env, new RegExp(`^(${names.join("|")})$`));
  const address = names.map((name) => set[name]).find(Boolean);
  return address ? { address, env: set } : null;
}
