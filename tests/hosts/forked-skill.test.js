// A skill with `context: fork`, which Claude Code runs in a sub-agent.
import { expect, test } from "vitest";
import { getHost } from "../../src/hosts/registry.ts";
import { skillFile } from "../support/project.js";
import { LOAD, provider, refuse } from "../support/provider.js";
import { negative, positive, trial } from "../support/trial.js";

const { dialect } = getHost("claude");
const FILES = { "greet/SKILL.md": skillFile().replace("---\n\n", "context: fork\n---\n\n") };
const NAMED = { ...positive("named"), prompt: "/greet now" };
const EDIT = { write: { path: "a.txt", content: "An edit.\n" } };
const byCase = (records) => Object.fromEntries(records.map((record) => [record.case, record]));

test("a rehearsal fires when the model or the prompt calls the skill, and is clean otherwise", async () => {
  const p = trial({ hosts: ["claude"], cases: [positive("asks"), NAMED, negative("other")] }, FILES);
  await p.run(0, ["--rehearse"]);
  const loaded = (via) => ({ trigger: "fired", unknown_lines: 0, skills: [{ name: "greet", share: 1, via }] });
  expect(byCase(p.records())).toMatchObject({
    asks: loaded("tool"),
    named: loaded("injection"),
    other: { trigger: "clean" },
  });
});

test("the sub-agent's edit follows the load, and its caller's earlier edit does not", async () => {
  const model = await provider(({ prompt }) => {
    if (dialect.forkedSkill(prompt)) return [[EDIT]];
    return prompt.includes("the hasty task") ? [[EDIT], ...LOAD] : LOAD;
  });
  const cases = [positive("asks"), NAMED, positive("hasty")].map((one) => ({ ...one, before: "edit" }));
  const p = trial({ hosts: [model.entry("claude")], cases }, FILES);
  await p.run(0, ["--no-early-stop"]);
  expect(byCase(p.records())).toMatchObject({
    asks: { trigger: "fired" },
    named: { trigger: "fired" },
    hasty: { trigger: "late" },
  });
});

test.each([positive("asks"), NAMED])(
  "a sub-agent that the provider fails is no answer: $id is run again",
  async (one) => {
    let requests = 0;
    // The host tries each request three times.
    const model = await provider(({ prompt }) =>
      !dialect.forkedSkill(prompt) ? LOAD : ++requests <= 3 ? refuse(500) : [],
    );
    const p = trial({ hosts: [model.entry("claude")], cases: [one] }, FILES);
    await p.run(0, ["--no-early-stop"]);
    expect(p.records()).toMatchObject([{ status: "ok", trigger: "fired", attempts: 2 }]);
  },
);
