import { expect, test } from "vitest";
import { project, skillFile } from "../support/project.js";

const TRIAL = `skill: ./greet
workspace: .
hosts: [{ host: claude, model: one, base_url: "http://127.0.0.1:4000", api_key_env: A }]
cases:
  - { id: a, prompt: Greet., checks: [{ command: sh verify.sh, hidden: ./hidden }] }
`;
const FILES = { "greet/SKILL.md": skillFile(), "hidden/verify.sh": "true\n", "trial.yaml": TRIAL };

async function registered(files = {}) {
  const made = project({ ...FILES, ...files });
  expect((await made.run(["plan", "--register"])).code).toBe(0);
  return {
    ...made,
    lock: () => JSON.parse(made.read("trial.lock.json")),
    changes: async () => JSON.parse((await made.run(["plan", "--json"])).stdout).registration.changes,
  };
}

test("the same design has the same hashes elsewhere, whatever its form, port and key", async () => {
  const other = `# A comment\r\ncases:\r\n- checks:\r\n  - hidden: hidden\r\n    command: "sh verify.sh"\r\n  prompt: 'Greet.'\r\n  id: a\r
hosts: { api_key_env: B, base_url: "http://127.0.0.1:5111/", model: one, host: claude }\r\nworkspace: ./\r\nskill: greet\r\nrepeats: 3\r\n`;
  const [one, two] = await Promise.all([registered(), registered({ "trial.yaml": other })]);
  expect(two.lock().trials["trial.yaml"].hashes).toEqual(one.lock().trials["trial.yaml"].hashes);
  expect(one.read("trial.lock.json")).not.toContain(one.root);
  // The workspace is the folder that now holds the lock.
  expect(await one.changes()).toEqual([]);
});

test("a change stops run, and --register, until it is amended", async () => {
  const { run, write, lock, changes } = await registered();
  const before = lock();
  write({ "hidden/verify.sh": "false\n", "trial.yaml": `${TRIAL}seed: 2\ngates: [{ at_least: 0.5 }]\n` });
  for (const args of [
    ["run", "--yes"],
    ["plan", "--register"],
  ]) {
    const { code, stderr } = await run(args);
    expect(code).toBe(2);
    expect(stderr).toMatch(
      /analysis: seed changed\n.*case a: checks or hidden files changed\n.*gate skill.*added\n.*--amend/,
    );
  }
  expect(lock()).toEqual(before);
  await run(["plan", "--amend", "The test was wrong"]);
  await run(["plan", "--amend", "Nothing"]);
  expect(lock().trials["trial.yaml"]).toMatchObject({
    ...before.trials["trial.yaml"],
    amendments: [{ reason: "The test was wrong" }],
  });
  expect(await changes()).toEqual([]);
});

test("two trial files share a lock and not a registration", async () => {
  const { run, lock, changes } = await registered({ "other.yaml": `${TRIAL}repeats: 9\n` });
  expect((await run(["plan", "other.yaml", "--amend", "Why"])).stderr).toContain("is not registered");
  await run(["plan", "other.yaml", "--register"]);
  expect(Object.keys(lock().trials)).toEqual(["trial.yaml", "other.yaml"]);
  expect(await changes()).toEqual([]);
});

test("flags are departures, and cannot be registered; a damaged lock is refused", async () => {
  const { run, write } = await registered();
  const flags = ["--repeats", "1", "--model", "two"];
  expect((await run(["plan", ...flags])).stdout).toContain(
    "depart from it: repeats: 1, not 3; model on claude: two, not one.",
  );
  expect((await run(["plan", "--register", ...flags])).code).toBe(2);
  write({ "trial.lock.json": '{ "format": 1, "trials": { "trial.yaml": {} } }' });
  expect(await run(["run", "--yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("trial.lock.json: is damaged"),
  });
});
