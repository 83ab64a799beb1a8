import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { machineWith, negative, trial } from "../support/trial.js";

const ONE_ARM = { hosts: ["claude"], arms: { skill: { skills: ["./greet"] } } };
const LIMITS = { SKILLTRIAL_MAX_DISK: "20MB", SKILLTRIAL_MAX_PROCESSES: "200" };
const FILL = "head -c 30000000 /dev/zero > ~/big; sleep 100";
const play = (id, shell, more) => ({ ...negative(id), script: [[{ shell }], [{ say: "Done." }]], ...more });

test("a run or a hidden test that takes too much fails alone, and the batch goes on", async () => {
  const cases = [
    play("disk", FILL),
    play("processes", "for n in $(seq 200); do sleep 100 & done; wait"),
    play("modest", "sleep 1"),
    play("tested", `echo '${FILL}' > work.sh`, { checks: [{ command: "sh work.sh" }] }),
  ];
  const p = trial({ ...ONE_ARM, cases });
  const { stdout, stderr } = await p.start(["--rehearse", "--jobs", "4"], { env: LIMITS }).done;
  const byCase = Object.fromEntries(p.records().map((record) => [record.case, record]));
  const ended = (message) => ({ status: "error", error: { message: expect.stringMatching(message) } });
  expect(byCase, stderr).toMatchObject({
    disk: ended(/more than 20 MB to the disk.*raise SKILLTRIAL_MAX_DISK/),
    processes: ended(/more than 200 processes.*raise SKILLTRIAL_MAX_PROCESSES/),
    modest: { status: "ok" },
    tested: { status: "ok", checks: [{ pass: false, detail: expect.stringContaining("SKILLTRIAL_MAX_DISK") }] },
  });
  expect(stdout + stderr).toContain("SKILLTRIAL_MAX_DISK");
  expect(readdirSync(p.tmp)).toEqual([]);
});

test("with the usual limits, a run that would fill a small disk leaves room for the run beside it", async () => {
  const p = trial({
    ...ONE_ARM,
    cases: [play("greedy", "yes > big; sleep 100"), play("modest", "sleep 3; echo a > a")],
  });
  const inside = machineWith("--size", String(60 * 1024 ** 2), "--tmpfs", p.tmp);
  const { stderr } = await p.start(["--rehearse", "--jobs", "2"], { inside }).done;
  expect(Object.fromEntries(p.records().map((record) => [record.case, record])), stderr).toMatchObject({
    greedy: { status: "error", error: { message: expect.stringMatching(/disk/) } },
    modest: { status: "ok" },
  });
});

test("a setup that takes too much stops the batch before any run, and names the limit", async () => {
  const p = trial({ ...ONE_ARM, workspace: { path: "./workspace", setup: FILL } });
  const { stderr } = await p.run(3, ["--rehearse"], { env: LIMITS });
  expect(stderr).toMatch(/The setup of .* took too much of the machine.*raise SKILLTRIAL_MAX_DISK/s);
});

test("a limit that cannot be read is exit 2", async () => {
  const p = trial(ONE_ARM);
  const { stderr } = await p.run(2, ["--rehearse"], { env: { SKILLTRIAL_MAX_MEMORY: "lots" } });
  expect(stderr).toContain('SKILLTRIAL_MAX_MEMORY: "lots" is not a limit');
  expect(readdirSync(p.tmp)).toEqual([]);
});
