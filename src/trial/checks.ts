// Reads a case's checks and a trial's observations. checks/ parses each one, and this file settles their names.

import { findKindKey, parseCheck } from "../checks/parse.ts";
import type { CheckInput } from "../checks/schema.ts";
import { type Check, listLeaves } from "../model/check.ts";
import { isMeasure } from "../model/measure.ts";
import type { Case } from "../model/trial.ts";
import { suggestName } from "../util/suggest.ts";
import { snapshotOverlay } from "./overlays.ts";
import type { Sources } from "./sources.ts";
import { resolveJsonSchema } from "./user-schema.ts";
import type { Path } from "./yaml.ts";

/** Returns the check in a list, or an empty list if it is unusable. */
function readCheck(input: CheckInput | string, name: string, at: Path, sources: Sources, workspace?: string): Check[] {
  if (isMeasure(name)) sources.report(at, `"${name}" is the name of a built-in measure. Choose another.`);
  const check = parseCheck(input, name, at, {
    report: sources.report,
    workspace,
    readText: (given, place) => sources.readText(given, place),
    readSchema: (given, place) => resolveJsonSchema(given, place, sources),
    snapshotHidden: (files, place) => sources.runWithheld(() => snapshotOverlay(files, place, sources)),
  });
  return check ? [check] : [];
}

/** A check with no name is named after its kind: `answer`, `answer-2`. */
export function resolveChecks(
  inputs: readonly [CheckInput | undefined, Path][],
  { sources }: { sources: Sources },
  workspace?: string,
): Check[] {
  const given = new Set(inputs.map(([input]) => input?.name));
  const names = new Set<string>();
  const { report } = sources;
  return inputs.flatMap(([input, at]) => {
    if (!input) return [];
    const kind = findKindKey(input) ?? "check";
    let name = input.name ?? kind;
    for (let n = 2; !input.name && (names.has(name) || given.has(name)); n++) name = `${kind}-${n}`;
    if (names.has(name)) report(at, `two checks are called "${name}". Give each a "name" of its own.`);
    names.add(name);
    const checks = readCheck(input, name, at, sources, workspace);
    for (const leaf of listLeaves(checks)) {
      if (leaf.kind === "named")
        report(at, `"${leaf.name}" is not a check. Write one out here: only "observe" refers to others by name.`);
    }
    return checks;
  });
}

export function resolveObservations(
  given: Record<string, CheckInput | string>,
  cases: readonly Case[],
  { sources }: { sources: Sources },
): Check[] {
  const { report } = sources;
  const observations = Object.entries(given).flatMap(([name, input]) =>
    readCheck(
      input,
      name,
      ["observe", name],
      sources,
      cases.every(({ at }) => at === cases[0]?.at) ? cases[0]?.at : undefined,
    ),
  );
  const checks = new Set(cases.flatMap((one) => one.checks.map(({ name }) => name)));
  const valid = [...Object.keys(given), "pass", "hard_pass", ...checks];
  const listReferences = (name: string): string[] =>
    listLeaves(observations.filter((one) => one.name === name)).flatMap((leaf) =>
      leaf.kind === "named" ? leaf.name : [],
    );
  for (const { name } of observations) {
    const at = ["observe", name];
    if (checks.has(name))
      report(at, `a check is called "${name}" too, and a measure's name must mean one thing. Rename one.`);
    for (const other of listReferences(name).filter((one) => !valid.includes(one)))
      report(at, `there is no observation or check "${other}". ${suggestName(other, valid, "names")}`);
    const reached = new Set(listReferences(name));
    for (const other of reached) for (const next of listReferences(other)) reached.add(next);
    if (reached.has(name)) report(at, `"${name}" refers to itself. Write out what it means.`);
  }
  return observations;
}
