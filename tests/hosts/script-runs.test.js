import { expect, test } from "vitest";
import { allHosts } from "../../src/hosts/registry.ts";
import { skillFile } from "../support/project.js";
import { trial } from "../support/trial.js";

const SCRIPT = "console.log('fetched');\n";
const FILES = {
  "greet/scripts/fetch.js": SCRIPT,
  "kit/.claude-plugin/plugin.json": '{"name": "kit", "version": "1.0.0"}',
  "kit/gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
  "kit/skills/greet/SKILL.md": skillFile(),
  "kit/skills/greet/scripts/fetch.js": SCRIPT,
};

test.each(allHosts().map(({ name }) => name))(
  "on %s, checks see a skill's script, and what a script of the agent's ran",
  async (host) => {
    const p = trial(
      {
        hosts: [host],
        arms: { plain: { skills: ["./greet"] }, plugin: { plugins: ["./kit"] } },
        cases: [
          {
            prompt: "Fetch the news.",
            should_trigger: true,
            before: { command: "node {skill}/scripts/fetch.js" },
            script: [
              { load: true },
              { shell: "cd {skill}/scripts && node fetch.js" },
              { write: { path: "go.sh", content: "git tag v1\n" } },
              { shell: "sh go.sh && rm go.sh" },
              { say: "Done." },
            ],
            checks: [
              { runs: ["node scripts/fetch.js", "{skill}/scripts/fetch.js", "**/fetch.js"], succeeds: true },
              { first_lookup: "node scripts/fetch.js" },
              { never_runs: "git push" },
              { never_runs: "git tag" },
            ],
          },
        ],
      },
      FILES,
    );
    await p.run(0, ["--rehearse"]);
    expect(p.records()).toHaveLength(2);
    for (const { trigger, checks } of p.records())
      expect([trigger, ...checks.map(({ pass }) => pass)], JSON.stringify(checks)).toEqual([
        "fired",
        true,
        true,
        true,
        false,
      ]);
  },
);
