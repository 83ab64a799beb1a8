import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { merged } from "../model/json.ts";
import type { Arm, Case, HostEntry, Trial } from "../model/trial.ts";

/** Where a prompt calls one of the trial's skills by name: it begins `/name`, or has `$name` anywhere. */
export function invocationIn(prompt: string, trial: Trial): { skill: string; rest: string } | null {
  for (const match of prompt.matchAll(
    /(?:^\s*\/|(?<![\w$])\$)(?:[\w-]+:)?([\p{L}\p{N}](?:[\p{L}\p{N}._-]*[\p{L}\p{N}])?)(?![\w/])/gu,
  )) {
    const [whole, skill = ""] = match;
    if (!trial.arms.some(({ skills }) => skills.some(({ name }) => name === skill))) continue;
    const [before, after] = [prompt.slice(0, match.index), prompt.slice(match.index + whole.length)];
    return { skill, rest: before.trim() === "" ? after.trimStart() : before + skill + after };
  }
  return null;
}

/** What the agent is given in one cell, and what is expected of it. */
export function jobOf(trial: Trial, one: Case, arm: Arm, entry: HostEntry): Job {
  const { skills, plugins, instructions, hooks, mcp, scripts, env } = arm;
  const forHost = (values: Arm["model"]): string | undefined => values[entry.name] ?? values[entry.host] ?? values["*"];
  const invocation = invocationIn(one.prompt, trial);
  const invoked = skills.find(({ name }) => name === invocation?.skill);
  const { invoke } = hostNamed(entry.host).skills;
  const prefixed = (prompt: string): string => (arm.prompt_prefix ? `${arm.prompt_prefix}\n\n${prompt}` : prompt);
  const own = skills.find(({ name }) => name === one.skill?.name);
  return {
    host: { ...entry, model: forHost(arm.model) ?? entry.model, effort: forHost(arm.effort) ?? entry.effort },
    prompt:
      invocation && invoked && invoke
        ? invoke({ name: invoked.name, plugin: invoked.plugin?.name }, prefixed(invocation.rest))
        : prefixed(one.prompt),
    workspace: [...one.workspace, ...arm.files],
    skills,
    plugins,
    instructions,
    hooks,
    mcp,
    scripts,
    env,
    settings: merged(arm.settings[entry.host] ?? {}, (entry.name !== entry.host && arm.settings[entry.name]) || {}),
    stubs: one.stubs,
    subject: own ? { name: own.name, input: own.input } : one.skill,
    expectation: one.expectation,
    checks: one.checks,
    early_stop: one.expectation !== null || one.checks.length > 0,
    timeout: one.timeout,
    home: trial.home,
    sandbox: trial.sandbox,
    script: null,
  };
}
