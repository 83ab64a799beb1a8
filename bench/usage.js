// `usage` against only parsing the same JSON lines. `node bench/usage.js 100` takes 100 MB in place of 1 GB.
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { claudeSession, jsonl } from "../tests/support/sessions.js";
import { machine, QUICK, scratch, target, timed } from "./measure.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const MB = 1024 * 1024;
const SIZE = Number(process.argv[2] ?? (QUICK ? 80 : 1024)) * MB;
const TARGET = { ratio: 2, growth: 2 };
const root = scratch();

const source = (lines) => 'const total = items.filter((item) => item.kind === "sale").length;\n'.repeat(lines);
const OUTPUTS = [1, 3, 10, 30, 200].map(source);
const commandOf = (n) =>
  n % 200 === 0 ? "sed -n 1,200p .agents/skills/greet/SKILL.md" : `rg -n total src/${n} | head`;

function claude(id) {
  const { call } = claudeSession(id, { version: "2.1.358", gitBranch: "main", isSidechain: false });
  return (n) => call("Bash", { command: commandOf(n) }, OUTPUTS[n % OUTPUTS.length]);
}

function codex(id) {
  const line = (type, payload) => ({ timestamp: "2026-03-01T10:00:00.000Z", type, payload });
  return (n) => {
    const [call_id, given] = [`call-${n}`, JSON.stringify({ cmd: commandOf(n) })];
    return [
      ...(n === 0 ? [line("session_meta", { id, cwd: "/shop" })] : []),
      line("response_item", { type: "function_call", name: "exec_command", arguments: given, call_id }),
      line("token_usage_record", { usage: { input_tokens: 100, cached_input_tokens: 90, output_tokens: 5 } }),
      line("response_item", { type: "function_call_output", call_id, output: OUTPUTS[n % OUTPUTS.length] }),
    ];
  };
}

/** A quarter in one file of each host, and the rest in files of 2 MB. */
function writeSessions(name, size) {
  const folder = join(root, name);
  mkdirSync(folder);
  const sizes = [size / 4, size / 4, ...Array(Math.round(size / 4 / MB)).fill(2 * MB)];
  for (const [index, bytes] of sizes.entries()) {
    const [turn, file] = [(index % 2 ? codex : claude)(`s${index}`), openSync(join(folder, `${index}.jsonl`), "w")];
    for (let n = 0, written = 0; written < bytes; n++) written += writeSync(file, jsonl(turn(n)));
    closeSync(file);
  }
  return { folder, sessions: sizes.length };
}

const PARSE = `
const { createReadStream, readdirSync } = require("node:fs");
(async () => {
  for (const name of readdirSync(process.argv[1]))
    for await (const line of require("node:readline").createInterface({ input: createReadStream(process.argv[1] + "/" + name) }))
      JSON.parse(line);
})();`;

const [probe, figures] = [join(root, "probe.cjs"), join(root, "figures.json")];
writeFileSync(
  probe,
  `let said = "";
process.stdout.write = (text) => (said += text);
process.on("exit", () => require("node:fs").writeFileSync(${JSON.stringify(figures)}, JSON.stringify({ said, ...process.resourceUsage() })));`,
);

async function measured(...args) {
  const seconds = await timed(process.execPath, ["--require", probe, ...args], root, { HOME: root });
  const { said, maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(figures, "utf8"));
  return { said, seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, peak: maxRSS / 1024 };
}

async function usage({ folder, sessions }) {
  const result = await measured(CLI, "usage", folder, "--json");
  if (JSON.parse(result.said).skills[0]?.sessions !== sessions) throw new Error("usage did not find every load.");
  return result;
}

const [small, large] = [writeSessions("small", SIZE / 10), writeSessions("large", SIZE)];
const [tenth, parsed, whole] = [await usage(small), await measured("-e", PARSE, large.folder), await usage(large)];
const row = ({ seconds, cpu, peak }) => ({
  s: +seconds.toFixed(1),
  "CPU s": +cpu.toFixed(1),
  "peak MB": Math.round(peak),
});
console.table({ "only parsing": row(parsed), usage: row(whole), "usage, a tenth": row(tenth) });
const [ratio, growth] = [whole.seconds / parsed.seconds, whole.peak / tenth.peak];
console.log(
  `usage over ${SIZE / MB} MB: ${ratio.toFixed(2)} times the parsing (target ${TARGET.ratio}), ` +
    `and ${growth.toFixed(2)} times the memory for a tenth of it (target ${TARGET.growth}). ${machine()}`,
);
target("usage, against only parsing", ratio, TARGET.ratio);
target("its memory, against a tenth of the input", growth, TARGET.growth);
