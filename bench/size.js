// What a user's disk gets: the packed tarball, installed for production. npm leaves the optional peers out.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "../build/util/lists.js";
import { ROOT } from "../scripts/setup/commands.js";
import { scratch, target } from "./measure.js";

const TARGET_MB = 25;

const [source, project] = [scratch(), scratch()];
const npm = (cwd, ...args) => execFileSync("npm", [...args, "--silent"], { cwd, encoding: "utf8" }).trim();

// A copy with no scripts, since packing would build dist/ again under the other benches.
const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
for (const name of [...manifest.files, "README.md", "LICENSE"].filter((one) => existsSync(join(ROOT, one))))
  cpSync(join(ROOT, name), join(source, name), { recursive: true });
writeFileSync(join(source, "package.json"), JSON.stringify(manifest));
writeFileSync(join(project, "package.json"), "{}");
npm(project, "install", join(source, npm(source, "pack")), "--omit=dev", "--no-audit", "--no-fund", "--prefer-offline");
execFileSync(join(project, "node_modules/.bin/skilltrial"), ["--help"]);

const modules = join(project, "node_modules");
const entries = readdirSync(modules, { recursive: true }).map((path) => lstatSync(join(modules, path)));
const megabytes = (bytesOf) => +(sum(entries.map(bytesOf)) / 1e6).toFixed(1);
const [files, disk] = [megabytes((one) => (one.isFile() ? one.size : 0)), megabytes(({ blocks }) => blocks * 512)];
const packages = readdirSync(modules).filter((name) => !name.startsWith("."));
console.table([{ packages: packages.length, "files, MB": files, "on disk, MB": disk }]);
target("installed size, on disk", disk, TARGET_MB, " MB");
