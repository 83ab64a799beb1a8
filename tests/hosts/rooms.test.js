import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { attempt } from "../../src/attempt/attempt.ts";
import { readEvidence } from "../../src/attempt/evidence.ts";
import { roomsOf } from "../../src/attempt/rooms.ts";
import { Site } from "../../src/attempt/site.ts";
import { triggerOf } from "../../src/attempt/stop-rules.ts";
import { planTrial } from "../../src/index.ts";
import { provenSandbox } from "../../src/sandbox/detect.ts";
import { folder } from "../support/folders.js";
import { PATH } from "../support/project.js";

const SKILL =
  "---\nname: greet\ndescription: Use to greet.\n---\n\nAlways read the present greeting before you change it.\n";

function rehearsal(host, cases, files = { "a.txt": "a\n" }) {
  const env = { PATH, HOME: folder() };
  const skill = join(folder({ "greet/SKILL.md": SKILL }), "greet");
  const plan = planTrial(
    { skill, workspace: folder(files), hosts: [host], cases },
    { env, rehearse: true, earlyStop: false },
  );
  const site = new Site({ env, inputs: plan.sources, sandbox: provenSandbox(env), hidden: [], versions: false });
  onTestFinished(() => site.close());
  return { site, jobs: plan.cells.filter(({ arm }) => arm === "skill").map(({ job }) => job) };
}

/** What a provider's cache is keyed on. The rest of a body, and these, name the session. */
function promptOf({ tools, system, instructions, messages, input }) {
  const text = JSON.stringify({ tools, system, instructions, messages, input }, (key, value) =>
    key === "id" && typeof value === "string" ? undefined : value,
  );
  // Claude Code derives this from the prompt.
  return text.replace(/cc_version=[\w.]+/, "");
}

test.each(["claude", "codex"])("on %s, repeats send one prompt, and cases differ only by their own", async (host) => {
  const prompts = ["Say the first thing.", "Now another matter."];
  const { site, jobs } = rehearsal(
    host,
    prompts.map((prompt) => ({ prompt, script: [[{ say: "Done." }]] })),
  );
  const sent = [];
  for (const job of [jobs[0], jobs[0], jobs[1]]) {
    const bodies = [];
    await attempt(job, site, {
      onRequest: ({ body }) => bodies.push(body),
      onStart: () => roomsOf(site).expect([job]),
    });
    sent.push(promptOf(bodies.at(-1)));
  }
  expect(sent[0]).toContain("greet");
  expect(sent[1]).toBe(sent[0]);
  expect(sent[2]).toBe(sent[0].replace(...prompts));
});

test("a room that is made ahead serves one run, and one that is no longer expected is removed", async () => {
  const { site, jobs } = rehearsal("claude", [{ prompt: "One." }, { prompt: "Two." }]);
  const rooms = () => readdirSync(site.scratch.folder).filter((name) => name.endsWith("-run"));
  site.template(jobs[0]);
  roomsOf(site).expect([jobs[0]]);
  roomsOf(site).expect([jobs[0]]);
  const [ahead, ...others] = rooms().map((name) => join(site.scratch.folder, name));
  expect(others).toEqual([]);
  expect((await roomsOf(site).take(jobs[0])).folder).toBe(ahead);
  expect((await roomsOf(site).take(jobs[0])).folder).not.toBe(ahead);

  roomsOf(site).expect([jobs[0]]);
  roomsOf(site).expect([jobs[1]]);
  site.scratch.discard(ahead);
  expect(rooms()).toHaveLength(4);
  await vi.waitFor(() => expect(rooms()).toHaveLength(2), 20_000);
  expect(existsSync(ahead)).toBe(false);
});

test("a large workspace is looked at only while a verdict or a check depends on it", async () => {
  const calls = [{ load: "greet" }, { shell: "true" }, { shell: "true" }, { shell: "echo b > f0" }];
  const one = { should_trigger: true, script: [...calls.map((call) => [call]), [{ say: "Done." }]] };
  const { site, jobs } = rehearsal(
    "claude",
    [
      { ...one, prompt: "One." },
      { ...one, prompt: "Two.", checks: [{ changes_only: ["f0"] }] },
    ],
    Object.fromEntries(Array.from({ length: 2001 }, (_, n) => [`f${n}`, ""])),
  );
  const seen = [];
  for (const job of jobs) {
    const { trace, looks } = readEvidence((await attempt(job, site)).evidence);
    const { verdict, momentTurn } = triggerOf(job, trace, looks, site.watchList(job));
    seen.push([looks.length, looks.at(-1).changed, verdict, momentTurn]);
  }
  expect(seen).toEqual([
    [3, ["f0"], "fired", null],
    [5, ["f0"], "fired", 4],
  ]);
});
