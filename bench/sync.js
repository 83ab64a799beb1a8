// An unchanged sync of 200 skills, against the start-up of bare Node.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, PINNED_PATH } from "../scripts/setup/commands.js";
import { release } from "../tests/support/git.js";
import { cost, inTurns, machine, QUICK, scratch, target } from "./measure.js";

const SKILLS = 200;
const ROUNDS = QUICK ? 3 : 21;
const TARGET = 4;

const root = scratch();
const env = { PATH: PINNED_PATH, HOME: join(root, "user") };
const names = Array.from({ length: SKILLS }, (_, n) => `kind-${n}`);

function writeLibrary(folder) {
  for (const name of names) {
    const skill = join(root, folder, "skills", name);
    mkdirSync(join(skill, "references"), { recursive: true });
    const body = "Follow [the rules](references/rules.md).\n".repeat(120);
    writeFileSync(join(skill, "SKILL.md"), `---\nname: ${name}\ndescription: Sorts things.\n---\n\n${body}`);
    writeFileSync(join(skill, "references/rules.md"), `Sort ${name} by name.\n`);
  }
  mkdirSync(join(root, folder, "roles"));
  writeFileSync(join(root, folder, "roles/all.yaml"), `skills:\n${names.map((name) => `  - ${name}\n`).join("")}`);
}

writeLibrary("plain");
writeLibrary("repository");
release(join(root, "repository"));
const sync = (home, ...flags) => [CLI, "skill", "sync", "--json", "--home", home, "--library", ...flags];
const syncs = {
  "a repository": sync("a", "repository"),
  "a repository, with a role": sync("b", "repository", "--role", "all"),
  "a plain folder": sync("c", "plain"),
};
const resultOf = (args) => JSON.parse(execFileSync(process.execPath, args, { cwd: root, env, stdio: "pipe" }));
for (const args of Object.values(syncs)) resultOf(args);

const commands = Object.entries({ "node -e 0": ["-e", "0"], ...syncs });
const costs = inTurns(ROUNDS, Object.fromEntries(commands.map(([name, args]) => [name, () => cost(args, root, env)])));
const ratio = (name, key) => +(costs[name][key] / costs["node -e 0"][key]).toFixed(2);
const rows = commands.map(([name]) => [
  name,
  { "CPU, ms": Math.round(costs[name].cpu), "CPU ratio": ratio(name, "cpu"), "clock ratio": ratio(name, "clock") },
]);

for (const args of Object.values(syncs)) {
  const { folder, unchanged } = resultOf(args);
  appendFileSync(join(folder, "kind-7/references/rules.md"), "An edit.\n");
  if (unchanged.length !== SKILLS || String(resultOf(args).overwritten) !== "kind-7")
    throw new Error("The sync that was timed does not notice an edit.");
}
console.log(`\nAn unchanged sync of ${SKILLS} skills:`);
console.table(Object.fromEntries(rows));
console.log(`Target ${TARGET}, in CPU time. ${machine()}`);
for (const name of Object.keys(syncs)) target(`an unchanged sync of ${name}`, ratio(name, "cpu"), TARGET);
