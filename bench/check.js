// What `check` costs: static rules on many skills, and one skill on each host against that host's own one-turn run.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../build/attempt/attempt.js";
import { readEvidence } from "../build/attempt/evidence.js";
import { Site } from "../build/attempt/site.js";
import { allHosts } from "../build/hosts/registry.js";
import { planTrial } from "../build/index.js";
import { CLI, PINNED_PATH } from "../scripts/setup/commands.js";
import { machine, QUICK, scratch, target, timed } from "./measure.js";

const SKILLS = 1100;
const ROUNDS = QUICK ? 1 : 5;
const TARGET = { staticSeconds: 1, ratio: 1.5 };

const root = scratch();
const env = { PATH: PINNED_PATH, HOME: join(root, "home") };
const cli = (...args) => timed(process.execPath, [CLI, ...args], root, env, [0, 1]);

function writeSkill(folder, name) {
  const description = `Sorts things of kind ${name}. Use when asked to put them in order, by name, size or date.`;
  const body = Array.from(
    { length: 120 },
    (_, n) => `${n + 1}. Follow [the rules](references/rules.md) for step ${n}.`,
  );
  mkdirSync(join(folder, name, "references"), { recursive: true });
  writeFileSync(
    join(folder, name, "SKILL.md"),
    `---\nname: ${name}\ndescription: ${description}\n---\n\n${body.join("\n")}\n`,
  );
  writeFileSync(join(folder, name, "references/rules.md"), "Sort by name.\n");
}

/** The median seconds of each job. They take turns, so that a change in load falls on all alike. */
async function medians(...jobs) {
  const times = jobs.map(() => []);
  for (let round = 0; round <= ROUNDS; round++)
    for (const [index, job] of jobs.entries()) times[index].push(await job());
  // The first round fills caches.
  return times.map((own) => own.slice(1).sort((a, b) => a - b)[ROUNDS >> 1]);
}

/** From the start of the host's process to its end, with no sandbox and none of our own time. */
async function oneTurn(host) {
  const plan = planTrial(
    { skill: join(root, "one/sort"), hosts: [host], cases: [{ prompt: "Begin." }] },
    { env, rehearse: true },
  );
  const site = new Site({ env, inputs: plan.sources, sandbox: null, hidden: [], versions: false });
  try {
    const { outcome, trace } = readEvidence((await attempt(plan.cells[0].job, site)).evidence);
    if (!trace.end || trace.end.fault) throw new Error(`${host} did not finish its turn.`);
    return outcome.seconds;
  } finally {
    site.close();
  }
}

mkdirSync(env.HOME);
writeSkill(join(root, "one"), "sort");
for (let n = 0; n < SKILLS; n++) writeSkill(join(root, "many"), `kind-${n}`);

const [one, many] = await medians(
  () => cli("check", "--static", "--json", "one"),
  () => cli("check", "--static", "--json", "many"),
);
console.log(
  `\ncheck --static: ${SKILLS} skills take ${(many - one).toFixed(2)} s more than one (${one.toFixed(2)} s); target ${TARGET.staticSeconds} s.`,
);
target(`check --static on ${SKILLS} skills, beyond one`, many - one, TARGET.staticSeconds, " s");

const rows = {};
for (const { name } of allHosts()) {
  const [own, checked] = await medians(
    () => oneTurn(name),
    () => cli("check", "--host", name, "one"),
  );
  rows[name] = { "one turn, s": +own.toFixed(2), "check, s": +checked.toFixed(2), ratio: +(checked / own).toFixed(2) };
  target(`check on ${name}, against its one turn`, checked / own, TARGET.ratio);
}
console.table(rows);
const [all] = await medians(() => cli("check", "one"));
console.log(`Target ${TARGET.ratio}. All six side by side: ${all.toFixed(2)} s. ${machine()}`);
