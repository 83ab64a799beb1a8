// Programs that come from the system's own packages.
import { isOnPath, SetupError, succeeds } from "./commands.js";

const PROGRAMS = [
  { program: "git", name: "git", demo: "needed", live: true },
  // The demo plays only our own scripts, so it can go on unconfined.
  { program: "bwrap", name: "bubblewrap", demo: "wanted", live: true, platform: "linux" },
  // Without it OpenCode (1.19.5) tries to download one, and every load of a skill fails.
  { program: "rg", name: "ripgrep", live: true },
  // The HTML report is tested in it.
  { program: "chromium", name: "chromium" },
  // The queue's tests start their own. Only Debian and its kin call the package so.
  { program: "redis-server", name: isOnPath("apt-get") ? "redis-server" : "redis" },
  // Completion is tested in them.
  { program: "zsh", name: "zsh" },
  { program: "fish", name: "fish" },
  // The sandbox of `claude plugin eval`, which is the benches' peer.
  { program: "socat", name: "socat", only: "bench", platform: "linux" },
];

const MANAGERS = [
  { program: "apt-get", refresh: ["update", "-qq"], install: ["install", "-y", "-qq", "--no-install-recommends"] },
  { program: "dnf", install: ["install", "-y"] },
  { program: "pacman", install: ["-S", "--needed", "--noconfirm"] },
  { program: "zypper", install: ["--non-interactive", "install"] },
  { program: "apk", install: ["add"] },
  { program: "brew", install: ["install"], asUser: true },
];

export function installPrograms(purpose) {
  const missing = () =>
    PROGRAMS.filter(({ demo, only = purpose }) => only === purpose && (purpose !== "demo" || demo))
      .filter(({ live }) => purpose !== "live" || live)
      .filter(({ platform = process.platform }) => platform === process.platform)
      .filter(({ program }) => !isOnPath(program));
  if (missing().length === 0) return;

  const manager = MANAGERS.find(({ program }) => isOnPath(program));
  const names = () => missing().map(({ name }) => name);
  if (manager) install(manager, names());
  if (missing().length === 0) return;

  const command = manager && [...(manager.asUser ? [] : ["sudo"]), manager.program, ...manager.install, ...names()];
  const advice = `Could not install ${names().join(", ")}. ${command ? `Run: ${command.join(" ")}` : "Use your system's package manager."}`;
  if (purpose !== "demo" || missing().some(({ demo }) => demo === "needed")) throw new SetupError(advice);
  console.error(advice);
}

/** Never asks for a password: `sudo` is used only where it needs none. */
function install(manager, names) {
  const needsSudo = !manager.asUser && process.getuid() !== 0;
  if (needsSudo && !succeeds("sudo", ["-n", "true"], { stdio: "ignore" })) return;
  const run = (args) => {
    const command = ["env", "DEBIAN_FRONTEND=noninteractive", manager.program, ...args];
    return needsSudo ? succeeds("sudo", ["-n", ...command]) : succeeds(command[0], command.slice(1));
  };
  console.error(`Installing ${names.join(", ")} with ${manager.program} ...`);
  if (manager.refresh) run(manager.refresh);
  run([...manager.install, ...names]);
}
