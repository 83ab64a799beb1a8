// Another tool's file is lent a judge, and a trial file must pin its own.
import { Site } from "../attempt/site.ts";
import { hiddenBy } from "../batch/hidden.ts";
import { withPinnedJudge } from "../batch/pin-judge.ts";
import type { RunOptions } from "../batch/run.ts";
import { BlockedError, InputError } from "../model/errors.ts";
import { provenSandbox } from "../sandbox/detect.ts";
import type { Plan } from "../trial/plan.ts";
import type { HostInput } from "../trial/schema/trial.ts";

export type JudgeInput = Exclude<HostInput, string>;

/** `hosts` are those that the user set up. The judge has no model if its host cannot be asked for one. */
export async function judgeFor(
  plan: Plan,
  hosts: readonly HostInput[],
  options: Pick<RunOptions, "sandbox" | "signal">,
): Promise<JudgeInput | undefined> {
  const { judge } = plan.trial;
  if (!judge) return undefined;
  const own = hosts.flatMap((one) => (typeof one === "object" && one.host === judge.host ? one : []))[0];
  const model = judge.model ?? own?.model ?? (await usualModel(plan, options));
  return { host: judge.host, ...own, model };
}

/** It costs nothing: the host talks to the stand-in. */
async function usualModel(plan: Plan, { sandbox, signal }: RunOptions): Promise<string | undefined> {
  const { env } = plan.user;
  let site: Site | undefined;
  try {
    const confined = sandbox === false ? null : provenSandbox(env);
    site = new Site({ env, inputs: plan.sources, sandbox: confined, hidden: hiddenBy(plan) });
    return (await withPinnedJudge(plan.trial, undefined, site, { signal })).judge?.model ?? undefined;
  } catch (error) {
    if (error instanceof BlockedError || error instanceof InputError) return undefined;
    throw error;
  } finally {
    site?.close();
  }
}
