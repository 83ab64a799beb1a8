import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { attempt } from "../../src/attempt/attempt.ts";
import { Machine } from "../../src/attempt/machine.ts";
import { planTrial } from "../../src/index.ts";
import { requireSandbox } from "../../src/sandbox/detect.ts";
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
  const machine = new Machine({ env, inputs: plan.sources, sandbox: requireSandbox(env), hidden: [], versions: false });
  onTestFinished(() => machine.close());
  return { machine, jobs: plan.cells.filter(({ arm }) => arm === "skill").map(({ job }) => job) };
}

/** What a provider's cache is keyed on. The rest of a body, and these, name the session. */
function promptOf({ tools, system, instructions, messages, input }) {
  const text = JSON.stringify({ tools, system, instructions, messages, input }, (key, value) =>
    (key === "id" && typeof value === "string") || key.endsWith("_metadata_passthrough") ? undefined : value,
  );
  // Claude Code's first system block is for billing.
  return text.replace(/x-anthropic-billing-header[^"]*/, "");
}

test.each(["claude", "codex"])("on %s, repeats send one prompt, and cases differ only by their own", async (host) => {
  const prompts = ["Say the first thing.", "Now another matter."];
  const { machine, jobs } = rehearsal(
    host,
    prompts.map((prompt) => ({ prompt, script: [[{ say: "Done." }]] })),
  );
  const sent = [];
  for (const job of [jobs[0], jobs[0], jobs[1]]) {
    const bodies = [];
    await attempt(job, machine, {
      onRequest: ({ body }) => bodies.push(body),
    });
    sent.push(promptOf(bodies.at(-1)));
  }
  expect(sent[0]).toContain("greet");
  expect(sent[1]).toBe(sent[0]);
  expect(sent[2]).toBe(sent[0].replace(...prompts));
});
