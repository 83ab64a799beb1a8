// What is checked before a batch stores or spends anything, besides the preflight.
import { mkdirSync } from "node:fs";
import { loginFor, secretsOf } from "../attempt/login.ts";
import type { Site } from "../attempt/site.ts";
import { hostNamed } from "../hosts/registry.ts";
import { BlockedError, InputError } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { filesOf } from "../snapshot/tree.ts";
import type { Cell } from "../trial/cells.ts";
import type { Plan } from "../trial/plan.ts";
import type { Progress } from "./progress.ts";
import type { Work } from "./resume.ts";

/** A local server's key, such as `sk-no-key-required`, may well be in a README. */
const SHORTEST_REAL_KEY = 20;

/** Each host that has runs left must be installed and logged in. Returns their versions. */
export async function checkHosts(
  plan: Plan,
  cells: readonly Cell[],
  site: Site,
  tell: (progress: Progress) => void,
): Promise<Record<string, string>> {
  const entries = new Map(cells.map(({ host, job }) => [host, job.host]));
  const note = (message: string): void => tell({ type: "note", message });
  const checks = [...entries.values()].map(async (entry): Promise<[string, string]> => {
    const host = hostNamed(entry.host);
    const { version } = await site.installation(host);
    if (!plan.rehearsal) loginFor(entry, host, site.user, plan.trial.home);
    // The host would make its folder at its first start, but cannot from inside the sandbox.
    const [own] = (plan.trial.home === "own" && host.ownHome?.(site.user).write) || [];
    if (own) mkdirSync(own, { recursive: true, mode: 0o700 });
    const address = host.login.addressVariable;
    if (address && site.user.env[address] && !entry.base_url && !plan.rehearsal) {
      note(
        `${address} is set, but runs do not inherit it. To use that address, give ${entry.name} a "base_url" in the trial file.`,
      );
    }
    return [entry.name, version];
  });
  const settled = await Promise.allSettled(checks);
  const errors = settled.flatMap((one) => (one.status === "rejected" ? [one.reason] : []));
  if (errors.length > 0)
    throw (
      errors.find((error) => !(error instanceof BlockedError)) ??
      new BlockedError(errors.map(({ message }) => message).join("\n"))
    );
  return Object.fromEntries(await Promise.all(checks));
}

/** A note for each host entry whose finished runs used another version. */
export function versionNotes({ trial }: Plan, { versions }: Work, now: Readonly<Record<string, string>>): string[] {
  return trial.hosts.flatMap(({ name, host }) => {
    const earlier = [...(versions.get(name) ?? [])].filter((one) => one !== now[name]);
    if (now[name] === undefined || earlier.length === 0) return [];
    return `${hostNamed(host).title} is now version ${now[name]}, and earlier runs here used ${earlier.join(", ")}. The report will say so; a new --out keeps them apart.`;
  });
}

/** Snapshots are stored byte for byte, so a key in one, as in a `.env`, could not be scrubbed from the results. */
export function refuseKeysInInputs({ trial, sources, user }: Plan): void {
  const keys = trial.hosts.flatMap(({ host, api_key_env: name }) => {
    const login = name ? { source: name, key: user.env[name] } : hostNamed(host).login.find(user);
    const secrets = secretsOf(login, [], user).filter(({ length }) => length >= SHORTEST_REAL_KEY);
    return secrets.map((secret) => ({ secret, source: login?.source }));
  });
  if (keys.length === 0) return;
  for (const file of [...sources.trees.values()].flatMap(filesOf)) {
    if (file.size > LIMITS.documentBytes) continue;
    const bytes = file.read();
    const held = keys.find(({ secret }) => bytes.includes(secret));
    if (!held) continue;
    const message = `holds the secret of ${held.source}, and would be copied into the results. Take it out of the workspace or skill.`;
    throw new InputError({ place: file.path, message });
  }
}
