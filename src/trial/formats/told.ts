// Cases whose file asks that the agent be told to use the skill.
import { resolve } from "node:path";
import type { CaseInput } from "../schema/case.ts";
import { listOf } from "../schema/values.ts";
import type { Imported } from "./imported.ts";
import { nameOf } from "./locate.ts";

/** The tag of such a case, and the arm that it runs in. */
export const TOLD = "told";

/** The call is the arm's and not the prompt's, so that the case keeps its baseline. */
export function withToldArm(imported: Imported): Imported {
  const { file, base } = imported;
  const { skill, cases } = file;
  const isTold = ({ tags }: CaseInput): boolean => listOf(tags).includes(TOLD);
  if (!skill || file.arms || !Array.isArray(cases) || !cases.some(isTold)) return imported;
  const armOf = (name: string, takes: (one: CaseInput) => boolean, arm: object): [string, object][] => {
    const ids = cases.filter(takes).flatMap(({ id }) => id ?? []);
    return ids.length > 0 ? [[name, { ...arm, only: { cases: ids } }]] : [];
  };
  const arms = Object.fromEntries([
    ...armOf("none", ({ checks }) => listOf(checks).length > 0, {}),
    ...armOf("skill", (one) => !isTold(one), { skills: [skill] }),
    ...armOf(TOLD, isTold, { skills: [skill], prompt_prefix: `/${nameOf(resolve(base, skill))}` }),
  ]);
  return { ...imported, file: { ...file, arms } };
}
