// A sandbox policy, and the command lines that enforce one: with bubblewrap on Linux, and with Seatbelt on macOS.

import { dirname } from "node:path";
import { keepLastBy } from "../util/lists.ts";
import { isWithin } from "../util/paths.ts";
import { listenInside } from "./listener.ts";

/** What a confined program may touch. The rest of the machine can be read, but not written. */
export interface Policy {
  /** Of two rules that cover a path, the one with the longer path wins; of two with the same path, the later. */
  rules: PathRule[];
  cwd: string;
  /** The only paths under which Unix sockets may be used. Only Seatbelt needs them, since a mount hides a socket too. */
  sockets?: readonly string[];
  /** If this is absent, the program shares the machine's network. */
  network?: ClosedNetwork;
  /** The words that go before the command to set its rlimits. Only bubblewrap uses them. */
  rlimits?: readonly string[];
  /** If a rule hides `/`, whether the program may make folders there. They are gone when it ends. */
  ownsRoot?: boolean;
}

/** A network on which nothing but loopback can be reached. */
export interface ClosedNetwork {
  /**
   * Where the program has a loopback of its own, the ports on it that lead out. It must then be started by
   * `spawnWithServers`, which receives a server for each.
   */
  exits: readonly number[];
  /** Where the loopback is the machine's, the ports on it that may not be called. */
  closedPorts: readonly number[];
}

export interface PathRule {
  path: string;
  access: "none" | "read" | "write";
  /** The real folder or file to show at `path`, if the sandbox can remap paths. */
  source?: string;
  /** The target of a link to make at `path`, which must lie in a hidden folder. Only bubblewrap takes one. */
  link?: string;
  /** A regular expression that limits the rule to the paths that match it. Only Seatbelt takes one. */
  pattern?: string;
}

export interface Sandbox {
  name: string;
  /** Whether rules may have a `source`. */
  remapsPaths: boolean;
  /** Whether every process inside the sandbox ends when the first one does. */
  killsDescendants: boolean;
  /** Whether a closed network has a loopback of its own, and not the machine's. */
  hasOwnLoopback: boolean;
  /** Builds the command line that runs `argv` under `policy`. It has no side effects. */
  wrap(policy: Policy, argv: readonly string[]): string[];
}

// The PID namespace ends all of a run's processes with the first, even one that called setsid.
const ISOLATION = "--unshare-user --unshare-pid --unshare-ipc --cap-drop ALL --die-with-parent --new-session";
const ROOT = "--ro-bind / /";
const DEVICES = "--dev /dev --proc /proc";
const FIRST_UNPRIVILEGED_PORT = 1024;

export function bubblewrap(program: string): Sandbox {
  return {
    name: "bubblewrap",
    remapsPaths: true,
    killsDescendants: true,
    hasOwnLoopback: true,
    wrap(policy, argv) {
      const { flags, command, programs } = closeNetwork(program, policy.network, [...(policy.rlimits ?? []), ...argv]);
      const all = sortRules([...programs.map((path) => ({ path, access: "read" as const })), ...policy.rules]);
      const rules = all.filter((rule, index) => !isHiddenAlready(rule, all.slice(0, index)));
      // Hidden folders become read-only last, after the mount points in them are made. Otherwise writes there would
      // seem to succeed.
      const remounts = rules
        .filter(({ path, access }) => access === "none" && !(path === "/" && policy.ownsRoot))
        .flatMap(({ path }) => ["--remount-ro", path]);
      // The root that bubblewrap starts from is empty, so hiding it takes no mount.
      const root = rules[0]?.path === "/" && rules[0].access === "none" ? DEVICES : `${ROOT} ${DEVICES}`;
      const setup = [...ISOLATION.split(" "), ...flags, ...root.split(" ")];
      return [program, ...setup, ...rules.flatMap(buildMount), ...remounts, "--chdir", policy.cwd, "--", ...command];
    },
  };
}

/** Builds the flags and the command that give a program its own network, and lists the programs that this needs. */
function closeNetwork(
  bwrap: string,
  network: ClosedNetwork | undefined,
  argv: readonly string[],
): { flags: string[]; command: readonly string[]; programs: string[] } {
  if (!network) return { flags: [], command: argv, programs: [] };
  const { exits } = network;
  if (exits.every((port) => port >= FIRST_UNPRIVILEGED_PORT))
    return { flags: ["--unshare-net"], command: listenInside(exits, argv), programs: [process.execPath] };
  // Only the root of the sandbox may listen on a low port. A second sandbox inside the first then gives the command
  // the user's own ids again, and no capability. Making it takes CAP_SETFCAP.
  const asRoot = "--unshare-net --uid 0 --gid 0 --cap-add CAP_NET_BIND_SERVICE --cap-add CAP_SETFCAP";
  const asUser = `--unshare-user --uid ${process.getuid?.()} --gid ${process.getgid?.()} --cap-drop ALL --dev-bind / /`;
  return {
    flags: asRoot.split(" "),
    command: listenInside(exits, [bwrap, ...asUser.split(" "), "--", ...argv]),
    programs: [process.execPath, bwrap],
  };
}

/** Each mount slows the start of a run, so a folder that lies in a hidden one gets none. */
function isHiddenAlready({ path, access }: PathRule, earlier: readonly PathRule[]): boolean {
  return access === "none" && earlier.findLast((rule) => isWithin(path, rule.path))?.access === "none";
}

function buildMount({ path, access, source = path, link }: PathRule): string[] {
  if (access === "none") return path === "/" ? [] : ["--tmpfs", path];
  if (link) return ["--symlink", link, path];
  return [access === "write" ? "--bind-try" : "--ro-bind-try", source, path];
}

const BASE_PROFILE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  "(deny signal)",
  "(allow signal (target same-sandbox))",
  // The variables of other processes, ours among them, may hold keys. Either of these operations would show them.
  '(deny sysctl-read (sysctl-name-regex #"procargs"))',
  "(deny process-info-pidinfo)",
  "(allow process-info-pidinfo (target same-sandbox))",
  // An Apple event or `open` would start a program outside the sandbox.
  "(deny appleevent-send)",
  "(deny lsopen)",
  '(deny mach-lookup (global-name-prefix "com.docker.") (global-name-prefix "dev.kdrag0n.OrbStack"))',
];

/** Seatbelt needs real paths (`/private/tmp`, not `/tmp`), and the last rule that matches wins. */
export function seatbelt(program: string): Sandbox {
  return {
    name: "seatbelt",
    remapsPaths: false,
    killsDescendants: false,
    hasOwnLoopback: false,
    wrap(policy, argv) {
      // Paths go in as parameters, so that none can be read as part of the profile.
      const paths: string[] = [];
      const refer = (path: string): string => `(param "P${paths.push(path) - 1}")`;
      const profile = [
        ...BASE_PROFILE,
        ...sortRules(policy.rules).flatMap((rule) => buildClauses(rule, `(subpath ${refer(rule.path)})`)),
        // Bun opens each folder above the working one. This shows the names in them, and no file's content.
        ...listAncestors(policy.cwd).map((folder) => `(allow file-read-data (literal ${refer(folder)}))`),
        ...(policy.network ? buildNetworkClauses(policy.network) : OPEN_NETWORK),
        ...(policy.sockets ?? []).flatMap((path) => buildSocketClauses(`(subpath ${refer(path)})`)),
      ];
      const parameters = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
      return [program, "-p", profile.join("\n"), ...parameters, "--", ...argv];
    },
  };
}

function listAncestors(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...listAncestors(dirname(path))];
}

function buildClauses({ access, pattern }: PathRule, subpath: string): string[] {
  const filter = pattern ? `(require-all ${subpath} (regex #"${pattern}"))` : subpath;
  // Metadata stays readable, because resolving an open path needs the metadata of each hidden folder above it.
  const read = `(${access === "none" ? "deny" : "allow"} file-read-data file-read-xattr ${filter})`;
  return [read, `(${access === "write" ? "allow" : "deny"} file-write* ${filter})`];
}

/** Calling a Unix socket is no file operation, so Docker's or an SSH agent's would be open even in a hidden folder. */
const OPEN_NETWORK = [
  '(deny network-outbound (remote unix-socket (path-regex #"^/")))',
  '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
];

/** A task may serve on any port and call it. Names cannot be looked up, since the resolver's socket is closed too. */
function buildNetworkClauses({ closedPorts }: ClosedNetwork): string[] {
  return [
    "(deny network*)",
    // Test servers often listen on every address, which "localhost" does not match.
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}

function buildSocketClauses(filter: string): string[] {
  return [
    `(allow network-bind network-inbound (local unix-socket ${filter}))`,
    `(allow network-outbound (remote unix-socket ${filter}))`,
  ];
}

/** Sorts the rules so that each one overrides those before it. */
function sortRules(rules: readonly PathRule[]): PathRule[] {
  const latest = keepLastBy(rules, ({ path, pattern = "" }) => `${path}\0${pattern}`);
  return latest.sort((a, b) => a.path.length - b.path.length);
}
