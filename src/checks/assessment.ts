// Makes and combines assessments. An assessment has three values: it passes, it fails, or the evidence cannot tell.
import type { Assessment } from "../model/record.ts";

export const passed = (detail: string): Assessment => ({ pass: true, detail });
export const failed = (detail: string): Assessment => ({ pass: false, detail });
export const unknown = (detail: string): Assessment => ({ pass: null, detail });

/** Fails if any assessment fails, even if others are unknown. The detail is that of the assessments that decide. */
export function allOf(assessments: readonly Assessment[]): Assessment {
  const having = (pass: boolean | null): Assessment[] => assessments.filter((assessment) => assessment.pass === pass);
  const deciding = [having(false), having(null), assessments].find(({ length }) => length > 0) ?? [];
  const [first = passed("")] = deciding;
  return { pass: first.pass, detail: [...new Set(deciding.map(({ detail }) => detail))].join("; ") };
}

/** Passes if any assessment passes, even if others are unknown. */
export function anyOf(assessments: readonly Assessment[]): Assessment {
  return negate(allOf(assessments.map(negate)));
}

/** Swaps pass and fail. An unknown stays unknown. */
export function negate(assessment: Assessment): Assessment {
  return { ...assessment, pass: assessment.pass === null ? null : !assessment.pass };
}
