// Installs the programs that come from the system's own packages. It uses sudo only if the user agrees.
import { createInterface } from "node:readline/promises";
import { isOnPath, SetupError, succeeds } from "./commands.js";

const EVERY_PURPOSE = ["demo", "live", "test", "test:all", "bench"];
const TESTS = ["test", "test:all"];

const PROGRAMS = [
  { program: "git", name: "git", why: "workspaces", purposes: EVERY_PURPOSE },
  { program: "bwrap", name: "bubblewrap", why: "the sandbox", purposes: EVERY_PURPOSE, platform: "linux" },
  { program: "curl", name: "curl", why: "testing a run's network", purposes: TESTS },
  { program: "python3", name: isOnPath("pacman") ? "python" : "python3", why: "testing certificates", purposes: TESTS },
  { program: "perl", name: "perl", why: "testing resource limits", purposes: TESTS },
  { program: "lsof", name: "lsof", why: "testing a Mac's clean-up", purposes: TESTS, platform: "linux" },
  { program: "ps", name: isOnPath("apt-get") ? "procps" : "procps-ng", why: "finding processes", purposes: TESTS },
  {
    program: "pip3",
    name: isOnPath("pacman") ? "python-pip" : isOnPath("apk") ? "py3-pip" : "python3-pip",
    why: "testing a setup",
    purposes: ["test:all"],
  },
  // Without it OpenCode (1.19.5) tries to download one, and every load of a skill fails.
  { program: "rg", name: "ripgrep", why: "OpenCode", purposes: ["live", "test:all"] },
  { program: "chromium", name: "chromium", why: "testing the HTML report", purposes: ["test:all"] },
  {
    program: "redis-server",
    // Only Debian and its derivatives use the longer name.
    name: isOnPath("apt-get") ? "redis-server" : "redis",
    why: "the queue",
    purposes: ["test:all", "bench"],
  },
  { program: "zsh", name: "zsh", why: "testing completion and here-documents", purposes: ["test:all"] },
  { program: "fish", name: "fish", why: "testing completion", purposes: ["test:all"] },
  { program: "socat", name: "socat", why: "`claude plugin eval`", purposes: ["bench"], platform: "linux" },
];

const MANAGERS = [
  { program: "apt-get", refresh: ["update", "-qq"], install: ["install", "-y", "-qq", "--no-install-recommends"] },
  { program: "dnf", install: ["install", "-y"] },
  { program: "pacman", install: ["-S", "--needed", "--noconfirm"] },
  { program: "zypper", install: ["--non-interactive", "install"] },
  { program: "apk", install: ["add"] },
  { program: "brew", install: ["install"], asUser: true },
];

/** `maySudo` says that the user has agreed in advance, as CI does. */
export async function installPrograms(purpose, maySudo) {
  // Until Apple's developer tools are installed, its git is on PATH but only offers to install them.
  if (process.platform === "darwin" && !succeeds("git", ["--version"], { stdio: "ignore" }))
    throw new SetupError("git does not start. Run: xcode-select --install");
  const listMissing = () =>
    PROGRAMS.filter(({ purposes }) => purposes.includes(purpose))
      .filter(({ platform = process.platform }) => platform === process.platform)
      .filter(({ program }) => !isOnPath(program));
  const missing = listMissing();
  if (missing.length === 0) return;
  console.error(`These system packages are missing: ${missing.map(({ name, why }) => `${name} (${why})`).join(", ")}.`);

  const manager = MANAGERS.find(({ program }) => isOnPath(program));
  const sudo = manager && !manager.asUser && process.getuid() !== 0 ? ["sudo"] : [];
  const install = manager && [manager.program, ...manager.install, ...missing.map(({ name }) => name)];
  const shown = install && [...sudo, ...install].join(" ");
  if (install && (sudo.length === 0 || maySudo || (await confirm(`Run \`${shown}\`?`)))) {
    console.error(`Running: ${shown}`);
    const [program, ...args] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive"];
    if (manager.refresh) succeeds(program, [...args, manager.program, ...manager.refresh]);
    succeeds(program, [...args, ...install]);
  }

  const left = listMissing().map(({ name }) => name);
  if (left.length === 0) return;
  const advice = `Not installed: ${left.join(", ")}. ${shown ? `Run: ${shown}` : "Use your system's package manager."}`;
  // The demo plays only our own scripts, so it can go on without the sandbox.
  if (purpose === "demo" && !left.includes("git")) console.error(advice);
  else throw new SetupError(advice);
}

/** With no terminal to ask on, the answer is no. */
async function confirm(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
