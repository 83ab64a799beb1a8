// An unchanged sync of 200 skills, against the start-up of bare Node.
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, PINNED_PATH } from "../scripts/setup/commands.js";
import { release } from "../tests/support/git.js";
import { machine, scratch } from "./measure.js";

const SKILLS = 200;
const ROUNDS = 21;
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

/** Milliseconds on the clock, and of CPU with the program's children. */
function cost(args) {
  const script = 'TIMEFORMAT="%3R %3U %3S"; time "$@" >/dev/null';
  const { status, stderr } = spawnSync("bash", ["-c", script, "-", process.execPath, ...args], { cwd: root, env });
  if (status !== 0) throw new Error(String(stderr));
  const [clock, user, system] = String(stderr).split(" ").map(Number);
  return { clock: clock * 1000, cpu: (user + system) * 1000 };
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

// They take turns, so that a change in load falls on all alike.
const jobs = Object.entries({ "node -e 0": ["-e", "0"], ...syncs });
const rounds = Array.from({ length: ROUNDS }, () => jobs.map(([, args]) => cost(args)));
const median = (job, key) => rounds.map((round) => round[job][key]).sort((a, b) => a - b)[ROUNDS >> 1];
const rows = jobs.map(([label], job) => {
  const ratio = (key) => +(median(job, key) / median(0, key)).toFixed(2);
  if (ratio("cpu") > TARGET) process.exitCode = 1;
  return [
    label,
    { "CPU, ms": Math.round(median(job, "cpu")), "CPU ratio": ratio("cpu"), "clock ratio": ratio("clock") },
  ];
});

for (const args of Object.values(syncs)) {
  const { folder, unchanged } = resultOf(args);
  appendFileSync(join(folder, "kind-7/references/rules.md"), "An edit.\n");
  if (unchanged.length !== SKILLS || String(resultOf(args).overwritten) !== "kind-7")
    throw new Error("The sync that was timed does not notice an edit.");
}
console.log(`\nAn unchanged sync of ${SKILLS} skills:`);
console.table(Object.fromEntries(rows));
console.log(`Target ${TARGET}, in CPU time. ${machine()}`);
