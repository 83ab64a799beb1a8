// Compiles src/ to dist/, and writes the JSON Schema that ships beside it.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
try {
  execFileSync(process.execPath, [createRequire(import.meta.url).resolve("typescript/bin/tsc")], { stdio: "inherit" });
} catch {
  process.exit(1);
}
chmodSync("dist/cli/main.js", 0o755);
const { trialJsonSchema } = await import("../dist/trial/schema.js");
writeFileSync("trial.schema.json", `${JSON.stringify(trialJsonSchema(), null, 2)}\n`);
