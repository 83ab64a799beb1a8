import { expect, test } from "vitest";
import { allHosts } from "../../src/hosts/registry.ts";
import { plainRun } from "../support/plain.js";
import { PATH, project, skillFile } from "../support/project.js";

test.each(allHosts().filter(({ saved }) => saved))(
  "a plain run of $name is found in its home, and counts once beside its stream",
  async (host) => {
    const { home, dir, run, write } = project({
      [`~/${host.skills.folder}/greet/SKILL.md`]: skillFile("greet"),
      [`~/${host.skills.folder}/idle/SKILL.md`]: skillFile("idle"),
    });
    const prompt = "Say hello, please";
    const script = [[{ load: "greet" }], [{ load: "missing" }], [{ say: "Hello." }]];
    write({ "stream.jsonl": await plainRun(host.name, { home, dir, PATH, prompt, script }) });
    const usage = async (...args) => JSON.parse((await run(["usage", "--json", ...args])).stdout);

    const saved = await usage("--project", ".", "--since", "1d");
    const skills = [
      { name: "greet", sessions: 1, hosts: [host.name], failed_loads: 0 },
      { name: "missing", sessions: 0, failed_loads: 1 },
    ];
    expect(saved).toMatchObject({ sessions: 1, skills, unused: [{ name: "idle" }], problems: [], unknown_lines: [] });
    expect(saved.usage.input).toBeGreaterThan(0);

    const files = saved.transcripts.map(({ file }) => file);
    const both = await usage("stream.jsonl", ...files);
    expect(both).toMatchObject({ sessions: 1, skills, usage: saved.usage, problems: [], unknown_lines: [] });
    // Copilot CLI's stream has no tokens.
    expect(both.transcripts[0]).toMatchObject({
      skills: ["greet"],
      usage: host.name === "copilot" ? null : saved.usage,
    });
    expect(await usage(files[0], "--as-case")).toMatchObject({ prompt, skill: "greet", should_trigger: true });
  },
);

// OpenCode takes the file as a flag.
test.each([
  ["claude", ["--continue", "--fork-session"], []],
  ["grok", ["--continue", "--fork-session"], []],
  ["opencode", ["--continue", "--fork"], ["--file", "lib/style/SKILL.md"]],
  ["gemini", ["--resume", "latest"], []],
])("on %s an attached SKILL.md is a load, and to go on with %j repeats nothing", async (name, goOn, attach) => {
  const { home, dir, run, write } = project({ "lib/style/SKILL.md": skillFile("style") });
  const script = [[{ load: "missing" }], [{ say: "Hello." }]];
  const prompt = attach.length > 0 ? "Follow it" : "Follow @lib/style/SKILL.md now";
  write({ "first.jsonl": await plainRun(name, { home, dir, PATH, prompt, script, more: attach }) });
  write({ "second.jsonl": await plainRun(name, { home, dir, PATH, prompt: "Go on", script, more: goOn }) });
  const usage = async (...args) => JSON.parse((await run(["usage", "--json", ...args])).stdout);

  const [first, second] = (await usage("first.jsonl", "second.jsonl")).transcripts.map((one) => one.usage.input);
  expect(await usage()).toMatchObject({
    sessions: 1,
    // Claude Code's second stream has the total of both runs.
    usage: { input: name === "claude" ? second : first + second },
    skills: [
      { name: "style", sessions: 1 },
      { name: "missing", failed_loads: 1 },
    ],
    unknown_lines: [],
  });
});
