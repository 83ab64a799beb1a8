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
    remapsPaths: false,
    killsDescendants: false,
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
  remapsPaths: boolean;
  /** Whether every process inside ends with the first. */
  killsDescendants: boolean;
  /** Pure: the command line that runs `argv` under `policy`. */
  wrap(policy: Policy, argv: readonly string[]): string[];
}

/** The rules in the order that makes each override those before it. */
function ordered(rules: readonly Rule[]): Rule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

// The PID namespace is what ends every process of a run with it, even one that called setsid.
// The network is shared: the host must reach its model.
const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session";
const ROOT = "--ro-bind / / --dev /dev --proc /proc";

export function bubblewrap(program: string): Sandbox {
  return {
    name: "bubblewrap",
    remapsPaths: true,
    killsDescendants: true,
    wrap(policy, argv) {
      const rules = ordered(policy.rules);
      // Last, since mount points are made in them. Without it a write there would seem to succeed.
      const seals = rules.filter(({ access }) => access === "none").flatMap(({ path }) => ["--remount-ro", path]);
      const setup = `${ISOLATION} ${ROOT}`.split(" ");
      return [program, ...setup, ...rules.flatMap(mount), ...seals, "--chdir", policy.cwd, "--", ...argv];
    },
  };
}

function mount({ path, access, source = path }: Rule): string[] {
  if (access === "none") return ["--tmpfs", path];
  return [access === "write" ? "--bind-try" : "--ro-bind-try", source, path];
}
