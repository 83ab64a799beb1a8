// The npm packages: our own dependencies, and the pinned hosts in tests/programs.
import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PROGRAMS, quote, ROOT, SetupError, succeeds } from "./commands.js";

const QUIETLY = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];

/**
 * The hosts whose command is a small stub until their own postinstall step puts the native program in its place.
 * Grok's stub (1.0.41) would unpack 150 MB into the home of every run.
 */
const STUBS = { claude: "@anthropic-ai/claude-code", opencode: "opencode-ai", grok: "@xai-official/grok" };

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

export function installRoot() {
  if (isInstalled(ROOT, true)) return;
  console.error("Installing dependencies ...");
  npm(ROOT, ["ci", "--include=dev", "--include=optional"]);
}

export function installHosts(purpose) {
  // The demo and the quick tests need only Claude Code and Codex.
  const all = purpose !== "demo" && purpose !== "test";
  const { dependencies, devDependencies } = readJson(join(PROGRAMS, "package.json"));
  const wanted = { ...dependencies, ...(all && devDependencies) };
  if (!isInstalled(PROGRAMS, all)) {
    console.error(`Fetching the pinned hosts into tests/programs: ${Object.keys(wanted).join(", ")} ...`);
    // Not `ci`, which would fetch the demo's hosts again, and refuses a lock that lacks another platform's packages.
    npm(PROGRAMS, ["install", "--no-save", "--include=optional", all ? "--include=dev" : "--omit=dev"]);
  }
  for (const [command, name] of Object.entries(STUBS)) {
    if (!(name in wanted) || isNative(command)) continue;
    console.error(`Unpacking ${command} ...`);
    postinstall(name);
    if (!isNative(command)) {
      throw new SetupError(`${name} has no program for this machine. Remove tests/programs/node_modules and retry.`);
    }
  }
  if (!all) return;
  installPi();
  writeQuickLauncher();
}

/**
 * The tests start OpenCode hundreds of times, for seconds each. Without its runtime's optimising compiler and early
 * garbage collections, a start takes half the processor time. Only the tests have this launcher's folder on their PATH.
 */
function writeQuickLauncher() {
  const modules = realpathSync(join(PROGRAMS, "node_modules"));
  const heap = 400_000_000;
  const options = { useDFGJIT: 0, useConcurrentGC: 0, numberOfGCMarkers: 1, smallHeapSize: heap, largeHeapSize: heap };
  const variables = Object.entries(options).map(([name, value]) => `BUN_JSC_${name}=${value}`);
  const script = `#!/bin/sh\n${variables.join(" ")} exec ${quote(realpathSync(join(modules, ".bin/opencode")))} "$@"\n`;
  const launcher = join(modules, ".quick/opencode");
  if (existsSync(launcher) && readFileSync(launcher, "utf8") === script) return;
  mkdirSync(dirname(launcher), { recursive: true });
  writeFileSync(launcher, script, { mode: 0o755 });
}

/**
 * pi needs a newer Node than skilltrial does. Both go into a folder of their own, and only a launcher goes beside the
 * other hosts. That folder is inside the hosts' node_modules, since the sandbox opens no more than that for a program.
 */
function installPi() {
  const [source, folder] = [join(PROGRAMS, "pi"), join(PROGRAMS, "node_modules/.pi")];
  const [node, pi] = ["node", "pi"].map((name) => join(folder, "node_modules/.bin", name));
  const [launcher, link] = [join(folder, "pi"), join(PROGRAMS, "node_modules/.bin/pi")];
  // Node 22 warns of its own support for proxies. skilltrial silences that only for the Node on PATH.
  const script = `#!/bin/sh\nexec ${quote(node)} --disable-warning=UNDICI-EHPA ${quote(pi)} "$@"\n`;
  const isCurrent = isInstalled(folder, true, source);
  if (isCurrent && existsSync(link) && readFileSync(link, "utf8") === script) return;
  refuseLink(PROGRAMS);
  rmSync(link, { force: true });
  if (!isCurrent || !existsSync(node)) {
    console.error("Fetching pi, and a Node for it alone, into tests/programs ...");
    cpSync(source, folder, { recursive: true });
    npm(folder, ["ci", "--include=optional"]);
  }
  if (!succeeds(node, ["--version"], { stdio: "ignore" }))
    throw new SetupError("The Node that pi is tested with does not run here. It needs macOS, or Linux with glibc.");
  writeFileSync(launcher, script, { mode: 0o755 });
  symlinkSync("../.pi/pi", link);
}

/** npm writes its own copy of the lock last, so an install that was cut short does not pass. */
function isInstalled(folder, withDev, lockFolder = folder) {
  const record = join(folder, "node_modules/.package-lock.json");
  if (!existsSync(record)) return false;
  const present = readJson(record).packages;
  return Object.entries(readJson(join(lockFolder, "package-lock.json")).packages)
    .filter(([path, { dev, optional }]) => path && !optional && (withDev || !dev))
    .every(([path, { version }]) => present[path]?.version === version && existsSync(join(folder, path)));
}

function isNative(command) {
  return statSync(join(PROGRAMS, "node_modules/.bin", command), { throwIfNoEntry: false })?.size > 1_000_000;
}

function npm(folder, args) {
  refuseLink(folder);
  if (!succeeds("npm", [...args, ...QUIETLY], { cwd: folder })) {
    throw new SetupError(`\`npm ${args[0]}\` failed in ${folder}. Mend what it says above, and run this again.`);
  }
}

/** With a throwaway home and no other variable of the user's: Grok's step also installs itself under the home. */
function postinstall(name) {
  refuseLink(PROGRAMS);
  const cwd = join(PROGRAMS, "node_modules", name);
  const home = mkdtempSync(join(tmpdir(), "skilltrial-setup-"));
  // Grok's step replaces its stub only when npm runs it.
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, npm_config_user_agent: "npm/" };
  try {
    const { postinstall: step } = readJson(join(cwd, "package.json")).scripts;
    // What it prints on success is about that home.
    succeeds("/bin/sh", ["-c", step], { cwd, env, stdio: ["ignore", "ignore", 2] });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

function refuseLink(folder) {
  const modules = join(folder, "node_modules");
  if (lstatSync(modules, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new SetupError(`${modules} is not current, and is a link. Run the set-up in the checkout that it points to.`);
  }
}
