// Joins build/ and the libraries that it uses into the few files of dist/. Node takes longer to find and link a small
// module than to run it, and most of each library is never used.
import { chmodSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { ON_DEMAND } from "../../build/model/on-demand.js";
import { licencesOf } from "./licences.js";

/** These share their chunks, so a host that a program registers is the one that the CLI finds. */
const ENTRIES = ["index", "conformance/index", "cli/main", "action/main"];

/** Each of these is run or copied by its path, so it is whole in one file. */
const programs = () => [
  "attempt/reaper",
  ...readdirSync("build/hosts")
    .map((host) => `hosts/${host}/bridge`)
    .filter((name) => existsSync(`build/${name}.js`)),
];

const named = (names, fileOf) => Object.fromEntries(names.map((name) => [name, fileOf(name)]));
const compiled = (names) => named(names, (name) => `./build/${name}.js`);

async function join(input, output) {
  const written = await build({
    input,
    platform: "node",
    preserveEntrySignatures: "strict",
    // A linked node_modules must give the same files.
    resolve: { symlinks: false },
    output: { dir: "dist", comments: false, ...output },
    onLog: (level, log, handle) => handle(level === "warn" ? "error" : level, log),
  });
  return written.output.flatMap(({ moduleIds }) => moduleIds ?? []);
}

export async function writeCode() {
  const vendor = {
    dir: "dist/vendor",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
  };
  const modules = await Promise.all([
    join(compiled(ENTRIES), { chunkFileNames: "chunks/[name]-[hash].js" }),
    join(named(ON_DEMAND, String), vendor),
    ...programs().map((name) => join(compiled([name]))),
  ]);
  chmodSync("dist/cli/main.js", 0o755);
  writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licencesOf(modules.flat()));
}
