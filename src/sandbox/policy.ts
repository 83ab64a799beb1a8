/** What a confined program may touch. The rest of the machine can be read, but not written. */
export interface Policy {
  /** Of two rules that cover a path, the one with the longer path wins; of two with the same path, the later. */
  rules: Rule[];
  cwd: string;
}

export interface Rule {
  path: string;
  access: "none" | "read" | "write";
  /** What is really there, where the sandbox can show one folder at another's path. */
  source?: string;
}

export interface Sandbox {
  name: string;
  /** Whether rules may have a `source`. */
  moves: boolean;
  /** Whether every process inside ends with the first. */
  contains: boolean;
  /** Pure: the command line that runs `argv` under `policy`. */
  wrap(policy: Policy, argv: readonly string[]): string[];
}

/** The rules in the order that makes each override those before it. */
export function ordered(rules: readonly Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}
