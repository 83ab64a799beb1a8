import { expect, test } from "vitest";
import { git, release } from "../support/git.js";
import { project, skillFile } from "../support/project.js";

const COLON = "---\r\nname: colon\r\ndescription: Sorts cups. Use when: asked to.\r\n---\r\n\r\nSort them.\r\n";

test("a sound skill passes, and the next step is named", async () => {
  const { code, stdout } = await project({ "SKILL.md": skillFile("project") }).run(["check", "--static"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^project +~ok +~name-only +(~ok +){4}~ok$/m);
  expect(stdout).toMatch(/^No error was found in "project", by static rules alone/);
  expect(stdout).toContain("skilltrial init .");
});

test("an error exits 1 with its place and fix, and --fix mends only that", async () => {
  const { run, read } = project({ "colon/SKILL.md": COLON });
  const { code, stdout } = await run(["check", "--static"]);
  expect(code).toBe(1);
  expect(stdout.split("\n")[0]).toMatch(/^1 error affects .*"colon"/);
  expect(stdout).toMatch(/^colon\/SKILL.md:3 error invalid-yaml on copilot, pi \(predicted\)\n.*\n {2}Fix: .*--fix/m);
  expect((await run(["check", "--static", "--fix"])).code).toBe(0);
  expect(read("colon/SKILL.md")).toBe(COLON.replace(/(description: )(.*to\.)/, '$1"$2"'));
});

test("a warning fails only with --strict", async () => {
  const { run } = project({ "greet/SKILL.md": `${skillFile()}See [the rules](references/rules.md).\n` });
  expect([(await run(["check", "--static"])).code, (await run(["check", "--static", "--strict"])).code]).toEqual([
    0, 1,
  ]);
});

test("a host that is missing is not-installed, and its prediction still counts", async () => {
  const { code, stdout } = await project({ "colon/SKILL.md": COLON }).run(["check", "--json"], { PATH: "" });
  const { skills, notes } = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(skills[0].hosts.copilot).toMatchObject({ status: "not-installed", prediction: { status: "absent" } });
  expect(skills[0].findings).toMatchObject([{ severity: "error", predicted: true }]);
  expect(notes.join()).toContain("Not on this machine");
});

test("with no sandbox, no host is started", async () => {
  const { dir, run } = project({ "greet/SKILL.md": skillFile(), "bin/claude": "#!/bin/sh\nexit 99\n" });
  const { skills, notes } = JSON.parse(
    (await run(["check", "--json", "--host", "claude"], { PATH: `${dir}/bin` })).stdout,
  );
  expect(skills[0].hosts.claude).toMatchObject({ status: "ok", predicted: true });
  expect(notes).toEqual([expect.stringMatching(/^No host was asked.*install bubblewrap/)]);
});

test("SARIF holds each finding with its rule and place", async () => {
  const { run, read } = project({ "my skills/colon/SKILL.md": COLON });
  await run(["check", "--static", "--format", "sarif", "--out", "out/check.sarif"]);
  const [{ tool, results }] = JSON.parse(read("out/check.sarif")).runs;
  expect(tool.driver.rules.map(({ id }) => id)).toEqual(["invalid-yaml"]);
  const physicalLocation = { artifactLocation: { uri: "my%20skills/colon/SKILL.md" }, region: { startLine: 3 } };
  expect(results).toMatchObject([{ ruleId: "invalid-yaml", level: "error", locations: [{ physicalLocation }] }]);
});

test("a git URL is checked at its head, or at a ref", async () => {
  const { dir, run, write } = project({ "colon/SKILL.md": COLON });
  release(dir);
  write({ "colon/SKILL.md": skillFile("colon") });
  git(dir, "commit", "-qam", "Second");
  const at = (...ref) => run(["check", "--static", `file://${dir}`, ...ref]);
  expect((await at()).code).toBe(0);
  expect((await at("--ref", "v1")).stdout).toContain(`file://${dir}/colon/SKILL.md:3 error`);
  expect((await at("--ref", git(dir, "rev-parse", "--short", "v1").trim())).code).toBe(1);
  expect(await at("--ref", "v9")).toMatchObject({ code: 2, stderr: expect.stringContaining("v9") });
});

test.each([
  [[], "holds no SKILL.md"],
  [["nowhere"], "nowhere: does not exist"],
  [["--host", "cursor"], 'there is no host "cursor"'],
  [["--ref", "main"], "not in a git repository"],
  [["--fix", "--ref", "main"], "takes no URL, --ref or --installed"],
])("check %j exits 2 and says why", async (args, message) => {
  const { code, stderr } = await project({ "README.md": "" }).run(["check", ...args]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
