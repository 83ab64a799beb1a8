// The only module that imports the shell parser, so that replacing the parser starts in one place.
import { loadOnDemand } from "../util/on-demand.ts";

export type * from "unbash";

type Parser = typeof import("unbash");
const parser = loadOnDemand<Parser>("unbash");

export const parse: Parser["parse"] = (...args) => parser().parse(...args);
export const forEachChild: Parser["forEachChild"] = (...args) => parser().forEachChild(...args);

const MAX_LENGTH = 1_000_000;
const MAX_OPEN_BRACKETS = 500;
const MAX_HEREDOCS = 2000;

/**
 * unbash 6.0.6 takes seconds over thousands of unclosed substitutions or heredocs, and cannot be interrupted.
 * Quoting is ignored here: the bounds are far above what ordinary text reaches.
 */
export function isQuickToParse(script: string): boolean {
  if (script.length > MAX_LENGTH) return false;
  let open = 0;
  let heredocs = 0;
  for (const [token] of script.matchAll(/[(){}]|<</g)) {
    if (token === "<<") heredocs++;
    else open = token === "(" || token === "{" ? open + 1 : Math.max(0, open - 1);
    if (open > MAX_OPEN_BRACKETS || heredocs > MAX_HEREDOCS) return false;
  }
  return true;
}
