// Resolves `--test ARM:OVER` to two arms, each perhaps `ARM@HOST`. Paths and names may contain `:`, `/` and `@`.
import { basename, extname, normalize, resolve } from "node:path";
import { InputError } from "../../util/errors.ts";
import { suggestName } from "../../util/suggest.ts";
import { joinSome } from "../../util/text.ts";
import type { CompareInput } from "./inputs.ts";

/** One arm of one input. */
export interface ComparedArm {
  /** Its name in the output. */
  name: string;
  input: CompareInput;
  arm: string;
  /** Set if only its runs on this host entry are meant. */
  host?: string;
}

export type ArmPair = string | { arm: string; over: string };

const trimSlashes = (path: string): string => path.replace(/\/+$/, "");

export function listSides(inputs: readonly CompareInput[]): ComparedArm[] {
  return inputs.flatMap((input) =>
    input.arms.map((arm) => ({ name: inputs.length > 1 ? `${trimSlashes(input.path)}/${arm}` : arm, input, arm })),
  );
}

export function resolveArmPair(test: ArmPair, sides: readonly ComparedArm[]): [arm: ComparedArm, over: ComparedArm] {
  const text = typeof test === "string" ? test : `${test.arm}:${test.over}`;
  const refuse = (message: string): InputError => new InputError({ place: `--test ${text}`, message });
  const names = sides.map(({ name }) => name);
  const splits =
    typeof test === "string"
      ? [...test.matchAll(/:/g)].map(({ index }) => [test.slice(0, index), test.slice(index + 1)])
      : [[test.arm, test.over]];
  const readings = splits.map((parts) =>
    parts.map((part) => ({ part: part.trim(), found: findSides(part.trim(), sides) })),
  );
  const known = (reading: (typeof readings)[number]): number => reading.filter(({ found }) => found.length > 0).length;
  const [best, next] = readings.sort((a, b) => known(b) - known(a));
  if (!best) throw refuse(`needs two arms, as ARM:OVER. The arms are: ${joinSome(names, 30)}.`);
  if (next && known(next) === 2)
    throw refuse("can be split at more than one colon. Put its input before each arm, as INPUT/ARM.");
  const [arm, over] = best.map(({ part, found: [side, ...others] }): ComparedArm => {
    const valid = part.includes("@") ? sides.flatMap(splitByHost).map(({ name }) => name) : names;
    if (!side) throw refuse(`there is no arm "${part}". ${suggestName(part, valid, "arms")}`);
    if (others.length === 0) return { ...side, name: part };
    throw refuse(`"${part}" could be ${[side, ...others].map(({ name }) => name).join(" or ")}. Write one of those.`);
  }) as [ComparedArm, ComparedArm];
  if (arm.input === over.input && arm.arm === over.arm && (arm.host === over.host || !arm.host || !over.host))
    throw refuse("compares an arm with itself. Name two arms.");
  return [arm, over];
}

/** Lists an arm on each host entry that it ran on. */
function splitByHost(side: ComparedArm): ComparedArm[] {
  return side.input.listHosts(side.arm).map((host) => ({ ...side, name: `${side.name}@${host}`, host }));
}

/** Finds the sides that a name could mean. It is read as `ARM@HOST` only if it is no arm's name. */
function findSides(text: string, sides: readonly ComparedArm[]): ComparedArm[] {
  const whole = findArms(text, sides);
  if (whole.length > 0) return whole;
  return [...text.matchAll(/@/g)].flatMap(({ index }) =>
    findArms(text.slice(0, index), sides)
      .flatMap(splitByHost)
      .filter(({ host }) => host === text.slice(index + 1)),
  );
}

/** An exact match hides the abbreviated ones. */
function findArms(text: string, sides: readonly ComparedArm[]): ComparedArm[] {
  const exact = sides.filter(({ name }) => name === text);
  if (exact.length > 0) return exact;
  return sides.filter(({ input: { path }, arm }) => {
    if (!text.endsWith(`/${arm}`)) return text === arm;
    const given = trimSlashes(normalize(text.slice(0, -arm.length)));
    const spellings = [trimSlashes(normalize(path)), resolve(path), basename(resolve(path))];
    return spellings.some((one) => one === given || one === given + extname(one));
  });
}
