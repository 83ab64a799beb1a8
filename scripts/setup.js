// `node scripts/setup.js PURPOSE` takes a fresh clone to where that npm script can run, and does only what is still to do.
// `--sudo` agrees in advance to installing system packages with sudo.
// It runs before any dependency is there, so it may import nothing but Node's own modules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { ROOT, SetupError } from "./setup/commands.js";
import { installHosts, installRoot } from "./setup/packages.js";
import { installPrograms } from "./setup/system.js";

const [purpose] = process.argv.slice(2);
if (!["demo", "live", "test", "test:all", "bench"].includes(purpose)) {
  console.error("Usage: node scripts/setup.js demo|live|test|test:all|bench [--sudo]");
  process.exit(2);
}

try {
  if (process.platform === "win32") throw new SetupError("skilltrial does not run on Windows itself. Use WSL 2.");
  if (process.platform === "darwin" && purpose === "test:all")
    throw new SetupError("The whole suite needs Linux, since it tests bubblewrap. On a Mac, run `npm test`.");
  await installPrograms(purpose, process.argv.includes("--sudo"));
  installRoot();
  // It goes on while the hosts are fetched.
  const build = spawn(process.execPath, ["scripts/build.js", "--if-changed"], { cwd: ROOT, stdio: ["ignore", 2, 2] });
  installHosts(purpose);
  const [code] = await once(build, "exit");
  if (code !== 0) throw new SetupError("The build failed.");
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
