import { ordered, type Rule, type Sandbox } from "./policy.ts";

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  "(deny signal)",
  "(allow signal (target same-sandbox))",
  // Either would start a program outside the sandbox.
  "(deny appleevent-send)",
  "(deny lsopen)",
];

/** macOS. Paths must be real ones (`/private/tmp`, not `/tmp`). The last rule that matches wins. */
export function seatbelt(program: string): Sandbox {
  return {
    name: "seatbelt",
    moves: false,
    contains: false,
    wrap(policy, argv) {
      const rules = ordered(policy.rules);
      // Paths go in as parameters, so that none can be read as part of the profile.
      const parameters = rules.flatMap(({ path }, index) => ["-D", `P${index}=${path}`]);
      const profile = [...BASE, ...rules.flatMap((rule, index) => clauses(rule, `(subpath (param "P${index}"))`))];
      return [program, "-p", profile.join("\n"), ...parameters, "--", ...argv];
    },
  };
}

function clauses({ access }: Rule, filter: string): string[] {
  // Metadata stays readable: resolving an open path needs that of each hidden folder above it.
  const read = `(${access === "none" ? "deny" : "allow"} file-read-data file-read-xattr ${filter})`;
  return [read, `(${access === "write" ? "allow" : "deny"} file-write* ${filter})`];
}
