// Loads that no host reports, and runs that a host does not end by itself.
import { expect, test } from "vitest";
import { skillFile } from "../support/project.js";
import { provider } from "../support/provider.js";
import { negative, positive, trial } from "../support/trial.js";

const EDIT = { shell: "echo x > new.txt" };
const SKILL = skillFile();

test("a skill that its plugin's hook adds to every session has fired, and preflight allows for that", async () => {
  const hooks = {
    SessionStart: [{ hooks: [{ type: "command", command: 'cat "$CLAUDE_PLUGIN_ROOT"/skills/*/*.md' }] }],
  };
  const files = {
    "kit/.claude-plugin/plugin.json": JSON.stringify({ name: "kit" }),
    "kit/hooks/hooks.json": JSON.stringify({ hooks }),
    "kit/skills/greet/SKILL.md": SKILL,
  };
  const cases = [{ ...positive("asks"), script: [] }];
  const p = trial({ skill: "greet", hosts: ["claude"], arms: { kit: { plugins: ["./kit"] } }, cases }, files);
  await p.run(0, ["--rehearse"]);
  expect(p.records()).toMatchObject([
    { trigger: "fired", loaded: true, evidence: "wire", skills: [{ name: "greet", turn: 0, via: "injection" }] },
  ]);
});

test("a skill that a sub-agent is given as it starts, or that the prompt attaches, is loaded", async () => {
  const call = { name: "Agent", input: { description: "Help", prompt: "Be the helper.", subagent_type: "helper" } };
  const model = await provider(({ prompt, turn }) => {
    if (prompt.includes("Be the helper.")) return [[EDIT]];
    const delegates = turn === 0 && prompt.includes("the preloaded task");
    return delegates ? { parts: [{ call: { ...call, input: { ...call.input, run_in_background: false } } }] } : [];
  });
  const attached = { ...positive("attached"), prompt: "Follow @/run/agent/home/.agents/skills/greet/SKILL.md now." };
  const files = { ".claude/agents/helper.md": "---\nname: helper\ndescription: Helps.\nskills: greet\n---\nHelp.\n" };
  const cases = [positive("preloaded"), attached, negative("other")].map((one) => ({ ...one, files }));
  const p = trial({ hosts: [model.entry("claude")], cases });
  await p.run(0, ["--no-early-stop"]);
  expect(Object.fromEntries(p.records().map((record) => [record.case, record]))).toMatchObject({
    preloaded: { trigger: "fired", skills: [{ name: "greet", turn: 1, via: "injection", subagent: true }] },
    attached: { trigger: "fired", skills: [{ name: "greet", turn: 0, via: "injection", subagent: false }] },
    other: { trigger: "clean", skills: [] },
  });
});

const BACKGROUND = {
  claude: { tool: "Bash", input: { command: "sleep 900", run_in_background: true } },
  codex: { tool: "exec", input: 'text(await tools.exec_command({ cmd: "sleep 900", yield_time_ms: 250 }))' },
  grok: { tool: "run_terminal_command", input: { command: "sleep 900", description: "Serve", background: true } },
  gemini: { tool: "run_shell_command", input: { command: "sleep 900", is_background: true } },
  copilot: { tool: "bash", input: { command: "sleep 900", description: "Serve", mode: "async" } },
  opencode: { tool: "bash", input: { command: "sleep 900 >/dev/null 2>&1 &" } },
};

test.each(Object.entries(BACKGROUND))("%s: a run that answers with a server running is over", async (host, call) => {
  const script = [[{ load: "greet" }], [EDIT], [{ call }], [{ say: "It is running." }]];
  const checks = [{ answer: "It is running." }, { created: "new.txt" }];
  const p = trial({
    hosts: [host],
    arms: { skill: { skills: ["./greet"] } },
    timeout: 300,
    cases: [{ ...positive("serves"), script, checks }],
  });
  await p.run(0, ["--rehearse"]);
  const [record] = p.records();
  expect(record).toMatchObject({ status: "ok", trigger: "fired", pass: true, usage_complete: true });
  expect(record.seconds).toBeLessThan(300);
});
