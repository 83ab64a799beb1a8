// Compiles src/ to dist/, and writes the JSON Schema that ships beside it. `--if-changed` keeps a current build.
// `--no-check` spares an install the type checker, and leaves a build that is never taken for current.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const STAMP = "dist/.built-from";
const SCHEMA = "trial.schema.json";

function hashOf(paths) {
  const hash = createHash("sha256");
  for (const path of paths.filter(existsSync)) hash.update(`${path}\0${readFileSync(path)}\0`);
  return hash.digest("hex");
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const sources = readdirSync("src", { recursive: true }).filter((path) => /\.tsx?$/.test(path));
// Taken before the build, so that a file saved meanwhile is built the next time.
const inputs = hashOf([...sources.sort().map((path) => `src/${path}`), "tsconfig.json", "package-lock.json"]);
const stamp = () => `${inputs} ${hashOf([SCHEMA, "scripts/build.js"])}\n`;
if (process.argv.includes("--if-changed") && existsSync(STAMP) && readFileSync(STAMP, "utf8") === stamp()) {
  process.exit(0);
}

console.error("Building dist/ ...");
rmSync("dist", { recursive: true, force: true });
const checksTypes = !process.argv.includes("--no-check");
try {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, ...(checksTypes ? [] : ["--noCheck"])], { stdio: "inherit" });
} catch {
  process.exit(1);
}
chmodSync("dist/cli/main.js", 0o755);
const { trialJsonSchema } = await import("../dist/trial/schema/trial.js");
writeFileSync(SCHEMA, `${JSON.stringify(trialJsonSchema(), null, 2)}\n`);
if (checksTypes) writeFileSync(STAMP, stamp());
