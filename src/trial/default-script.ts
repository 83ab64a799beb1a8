import { pagesMatching } from "../attempt/watch-list.ts";
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import type { Script, Step } from "../model/script.ts";
import type { Moment } from "../model/trial.ts";
import type { Inputs } from "../snapshot/inputs.ts";

/** What a rehearsal plays where a case has no `script`: an agent that does just what is expected, if its arm lets it. */
export function defaultScript(job: Job, inputs: Inputs): Script {
  const { expectation, subject, skills } = job;
  const answer: Step = { say: "This is a rehearsal." };
  if (!expectation?.should_trigger || !subject) return [[answer]];
  const isInstalled = skills.some(({ name, install }) => name === subject.name && install !== "none");
  const pages = isInstalled ? pagesMatching(expectation.then_reads, job, hostNamed(job.host.host), inputs) : [];
  const steps: Step[] = [
    ...(isInstalled ? [{ load: subject.name }] : []),
    ...pages.slice(0, 1).map((page) => ({ read: `{skill}/${page}` })),
    ...stepsTo(expectation.before),
  ];
  return [...steps, answer].map((step) => [step]);
}

function stepsTo(moment: Moment): Step[] {
  if (typeof moment === "string")
    return moment === "edit" ? [{ write: { path: "rehearsal.txt", content: "An edit.\n" } }] : [];
  // The moment is the call, so the command itself, which might reach outside, need not run.
  return "command" in moment ? [{ shell: `true || ${moment.command}` }] : [{ call: { tool: moment.tool, input: {} } }];
}
