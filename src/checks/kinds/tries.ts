// `tries` and `order`: calls as the model made them, whatever came of them.
import type { CallPattern, OrderCondition, TriesCondition } from "../../model/check.ts";
import { parseJson } from "../../model/json.ts";
import type { Assessment } from "../../model/record.ts";
import { clip, plural } from "../../model/text.ts";
import type { Call } from "../../trace/trace.ts";
import { inputsOf, isToolLike } from "../calls/tool-names.ts";
import { anyOf, blindSpot, type Conduct, callsIn, failed, held, unknown } from "../context.ts";
import { checkText, hasRules } from "../text/match.ts";

export function checkTries(condition: TriesCondition, run: Conduct): Assessment {
  const { min, max } = condition;
  const fits = callsIn(run.trace).map(({ call }) => fit(call, condition));
  const count = fits.filter(({ pass }) => pass).length;
  const told = `${plural(count, "call")} of ${describe(condition)}`;
  // What was counted is a floor.
  if (max !== null && count > max) return failed(`${told}, over ${max}`);
  if (max === null && count >= min) return held(told);
  const doubt = blindSpot(run) ?? fits.find(({ pass }) => pass === null)?.detail;
  if (doubt) return unknown(doubt);
  return count >= min ? held(told) : failed(`${told}, under ${min}`);
}

export function checkOrder({ steps, mode }: OrderCondition, run: Conduct): Assessment {
  const calls = callsIn(run.trace);
  const fits = steps.map((step) => calls.map(({ call }) => fit(call, step)));
  const doubt = blindSpot(run) ?? fits.flat().find(({ pass }) => pass === null)?.detail;
  if (doubt) return unknown(doubt);
  if (mode === "exact" && calls.length !== steps.length)
    return failed(`${plural(calls.length, "call")}, not ${steps.length}`);
  let last = -1;
  for (const [index, step] of steps.entries()) {
    const places = (fits[index] ?? []).flatMap(({ pass }, place) => (pass ? place : []));
    if (places.length === 0) return failed(`never called ${describe(step)}`);
    const next = places.slice(0, mode === "first" ? 1 : undefined).find((place) => place > last);
    if (next === undefined) return failed(`called ${describe(step)} too early`);
    last = next;
  }
  return held(`called ${steps.map(describe).join(", then ")}`);
}

function fit(call: Call, { tools, input }: CallPattern): Assessment {
  if (tools.length > 0 && !tools.some((name) => isToolLike(call, name))) return failed("another tool");
  if (!hasRules(input)) return held("any input");
  return anyOf(inputsOf(call).map((one) => checkText("the input", JSON.stringify(one ?? {}), input, parseJson)));
}

function describe({ tools, input }: CallPattern): string {
  const [wanted] = [...input.contains, ...input.matches];
  const which = wanted ? ` with ${clip(wanted, 60)}` : hasRules(input) ? " with such an input" : "";
  return `${tools[0] ?? "any tool"}${which}`;
}
