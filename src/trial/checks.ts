import type { CheckInput } from "../checks/schema.ts";
import { type Check, type Condition, type Dimension, leavesOf } from "../model/check.ts";
import { isMeasure } from "../model/measure.ts";
import type { Case } from "../model/trial.ts";
import { conditionOf, kindOf } from "./conditions.ts";
import { suggestion } from "./nearest.ts";
import type { Context } from "./rules.ts";
import type { Path } from "./yaml.ts";

const DIMENSION: Partial<Record<Condition["kind"], Dimension>> = {
  changes_only: "process",
  loads: "process",
  reads: "process",
  runs: "process",
  calls: "process",
  tries: "process",
  order: "process",
  first_lookup: "process",
  at_most: "efficiency",
};

function checkOf(input: CheckInput | string, name: string, at: Path, context: Context): Check[] {
  if (isMeasure(name)) context.report(at, `"${name}" is the name of a built-in measure. Choose another.`);
  const condition = conditionOf(input, at, context);
  if (!condition) return [];
  const [first = condition] = leavesOf([condition]);
  const dimension = (typeof input === "object" && input.dimension) || DIMENSION[first.kind] || "outcome";
  return [{ name, dimension, ...condition }];
}

/** A check with no name is called after its kind: `answer`, `answer-2`. */
export function resolveChecks(inputs: readonly [CheckInput | undefined, Path][], context: Context): Check[] {
  const given = new Set(inputs.map(([input]) => input?.name));
  const names = new Set<string>();
  return inputs.flatMap(([input, at]) => {
    if (!input) return [];
    const kind = kindOf(input) ?? "check";
    let name = input.name ?? kind;
    for (let n = 2; !input.name && (names.has(name) || given.has(name)); n++) name = `${kind}-${n}`;
    if (names.has(name)) context.report(at, `two checks are called "${name}". Give each a "name" of its own.`);
    names.add(name);
    const checks = checkOf(input, name, at, context);
    for (const leaf of leavesOf(checks)) {
      if (leaf.kind === "named")
        context.report(
          at,
          `"${leaf.name}" is not a check. Write one out here: only "observe" refers to others by name.`,
        );
    }
    return checks;
  });
}

export function resolveObservations(
  given: Record<string, CheckInput | string>,
  cases: readonly Case[],
  context: Context,
): Check[] {
  const { report } = context;
  const observations = Object.entries(given).flatMap(([name, input]) =>
    checkOf(input, name, ["observe", name], context),
  );
  const checks = new Set(cases.flatMap((one) => one.checks.map(({ name }) => name)));
  const valid = [...Object.keys(given), "pass", "hard_pass", ...checks];
  const namedIn = (name: string): string[] =>
    leavesOf(observations.filter((one) => one.name === name)).flatMap((leaf) =>
      leaf.kind === "named" ? leaf.name : [],
    );
  for (const { name } of observations) {
    const at = ["observe", name];
    if (checks.has(name))
      report(at, `a check is called "${name}" too, and a measure's name must mean one thing. Rename one.`);
    for (const other of namedIn(name).filter((one) => !valid.includes(one)))
      report(at, `there is no observation or check "${other}". ${suggestion(other, valid, "names")}`);
    const reached = new Set(namedIn(name));
    for (const other of reached) for (const next of namedIn(other)) reached.add(next);
    if (reached.has(name)) report(at, `"${name}" refers to itself. Write out what it means.`);
  }
  return observations;
}
