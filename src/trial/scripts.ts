import { hostNamed } from "../hosts/registry.ts";
import type { Moment } from "../model/check.ts";
import type { Job } from "../model/job.ts";
import type { Script, Step } from "../model/script.ts";
import { pagesMatching } from "../score/tracked-texts.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { listOf } from "../util/schema-values.ts";
import { suggestion } from "../util/suggest.ts";
import type { CaseInput, StepInput, TurnInput } from "./schema/case.ts";
import { sampleFor } from "./user-schema.ts";
import type { Report } from "./validate.ts";
import type { Path } from "./yaml.ts";

/** A case's script for each arm that has one. */
export function scriptsOf(
  given: CaseInput["script"],
  at: Path,
  arms: readonly string[],
  subject: string,
  report: Report,
): Record<string, Script> {
  if (!given) return {};
  if (Array.isArray(given)) return Object.fromEntries(arms.map((name) => [name, scriptOf(given, subject)]));
  for (const name of Object.keys(given).filter((key) => !arms.includes(key))) {
    report(
      [...at, name],
      `"script" is a list of turns, or a map from arms to lists, and there is no arm "${name}". ${suggestion(name, arms, "arms")}`,
    );
  }
  return Object.fromEntries(Object.entries(given).map(([name, turns]) => [name, scriptOf(turns, subject)]));
}

function scriptOf(turns: TurnInput[], subject: string): Script {
  return turns.map((turn) => listOf(turn).map((step) => stepOf(step, subject)));
}

function stepOf(step: StepInput, subject: string): Step {
  const { load, write, call, delegate } = step;
  if (load) return { load: load === true ? subject : load };
  if (write)
    return {
      write: { content: "Written in a rehearsal.\n", ...(typeof write === "string" ? { path: write } : write) },
    };
  if (call) return callStep(call.tool, call.server, call.input);
  return delegate ? { delegate: scriptOf(delegate, subject) } : (step as Step);
}

/** An MCP tool may also be written `server.tool` or `mcp__server__tool`. */
function callStep(name = "", given?: string, input: NonNullable<StepInput["call"]>["input"] = {}): Step {
  const [, server = given, tool = name] =
    (!given && (/^mcp__(.+?)__(.+)$/.exec(name) ?? /^([\w-]+)[./:](.+)$/.exec(name))) || [];
  return { call: { tool, server, input } };
}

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
