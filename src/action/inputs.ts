// Parses the inputs of action.yml, which arrive as INPUT_* variables. An empty input takes its default.

import { parseCount, parseDollars, parseList, parseModel } from "../cli/flags.ts";
import { selectNamedHosts } from "../features/lint/index.ts";
import type { PlanOptions } from "../index.ts";
import { errorMessage, InputError } from "../util/errors.ts";

export interface ActionInputs {
  command: "check" | "trial";
  workingDirectory: string;
  paths: string[];
  hosts?: string[];
  install: boolean;
  strict: boolean;
  base?: string;
  model: PlanOptions["model"];
  judge?: string;
  repeats?: number;
  maxCost?: number;
  maxTokens?: number;
  rehearse: boolean;
  failOnInconclusive: boolean;
}

export function readInputs(env: NodeJS.ProcessEnv): ActionInputs {
  const read = <T>(name: string, parse: (value: string) => T): T | undefined => {
    const value = env[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`]?.trim();
    try {
      return value ? parse(value) : undefined;
    } catch (error) {
      const cause = error instanceof InputError ? error.problems[0]?.message : errorMessage(error);
      throw new InputError({ place: `The input "${name}"`, message: `${JSON.stringify(value)}: ${cause}` });
    }
  };
  const readBoolean = (name: string): boolean => read(name, createChoiceParser("true", "false")) === "true";
  return {
    command: read("command", createChoiceParser("check", "trial")) ?? "check",
    workingDirectory: read("working-directory", String) ?? ".",
    paths: read("paths", (value) => value.split(/\s*\n\s*/)) ?? [],
    hosts: read("hosts", (value) => selectNamedHosts(parseList(value.replace(/[\s,]+/g, ","))).map(({ name }) => name)),
    install: readBoolean("install"),
    strict: readBoolean("strict"),
    base: read("base", parseRef),
    model: read("model", parseModel),
    judge: read("judge", String),
    repeats: read("repeats", parseCount),
    maxCost: read("max-cost", parseDollars),
    maxTokens: read("max-tokens", parseCount),
    rehearse: readBoolean("rehearse"),
    failOnInconclusive: readBoolean("fail-on-inconclusive"),
  };
}

function createChoiceParser<T extends string>(...choices: T[]): (value: string) => T {
  return (value) => {
    const chosen = choices.find((choice) => choice === value.toLowerCase());
    if (!chosen) throw new Error(`It must be ${choices.join(" or ")}.`);
    return chosen;
  };
}

/** Refuses a value that `git fetch` would read as an option or a refspec. */
function parseRef(value: string): string {
  if (/^[-+^]|[\s:*]/.test(value)) throw new Error("It must be a branch, tag or commit.");
  return value;
}
