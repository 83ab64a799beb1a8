import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import type { Arm, Case, HostEntry, Trial } from "../model/trial.ts";

/** A prompt that begins `/name` or `$name`, where that is one of the trial's skills. */
export function invocationIn(prompt: string, trial: Trial): { skill: string; rest: string } | null {
  const [whole = "", skill = ""] = /^\s*[/$](\S+)(?:\s+|$)/.exec(prompt) ?? [];
  const isOurs = trial.arms.some(({ skills }) => skills.some(({ name }) => name === skill));
  return isOurs ? { skill, rest: prompt.slice(whole.length) } : null;
}

/** What the agent is given in one cell, and what is expected of it. */
export function jobOf(trial: Trial, one: Case, arm: Arm, host: HostEntry): Job {
  const invocation = invocationIn(one.prompt, trial);
  const own = arm.skills.find(({ name }) => name === one.skill?.name);
  return {
    host,
    prompt: invocation ? hostNamed(host.host).skills.invoke(invocation.skill, invocation.rest) : one.prompt,
    workspace: one.workspace,
    skills: arm.skills,
    subject: own ? { name: own.name, input: own.input } : one.skill,
    expectation: one.expectation,
    early_stop: one.expectation !== null,
    timeout: one.timeout,
    home: trial.home,
    sandbox: trial.sandbox,
    script: null,
  };
}
