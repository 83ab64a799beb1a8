// Compiles src/ to build/, a file for a file, and makes what ships from that: dist/ and the JSON Schema.
// `--if-changed` keeps a current build. `--no-check` spares an install the type checker; such a build is current only
// for another install.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const STAMP = "build/.built-from";
const SCHEMA = "trial.schema.json";

function hashOf(paths) {
  const hash = createHash("sha256");
  for (const path of paths.filter(existsSync)) hash.update(`${path}\0${readFileSync(path)}\0`);
  return hash.digest("hex");
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => /\.(tsx?|js)$/.test(path))
    .map((path) => `${folder}/${path}`)
    .sort();

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
// Taken before the build, so that a file saved meanwhile is built the next time.
const inputs = hashOf([...filesIn("src"), ...filesIn("scripts"), "tsconfig.json", "package-lock.json"]);
const stamp = (isChecked) => `${inputs} ${hashOf([SCHEMA, "dist/cli/main.js"])}${isChecked ? " checked" : ""}\n`;
const checksTypes = !process.argv.includes("--no-check");
const isCurrent = existsSync(STAMP) && [stamp(true), stamp(checksTypes)].includes(readFileSync(STAMP, "utf8"));
if (isCurrent && process.argv.includes("--if-changed")) process.exit(0);

console.error("Building dist/ ...");
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });
try {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, ...(checksTypes ? [] : ["--noCheck"])], { stdio: "inherit" });
} catch {
  process.exit(1);
}
await (await import("./build/code.js")).writeCode();
(await import("./build/types.js")).writeTypes();
const { trialJsonSchema } = await import("../dist/index.js");
writeFileSync(SCHEMA, `${JSON.stringify(trialJsonSchema(), null, 2)}\n`);
writeFileSync(STAMP, stamp(checksTypes));
