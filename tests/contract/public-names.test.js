// What users' programs and files rely on. A snapshot changes only on purpose: run `npx vitest run contract --update`,
// read the difference, and give the upgrade step in CHANGELOG.md.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planTrial, trialJsonSchema } from "../../src/index.ts";
import { runId } from "../../src/model/record.ts";
import { treeOf } from "../support/command-tree.js";
import { describeDeclarations } from "../support/declarations.js";
import { PATH, project, ROOT } from "../support/project.js";

test("the API's declarations", async () => {
  const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const entries = Object.entries(exports).flatMap(([name, { types }]) => (types ? [[name, join(ROOT, types)]] : []));
  await expect(describeDeclarations(entries)).toMatchFileSnapshot("snapshots/api.txt");
});

test("every --help", async () => {
  const pages = treeOf().map(([path, command]) => {
    let text = "";
    command.configureOutput({
      writeOut: (more) => (text += more),
      getOutHelpWidth: () => 100,
      getOutHasColors: () => false,
    });
    command.outputHelp();
    return `$ ${["skilltrial", path, "--help"].filter(Boolean).join(" ")}\n${text}`;
  });
  await expect(pages.join("\n")).toMatchFileSnapshot("snapshots/help.txt");
});

test("the trial file's schema", async () => {
  await expect(`${JSON.stringify(trialJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(join(ROOT, "trial.schema.json"));
});

const EXAMPLES = readdirSync(join(ROOT, "examples")).filter((name) =>
  existsSync(join(ROOT, "examples", name, "trial.yaml")),
);

test.each(EXAMPLES)("the run ids and the plan of the example %s", async (name) => {
  const { dir, home, run } = project();
  cpSync(join(ROOT, "examples", name), dir, { recursive: true });
  const env = { PATH, HOME: home };
  if (existsSync(join(dir, "make-repo.sh"))) execFileSync("sh", ["make-repo.sh"], { cwd: dir, env });
  const idsOf = (rehearse) =>
    planTrial(join(dir, "trial.yaml"), { env, rehearse, hosts: ["claude", "codex"] }).cells.map(
      (cell) => `${cell.case}.${cell.arm}.${cell.host}.1 ${runId(cell.key, 1)}`,
    );
  const { stdout, stderr } = await run(["plan", "--json", "--host", "claude,codex", "--jobs", "2"]);
  expect(stderr).toBe("");
  const snapshot = { runs: idsOf(false), rehearsal_runs: idsOf(true), plan: JSON.parse(stdout) };
  await expect(`${JSON.stringify(snapshot, null, 2)}\n`).toMatchFileSnapshot(`snapshots/example-${name}.json`);
});
