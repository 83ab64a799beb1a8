import { InputError } from "../model/errors.ts";
import { type Plan, type PlanOptions, planTrial } from "../trial/plan.ts";

export interface TrialFlags {
  should?: string[];
  shouldNot?: string[];
  skill?: string;
  workspace?: string;
  judge?: string;
  host?: string[];
  arm?: string[];
  case?: string[];
  tag?: string[];
  model?: string;
  against?: string;
  repeats?: number;
  sample?: number;
  home?: "fresh" | "own";
  rehearse?: boolean;
  json?: boolean;
}

export function planFromFlags(path: string | undefined, flags: TrialFlags, more: PlanOptions = {}): Plan {
  const { should = [], shouldNot = [], host: hosts, arm: arms, case: cases, tag: tags, model, ...same } = flags;
  const options = { ...same, hosts, arms, cases, tags, model: modelOf(model), ...more };
  if (should.length + shouldNot.length === 0) return planTrial(path ?? flags.skill, options);
  if (path && /\.(ya?ml|jsonl?|[ct]sv)$/.test(path)) {
    throw new InputError({
      place: "--should",
      message: `takes a skill's folder, and ${path} is a trial file. Add the prompt to its "cases".`,
    });
  }
  const prompts = [
    ...should.map((prompt) => ({ prompt, should_trigger: true })),
    ...shouldNot.map((prompt) => ({ prompt, should_trigger: false })),
  ];
  return planTrial({ skill: path ?? ".", cases: prompts }, options);
}

export function modelOf(given: string | undefined): PlanOptions["model"] {
  if (!given?.includes("=")) return given;
  return Object.fromEntries(given.split(",").map((pair) => pair.split(/=(.*)/, 2).map((part) => part.trim())));
}
