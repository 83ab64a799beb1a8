// Runs every bench, or those named, and ends on one table of their targets.
//   npm run bench -- [NAME...] [--quick]
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { machine, scratch } from "./measure.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const all = readdirSync(HERE)
  .flatMap((file) => /^(.+)\.js$/.exec(file)?.[1] ?? [])
  .filter((name) => name !== "index" && name !== "measure");

const args = process.argv.slice(2);
const isQuick = args.includes("--quick");
const named = args.filter((arg) => arg !== "--quick");
const unknown = named.find((name) => !all.includes(name));
if (unknown !== undefined) {
  console.error(`There is no bench "${unknown}". Name any of: ${all.join(", ")}. The one flag is --quick.`);
  process.exit(2);
}

const targets = join(scratch(), "targets.jsonl");

function rowsOf(name) {
  console.log(`\n== ${name} ==`);
  writeFileSync(targets, "");
  const env = { ...process.env, BENCH_TARGETS: targets, BENCH_QUICK: isQuick ? "1" : "" };
  const { status } = spawnSync(process.execPath, [join(HERE, `${name}.js`)], { env, stdio: "inherit" });
  const rows = readFileSync(targets, "utf8").split("\n").filter(Boolean).map(JSON.parse);
  // A bench that broke off has not met the targets that it never reached.
  if (rows.length === 0 || (status !== 0 && rows.every(({ met }) => met)))
    rows.push({ what: "as printed above", figure: "", most: "", met: status === 0 });
  return rows.map(({ what, figure, most, met }) => [name, what, figure, most, met ? "met" : "MISSED"]);
}

const rows = (named.length > 0 ? named : all).flatMap(rowsOf);
const table = [["bench", "target", "measured", "at most", ""], ...rows];
const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
console.log(`\n${machine()}${isQuick ? "\nQuick sizes: the targets are meant for the full ones." : ""}\n`);
for (const row of table)
  console.log(
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join("  ")
      .trimEnd(),
  );
const missed = rows.filter((row) => row.at(-1) === "MISSED").length;
console.log(`\n${rows.length - missed} met, ${missed} missed.`);
process.exitCode = missed > 0 ? 1 : 0;
