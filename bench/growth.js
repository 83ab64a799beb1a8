// Commands on a usual input and on ten times as much: cases, skills and files of a workspace.
// Neither time nor memory may grow faster than the input. scale.js does the same for runs.
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../scripts/setup/commands.js";
import { inTurns, machine, measureResources, QUICK, scratch, target } from "./measure.js";
import { envIn } from "./support/folders.js";
import { FILES, PROMPT, writeFiles } from "./trials/greeting.js";

const GROWTH = 10;
const root = scratch();
const env = envIn(root);
for (const folder of [env.HOME, env.TMPDIR]) mkdirSync(folder);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

function writeTrial(folder, cases) {
  const trial = { skill: "./greet", workspace: "./workspace", hosts: ["claude"], repeats: 1, cases };
  writeFiles(folder, { ...FILES, "trial.yaml": JSON.stringify(trial, null, 1) });
}

/** Each input has its usual size, a function that writes it, and the commands that are measured on it. */
const INPUTS = {
  cases: {
    usual: 200,
    write(folder, count) {
      const write = (n) => ({
        id: `greeting-${n}`,
        prompt: `Customer ${n} says that the greeting is misspelled.`,
        should_trigger: n % 2 === 0,
        checks: [{ answer: { contains: `Done ${n}` } }],
      });
      writeTrial(folder, times(count, write));
    },
    commands: { plan: () => ["plan"] },
  },
  skills: {
    usual: 100,
    write(folder, count) {
      const body = times(120, (line) => `Step ${line} of the procedure is to read the report.\n`).join("");
      const text = (n) => `---\nname: skill-${n}\ndescription: Use when report ${n} is to be written.\n---\n${body}`;
      writeFiles(folder, Object.fromEntries(times(count, (n) => [`skills/skill-${n}/SKILL.md`, text(n)])));
      measureResources([CLI, "skill", "add", "skills", "--library", "library"], folder, env);
    },
    commands: {
      "check --static": () => ["check", "--static", "skills"],
      "skill list": () => ["skill", "list", "--library", "library"],
      "skill sync": (folder) => ["skill", "sync", "--library", "library", "--home", mkdtempSync(join(folder, "home-"))],
    },
  },
  "workspace files": {
    usual: 5000,
    write(folder, count) {
      const script = [{ load: "greet" }, { shell: "ls" }, { shell: "echo Hello > greeting.txt" }];
      const checks = [{ changes_only: ["greeting.txt"] }];
      writeTrial(folder, [{ id: "greeting", prompt: PROMPT, should_trigger: true, checks, script }]);
      // These are sources of about 1 KB, ten to a folder.
      const path = (n) => `workspace/packages/p${Math.floor(n / 1000)}/src/m${Math.floor(n / 10) % 100}/file-${n}.js`;
      const text = (n) => times(20, (line) => `export const value${line} = compute(${n}, "step ${line}");\n`).join("");
      writeFiles(folder, Object.fromEntries(times(count, (n) => [path(n), text(n)])));
    },
    commands: {
      "run --rehearse": (folder) => ["run", "--rehearse", "--arm", "skill", "--out", mkdtempSync(join(folder, "out-"))],
    },
  },
};

function measureInput({ write, commands }, count) {
  const folder = mkdtempSync(join(root, "project-"));
  write(folder, count);
  const job = (args) => () => measureResources([CLI, ...args(folder)], folder, env);
  return inTurns(QUICK ? 1 : 3, Object.fromEntries(Object.entries(commands).map(([name, args]) => [name, job(args)])));
}

const rows = [];
for (const [unit, input] of Object.entries(INPUTS)) {
  const usual = QUICK ? input.usual / 10 : input.usual;
  const [small, large] = [usual, usual * GROWTH].map((count) => measureInput(input, count));
  for (const command of Object.keys(input.commands)) {
    const [one, ten] = [small[command], large[command]];
    const [seconds, MB] = [`${one.clock.toFixed(1)}, ${ten.clock.toFixed(1)}`, `${one.peak | 0}, ${ten.peak | 0}`];
    rows.push({ command, input: `${usual}, ${usual * GROWTH} ${unit}`, seconds, MB });
    target(`${command}, its time on ten times the ${unit}`, ten.clock / one.clock, GROWTH);
    target(`${command}, its peak memory there`, ten.peak / one.peak, GROWTH);
  }
}
console.table(rows);
console.log(machine());
