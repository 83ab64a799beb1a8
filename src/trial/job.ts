// Builds a cell's `Job`: what the agent is given, and what is expected of it.
import { getHost } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { listMockedServers, mergeMocks } from "../model/mocks.ts";
import type { Arm, Case, HostEntry, Trial } from "../model/trial.ts";
import { canStopEarly } from "../score/early-stop.ts";
import { mapValues, mergeFields } from "../util/json.ts";
import { buildJobConversation } from "./conversation.ts";
import { buildJobAmbient } from "./vars.ts";

interface Invocation {
  skill: string;
  /** The prompt without the call, which each host spells in its own way. */
  rest: string;
}

const joinParagraphs = (...texts: (string | null)[]): string => texts.filter(Boolean).join("\n\n");

/** Finds the skill that a cell calls by name, in the case's prompt or in the arm's prefix. */
export function findInvocation({ prompt }: Case, { prompt_prefix: prefix }: Arm, trial: Trial): Invocation | null {
  const own = parseInvocation(prompt, trial);
  if (own) return { ...own, rest: joinParagraphs(prefix, own.rest) };
  const prefixed = parseInvocation(prefix ?? "", trial);
  return prefixed && { ...prefixed, rest: joinParagraphs(prefixed.rest, prompt) };
}

/** Returns the value of the first of `keys` that the map has. */
export function pickByHost<T>(values: Readonly<Record<string, T>>, ...keys: string[]): T | undefined {
  const key = keys.find((one) => Object.hasOwn(values, one));
  return key === undefined ? undefined : values[key];
}

/** Finds a call to one of the trial's skills: `/name` at the start of the text, or `$name` anywhere in it. */
export function parseInvocation(prompt: string, trial: Trial): Invocation | null {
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

/** Unless a skill is limited to some cases, all jobs share the arm's list, which in a collection is long. */
function listCaseSkills({ skills }: Arm, { id }: Case): Job["skills"] {
  if (skills.every(({ cases, altered }) => !cases && !altered)) return skills;
  return skills.filter(({ cases }) => !cases || cases.includes(id)).map(({ cases, altered, ...skill }) => skill);
}

export function buildCellJob(trial: Trial, one: Case, arm: Arm, entry: HostEntry): Job {
  const { plugins, instructions, hooks, mcp, scripts, env } = arm;
  const skills = listCaseSkills(arm, one);
  const collection = arm.collection ?? (trial.arms.some((other) => other.collection) ? "all" : null);
  const keys = [entry.name, entry.host, "*"];
  const { invoke } = getHost(entry.host).skills;
  const spell = (invocation: Invocation | null): string | undefined => {
    const skill = skills.find(({ name }) => name === invocation?.skill);
    return invocation && skill
      ? invoke?.({ name: skill.name, plugin: skill.plugin?.name }, invocation.rest)
      : undefined;
  };
  const spellReply = (reply: string): string => spell(parseInvocation(reply, trial)) ?? reply;
  const conversation = buildJobConversation(one, entry, trial);
  const own = skills.find(({ name }) => name === one.skill?.name);
  const mocks = mergeMocks(arm.mocks, one.mocks);
  const mocked = listMockedServers(mocks);
  return {
    host: {
      ...entry,
      model: pickByHost(arm.model, ...keys) ?? entry.model,
      effort: pickByHost(arm.effort, ...keys) ?? entry.effort,
    },
    prompt: spell(findInvocation(one, arm, trial)) ?? joinParagraphs(arm.prompt_prefix, one.prompt),
    ...(conversation && { conversation: { ...conversation, replies: conversation.replies.map(spellReply) } }),
    workspace: [...one.workspace, ...arm.files],
    ...(one.at && { at: one.at }),
    skills,
    plugins,
    instructions,
    hooks,
    // A mocked server takes the place of the arm's own of that name.
    mcp: Object.fromEntries(Object.entries(mcp).filter(([name]) => !mocked.includes(name))),
    scripts,
    env,
    settings: mergeFields(
      arm.settings[entry.host] ?? {},
      (entry.name !== entry.host && pickByHost(arm.settings, entry.name)) || {},
    ),
    stubs: one.stubs,
    ...(mocks && { mocks: { ...mocks, servers: mapValues(mocks.servers, ({ input }) => ({ input })) } }),
    ambient: buildJobAmbient(arm, one),
    subject: own ? { name: own.name, input: own.input } : one.skill,
    expectation: one.expectation,
    checks: one.checks,
    observe: trial.observe,
    ...(one.pairwise && { pairwise: one.pairwise }),
    output_schema: one.output_schema,
    claim: one.claim,
    bare: false,
    early_stop: canStopEarly({ ...one, observe: trial.observe }),
    timeout: one.timeout,
    ...(one.max_requests && { max_requests: one.max_requests }),
    ...(collection && { collection }),
    home: trial.home,
    sandbox: trial.sandbox,
    script: null,
  };
}
