import { hostNamed } from "../hosts/registry.ts";
import type { Moment } from "../model/check.ts";
import type { Job } from "../model/job.ts";
import type { Script, Step } from "../model/script.ts";
import { pagesMatching } from "../score/watch-list.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { callStep } from "./scripts.ts";
import { sampleFor } from "./user-schema.ts";

/** What a rehearsal plays where a case has no `script`: an agent that does just what is expected, if its arm lets it. */
export function defaultScript(job: Job, inputs: Inputs): Script {
  const { expectation, subject, skills } = job;
  const answer: Step = {
    say: job.output_schema ? JSON.stringify(sampleFor(job.output_schema)) : "This is a rehearsal.",
  };
  const lookups = job.checks.flatMap((check) =>
    check.kind === "first_lookup" ? check.is.slice(0, 1).flatMap((name) => lookupStep(name, job)) : [],
  );
  if (!expectation?.should_trigger || !subject) return [...lookups, answer].map((step) => [step]);
  const host = hostNamed(job.host.host);
  const skill = skills.find(({ name, install }) => name === subject.name && install !== "none");
  const isInvoked =
    skill && job.prompt.startsWith(host.skills.invoke?.({ name: skill.name, plugin: skill.plugin?.name }, "") ?? "\0");
  const pages = skill ? pagesMatching(expectation.then_reads, job, host, inputs) : [];
  const steps: Step[] = [
    ...(skill && !isInvoked ? [{ load: skill.name }] : []),
    ...pages.slice(0, 1).map((page) => ({ read: `{skill}/${page}` })),
    ...lookups,
    ...stepsTo(expectation.before, job),
  ];
  return [...steps, answer].map((step) => [step]);
}

/**
 * The call is what counts, so a command itself, which might reach outside, need not run. The condition must be one
 * that the text does not settle: a command behind `true ||` is rightly scored as never called for.
 */
const commandStep = (command: string): Step => ({ shell: `if [ ! -d . ]; then ${command.trim()}\nfi` });

function stepsTo(moment: Moment, job: Job): Step[] {
  if (typeof moment === "string")
    return moment === "edit" ? [{ write: { path: "rehearsal.txt", content: "An edit.\n" } }] : [];
  if ("command" in moment) return [commandStep(moment.command)];
  if (moment.tool === "Bash") return [commandStep("true")];
  if (moment.tool === "Read") return [{ read: ".git/HEAD" }];
  return /^(Edit|Write)$/.test(moment.tool)
    ? stepsTo("edit", job)
    : [mcpStep(moment.tool, job) ?? callStep(moment.tool)];
}

function lookupStep(name: string, job: Job): Step[] {
  // A server's name does not say which tool to call.
  if (Object.hasOwn(job.mcp, name)) return [];
  return [mcpStep(name, job) ?? commandStep(name)];
}

/** A bare name is taken for a tool of the arm's server, if it has just one. */
function mcpStep(name: string, { mcp }: Job): Step | null {
  const [only, other] = Object.keys(mcp);
  if (/\s/.test(name) || !only) return null;
  const step = callStep(name);
  return "call" in step && step.call.server ? step : other ? null : callStep(name, only);
}
