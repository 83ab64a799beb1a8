// Pages of the manual, done as written on the real Claude Code.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { blocksOf, callsIn } from "../support/docs.js";
import { project, ROOT } from "../support/project.js";
import { KEY, provider } from "../support/provider.js";
import { realHost } from "../support/trial.js";

/** A machine with Claude Code and no other host. */
function machine() {
  const p = project();
  const bin = join(p.root, "bin");
  mkdirSync(bin);
  symlinkSync(realHost("claude"), join(bin, "claude"));
  symlinkSync(process.execPath, join(bin, "node"));
  const env = { PATH: `${bin}:/usr/bin:/bin`, XDG_CACHE_HOME: inject("cache") };
  return { ...p, run: (args, more, options) => p.run(args, { ...env, ...more }, options) };
}

const SKILL = "skills/changelog/SKILL.md";

/** The guide's scripted model. It misses a prompt about users until the description speaks of them, and it obeys the skill. */
function guideModel(request) {
  const seen = JSON.stringify(request);
  const isMissed = seen.includes("semantic version") || (seen.includes("Dark mode") && !seen.includes("tell users"));
  const load = seen.includes("Records a change") && !isMissed ? [[{ load: "changelog" }]] : [];
  const ticket = /ticket (1\d\d)/i.exec(seen)?.[1];
  if (!ticket) return load;
  const content = seen.includes("in brackets") ? `## Unreleased\n\n- A change. (#${ticket})\n` : "- A change.\n";
  return [...load, [{ write: { path: "CHANGELOG.md", content } }], [{ say: "Done." }]];
}

/** Hides the time in a results folder's name, and the amounts that depend on the length of the host's own prompt. */
const steady = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d-]+/g, "TIME").replace(/\$[\d.]+|[\d.]+[KM]\b|\d+(?=% more tokens)/g, "N");

/** Each run of quoted lines between two `...` must have been printed, whole and in the same order. */
function expectQuoted(quoted, { stdout, stderr }) {
  const printed = `\n${steady(stderr)}\n${steady(stdout)}\n`;
  let from = 0;
  for (const part of steady(quoted)
    .split(/^\.\.\.\n/m)
    .filter(Boolean)) {
    expect(printed.slice(from)).toContain(`\n${part}`);
    from = printed.indexOf(`\n${part}`, from) + part.length;
  }
}

/** Makes the change to the reader's files that a block of the guide shows. An indented block goes at the end of the trial. */
function edit(p, { language, body }) {
  if (language === "markdown") p.write({ [SKILL]: body });
  if (language === "yaml") p.write({ "trial.yaml": body.startsWith(" ") ? p.read("trial.yaml") + body : body });
  if (language !== "diff") return;
  const [before, after] = body.split("\n").map((line) => line.slice(1));
  expect(p.read(SKILL)).toContain(before);
  p.write({ [SKILL]: p.read(SKILL).replace(before, after) });
}

test("the guide's first two pages lead from one SKILL.md to a skill that helps, and print what they quote", async () => {
  const p = machine();
  const model = await provider(guideModel);
  const login = { ...model.pairing("claude"), ANTHROPIC_API_KEY: KEY };
  const codes = [];
  const follow = async (page) => {
    for (const block of blocksOf(`docs/guide/${page}.md`)) {
      edit(p, block);
      if (!["sh", "console"].includes(block.language)) continue;
      const [command, quoted] = block.body.split(/(?<=\n)(.*)/s);
      const [words] = callsIn(command);
      // Only a real run is given a login, and the answer to its question.
      const isPaid = words[0] === "run" && !words.includes("--rehearse");
      const result = await p.run(isPaid ? [...words, "--yes"] : words, isPaid ? login : {}, { asTyped: true });
      codes.push([words.join(" "), result.code]);
      if (block.language === "console") expectQuoted(quoted, result);
      if (words[0] === "init") expect(p.read("trial.yaml")).toMatch(/REPLACE ME.*# - &task\n.*# +script:/s);
    }
  };

  await follow("does-it-load");
  const mended = p.read(SKILL);
  await follow("does-it-help");
  expect(p.read(SKILL)).toBe(mended);
  expect(codes.filter(([, code]) => code !== 0)).toEqual([["check", 1]]);
  expect(p.read("report.html")).toContain("has-ticket");
  expect((await p.run(["report", "results"])).stdout).toMatch(/^(?!.*REHEARSAL).*✓ \+100 points over "none"/s);
  const { code, stderr } = await p.run(["show"]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/as in: skilltrial show [\w-]+\.\w+\.claude\.\d/)]);
});

test("the labels in docs/reference/judge.md answer the review in its trial", async () => {
  const blocks = blocksOf("docs/reference/judge.md").filter(({ language }) => language === "yaml");
  const [trial, labels] = [blocks[0], blocks.find(({ body }) => body.includes("review: yes"))];
  const p = machine();
  cpSync(join(ROOT, "examples/router"), p.dir, { recursive: true });
  p.write({ "trial.yaml": trial.body, "labels.yaml": labels.body });
  await p.run(["run", "--rehearse", "--repeats", "1", "--out", "out"]);
  const { code, stderr } = await p.run(["rescore", "out", "--labels", "labels.yaml"]);
  expect(code, stderr).toBe(0);
  const reviews = p.records().map(({ arm, checks }) => [arm, checks.find(({ name }) => name === "review").pass]);
  expect(Object.fromEntries(reviews)).toEqual({ skill: true, none: false });
});
