// Remembers which grants of a trial file the user has agreed to, so that the command line asks only once.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { createUser, getDataFolder } from "../attempt/user.ts";
import { writeAtomically } from "../util/atomic-write.ts";
import { fields, formatJsonFile, hashJson, list, parseJson, text } from "../util/json.ts";
import { distinct } from "../util/lists.ts";
import { realPath } from "../util/paths.ts";
import { type Grant, listGrants } from "./grants.ts";
import type { Plan } from "./plan.ts";

/** A rehearsal sends no key and uses no proxy. Validation does not start a host either. */
const UNUSED_GRANTS: Record<"run" | "rehearsal" | "validation", Grant["kind"][]> = {
  run: [],
  rehearsal: ["key", "proxy"],
  validation: ["key", "proxy", "home", "variable", "mcp"],
};

/**
 * Lists the plan's grants that the user has not agreed to, or none if this command would use none of them. The list
 * includes those that only other commands use, so that one answer serves every command.
 */
export function listGrantsToConfirm(plan: Plan, isValidation: boolean): Grant[] {
  if (plan.file === null) return [];
  const unused = UNUSED_GRANTS[isValidation ? "validation" : plan.rehearsal ? "rehearsal" : "run"];
  const grants = dropAgreedGrants(listGrants(plan), plan.file);
  return grants.some(({ kind }) => !unused.includes(kind)) ? grants : [];
}

export function dropAgreedGrants(grants: readonly Grant[], file: string): Grant[] {
  const agreed = grants.length > 0 ? readAgreedKeys(file) : [];
  return grants.filter((grant) => !agreed.includes(toKey(grant)));
}

export function saveAgreedGrants(grants: readonly Grant[], file: string): void {
  const path = getConsentPath(file);
  mkdirSync(dirname(path), { recursive: true });
  const keys = distinct([...readAgreedKeys(file), ...grants.map(toKey)]);
  writeAtomically(path, formatJsonFile({ file: realPath(file), grants: keys }));
}

/** Answers are kept outside the project, so that a cloned repository cannot bring its own. */
function getConsentPath(file: string): string {
  return join(getDataFolder(createUser(process.env)), "consent", `${hashJson(realPath(file))}.json`);
}

const toKey = ({ kind, name, address }: Grant): string => JSON.stringify([kind, name, address]);

function readAgreedKeys(file: string): string[] {
  const stored = fields(parseJson(createUser(process.env).read(getConsentPath(file)) ?? ""));
  return stored.file === realPath(file) ? list(stored.grants).map(text) : [];
}
