// Finds this machine's sandbox and tests that it really confines a program. If not, the error says how to fix that.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BlockedError } from "../util/errors.ts";
import { bubblewrap, type Sandbox, seatbelt } from "./policy.ts";
import { findProgram } from "./toolchains.ts";

const UNCONFINED_ADVICE = "To run agents unconfined instead, pass --no-sandbox.";

/** Returns the sandbox once a probe has shown that it holds. Throws otherwise: there is no silent fall-back. */
export function requireSandbox(env: NodeJS.ProcessEnv, platform: NodeJS.Platform = process.platform): Sandbox {
  if (platform === "win32")
    throw new BlockedError("There is no sandbox for Windows. Run skilltrial inside WSL 2, with bubblewrap installed.");
  const program = findProgram(platform === "darwin" ? "/usr/bin/sandbox-exec" : "bwrap", env);
  if (!program) {
    const fix = `Install it: ${process.getuid?.() === 0 ? "" : "sudo "}apt install bubblewrap (or dnf, pacman, apk).`;
    const cause = platform === "darwin" ? "sandbox-exec was not found." : `bubblewrap was not found. ${fix}`;
    throw new BlockedError(`No sandbox: ${cause}\n${UNCONFINED_ADVICE}`);
  }
  const sandbox = platform === "darwin" ? seatbelt(program) : bubblewrap(program);
  const failure = probe(sandbox);
  if (failure === null) return sandbox;
  const fix =
    platform === "darwin"
      ? "It cannot start inside another sandbox, such as a coding agent's: use a plain terminal."
      : adviseOnLinux(program, isInContainer(env));
  throw new BlockedError(`The sandbox (${sandbox.name}) does not work here: ${failure}\n${fix}\n${UNCONFINED_ADVICE}`);
}

/** Tests that a confined shell can write its own folder, but cannot read or write a hidden one. Returns any failure. */
function probe(sandbox: Sandbox): string | null {
  const hidden = realpathSync(mkdtempSync(join(tmpdir(), "skilltrial-probe-")));
  try {
    const own = mkdtempSync(join(hidden, "own-"));
    writeFileSync(join(hidden, "secret"), "leaked\n");
    const script = 'echo ran > ran; read -r line < ../secret; echo "$line"; echo > ../written; exit 0';
    const rules = [{ path: hidden, access: "none" } as const, { path: own, access: "write" } as const];
    const [program = "", ...args] = sandbox.wrap({ rules, cwd: own }, ["/bin/sh", "-c", script]);
    const result = spawnSync(program, args, { cwd: own, env: {}, encoding: "utf8", timeout: 20_000 });
    if (!existsSync(join(own, "ran"))) return result.error?.message ?? (result.stderr.trim() || "it ran nothing.");
    if (result.stdout.includes("leaked")) return "a hidden file could be read.";
    return existsSync(join(hidden, "written")) ? "a hidden folder could be written." : null;
  } finally {
    rmSync(hidden, { recursive: true, force: true });
  }
}

/** Builds the AppArmor profile that lets bubblewrap make user namespaces, and says if this machine needs it. */
export function buildAppArmorProfile(program: string): { profile: string; isNeeded: boolean } {
  const restriction = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  return {
    profile: `abi <abi/4.0>, profile bwrap ${program} flags=(unconfined) { userns, }`,
    isNeeded: existsSync(restriction) && readFileSync(restriction, "utf8").trim() === "1",
  };
}

function isInContainer(env: NodeJS.ProcessEnv): boolean {
  const variables = [env.container, env.KUBERNETES_SERVICE_HOST, env.REMOTE_CONTAINERS, env.CODESPACES];
  return variables.some(Boolean) || ["/.dockerenv", "/run/.containerenv"].some((path) => existsSync(path));
}

/** Docker's seccomp profile refuses namespaces, its AppArmor profile mounts, and its masks over /proc a new /proc. */
const DOCKER_OPTIONS = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt=${name}=unconfined`);
const CONTAINER_ADVICE = [
  "This is a container, and it must be started with options that let bubblewrap make namespaces and mount /proc:",
  `  Docker: docker run ${DOCKER_OPTIONS.join(" ")} ...`,
  `  devcontainer.json, then rebuild: "runArgs": ["${DOCKER_OPTIONS.join('", "')}"]`,
  "  Podman: podman run --security-opt=unmask=ALL --security-opt=label=disable ...",
  "If the machine outside the container has Ubuntu 24.04 or later, also run this there:",
];

function adviseOnLinux(program: string, isContainer: boolean): string {
  const { profile, isNeeded } = buildAppArmorProfile(program);
  const load = `  echo '${profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;
  if (isContainer) return [...CONTAINER_ADVICE, load].join("\n");
  return [
    ...(isNeeded ? [] : ["It needs user namespaces: sudo sysctl user.max_user_namespaces=10000."]),
    "On Ubuntu 24.04 and later AppArmor keeps bubblewrap from making user namespaces. Allow it:",
    load,
  ].join("\n");
}
