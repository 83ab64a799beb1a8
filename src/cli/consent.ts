// Asks the user about a trial's grants before anything of the trial runs, and remembers a "yes".
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { dataFolder, userOf } from "../attempt/user.ts";
import { BlockedError, errorMessage, InputError } from "../model/errors.ts";
import { fields, hashOf, jsonText, list, parseJson, text } from "../model/json.ts";
import { distinct } from "../model/lists.ts";
import { realPath, shortPath } from "../model/paths.ts";
import { printable } from "../model/text.ts";
import { writeWhole } from "../model/write-whole.ts";
import { type Grant, listGrants } from "../trial/grants.ts";
import type { Plan } from "../trial/plan.ts";
import { askYesOrNo, hasTerminal } from "./confirm.ts";
import { say } from "./output.ts";

interface Flags {
  yes?: boolean;
}

/** A rehearsal sends no key and uses no proxy. Validation starts no host either. */
const UNUSED: Record<"run" | "rehearsal" | "validation", Grant["kind"][]> = {
  run: [],
  rehearsal: ["key", "proxy"],
  validation: ["key", "proxy", "home", "variable"],
};

/** Asks only if this command would use a grant, and then about them all, so that one answer serves every command. */
export async function requirePlanConsent(
  plan: Plan,
  flags: Flags & { validate?: boolean },
  interruption: AbortController,
): Promise<void> {
  if (flags.yes || plan.file === null) return;
  const unused = UNUSED[flags.validate ? "validation" : plan.rehearsal ? "rehearsal" : "run"];
  const grants = dropAgreed(listGrants(plan), plan.file);
  if (grants.some(({ kind }) => !unused.includes(kind))) await requireConsent(grants, plan.file, flags, interruption);
}

/** Returns only if the user agrees to these grants of `file`, or has agreed before. */
export async function requireConsent(
  given: readonly Grant[],
  file: string,
  { yes }: Flags,
  interruption: AbortController,
): Promise<void> {
  const grants = yes ? [] : dropAgreed(given, file);
  if (grants.length === 0) return;
  const request = ["asks for more than a fresh home, its own files and the model:", ...grantLines(grants)].join("\n");
  if (!hasTerminal()) {
    const next =
      "Nothing was run. If you trust it, add --yes, or run this once on a terminal to have your answer remembered.";
    throw new InputError({ place: shortPath(file), message: `${request}\n${next}` });
  }
  say(`${shortPath(file)} ${request}`);
  if (!(await askYesOrNo("Allow this, now and whenever this file asks for the same?", interruption)))
    throw new BlockedError("Nothing was run.");
  remember(grants, file);
}

/** One line a grant, so that a path with a line break in it cannot pass for other text. */
export function grantLines(grants: readonly Grant[]): string[] {
  return grants.map((grant) => `  - ${printable(grant.text).replaceAll("\n", "\\n")}`);
}

/** Outside the project, so that a clone cannot bring its own answer. */
function answerFile(file: string): string {
  return join(dataFolder(userOf(process.env)), "consent", `${hashOf(realPath(file))}.json`);
}

const keyOf = ({ kind, name, address }: Grant): string => JSON.stringify([kind, name, address]);

function readAgreed(file: string): string[] {
  const stored = fields(parseJson(userOf(process.env).read(answerFile(file)) ?? ""));
  return stored.file === realPath(file) ? list(stored.grants).map(text) : [];
}

function dropAgreed(grants: readonly Grant[], file: string): Grant[] {
  const agreed = grants.length > 0 ? readAgreed(file) : [];
  return grants.filter((grant) => !agreed.includes(keyOf(grant)));
}

function remember(grants: readonly Grant[], file: string): void {
  const path = answerFile(file);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeWhole(path, jsonText({ file: realPath(file), grants: distinct([...readAgreed(file), ...grants.map(keyOf)]) }));
  } catch (error) {
    say(`Note: your answer could not be saved, so you will be asked again: ${errorMessage(error)}`);
  }
}
