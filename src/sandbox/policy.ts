// A sandbox policy, and the command lines that enforce one: with bubblewrap on Linux, and with Seatbelt on macOS.

/** What a confined program may touch. The rest of the machine can be read, but not written. */
export interface Policy {
  /** Of two rules that cover a path, the one with the longer path wins; of two with the same path, the later. */
  rules: PathRule[];
  cwd: string;
}

export interface PathRule {
  path: string;
  access: "none" | "read" | "write";
  /** The real folder or file to show at `path`, if the sandbox can remap paths. */
  source?: string;
}

export interface Sandbox {
  name: string;
  /** Whether rules may have a `source`. */
  remapsPaths: boolean;
  /** Whether every process inside the sandbox ends when the first one does. */
  killsDescendants: boolean;
  /** Builds the command line that runs `argv` under `policy`. It has no side effects. */
  wrap(policy: Policy, argv: readonly string[]): string[];
}

// The PID namespace ends all of a run's processes with the first, even one that called setsid. The network stays
// shared, because the host must reach its model.
const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session";
const ROOT = "--ro-bind / / --dev /dev --proc /proc";

export function bubblewrap(program: string): Sandbox {
  return {
    name: "bubblewrap",
    remapsPaths: true,
    killsDescendants: true,
    wrap(policy, argv) {
      const rules = sortRules(policy.rules);
      // Hidden folders become read-only last, after the mount points in them are made. Otherwise writes there would
      // seem to succeed.
      const remounts = rules.filter(({ access }) => access === "none").flatMap(({ path }) => ["--remount-ro", path]);
      const setup = `${ISOLATION} ${ROOT}`.split(" ");
      return [program, ...setup, ...rules.flatMap(buildMount), ...remounts, "--chdir", policy.cwd, "--", ...argv];
    },
  };
}

function buildMount({ path, access, source = path }: PathRule): string[] {
  if (access === "none") return ["--tmpfs", path];
  return [access === "write" ? "--bind-try" : "--ro-bind-try", source, path];
}

const BASE_PROFILE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  "(deny signal)",
  "(allow signal (target same-sandbox))",
  // An Apple event or `open` would start a program outside the sandbox.
  "(deny appleevent-send)",
  "(deny lsopen)",
];

/** Seatbelt needs real paths (`/private/tmp`, not `/tmp`), and the last rule that matches wins. */
export function seatbelt(program: string): Sandbox {
  return {
    name: "seatbelt",
    remapsPaths: false,
    killsDescendants: false,
    wrap(policy, argv) {
      const rules = sortRules(policy.rules);
      // Paths go in as parameters, so that none can be read as part of the profile.
      const parameters = rules.flatMap(({ path }, index) => ["-D", `P${index}=${path}`]);
      const profile = [
        ...BASE_PROFILE,
        ...rules.flatMap((rule, index) => buildClauses(rule, `(subpath (param "P${index}"))`)),
      ];
      return [program, "-p", profile.join("\n"), ...parameters, "--", ...argv];
    },
  };
}

function buildClauses({ access }: PathRule, filter: string): string[] {
  // Metadata stays readable, because resolving an open path needs the metadata of each hidden folder above it.
  const read = `(${access === "none" ? "deny" : "allow"} file-read-data file-read-xattr ${filter})`;
  return [read, `(${access === "write" ? "allow" : "deny"} file-write* ${filter})`];
}

/** Sorts the rules so that each one overrides those before it. */
function sortRules(rules: readonly PathRule[]): PathRule[] {
  const byPath = new Map(rules.map((rule) => [rule.path, rule]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}
