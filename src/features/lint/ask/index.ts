// Starts one real host against the stand-in, reads the listing that it shows its model, and has it load each skill.
import { basename } from "node:path";
import { attempt } from "../../../attempt/attempt.ts";
import { readEvidence } from "../../../attempt/evidence.ts";
import { findFailure } from "../../../attempt/failure.ts";
import type { Machine } from "../../../attempt/machine.ts";
import type { Host, Listed } from "../../../hosts/host.ts";
import type { ExaminedSkill } from "../../../listing/model.ts";
import { countEntryCharacters, findInListing, type ListingMatch } from "../../../listing/status.ts";
import { MAIN } from "../../../model/event.ts";
import type { Places } from "../../../model/job.ts";
import { removeFolder } from "../../../snapshot/tree.ts";
import type { ModelRequest } from "../../../stand-in/server.ts";
import type { Reply } from "../../../stand-in/wire.ts";
import { BlockedError } from "../../../util/errors.ts";
import { sum } from "../../../util/lists.ts";
import { clip } from "../../../util/text.ts";
import type { HookSizes } from "../cost/hooks.ts";
import { RequestSizes, type Size } from "../cost/size.ts";
import { packBatches, type SkillGroup } from "./batches.ts";
import { compareBody, type Delivered, describeFailedLoad } from "./body.ts";
import type { Copies } from "./copies.ts";
import { buildListingJob } from "./job.ts";

/** What a real host did with one skill. */
export interface Answer extends ListingMatch {
  delivered: Delivered | null;
  /** What its entry in the listing, and its load, added to the request. */
  entrySize?: Size;
  loadSize?: Size;
  /** What the host itself said about the skill. */
  complaint: string | null;
  /** Whether the host did not start at all once it was given the skill or its plugin. */
  isRefused: boolean;
}

export interface Answers {
  skills: Map<ExaminedSkill, Answer>;
  /** The characters of the listing's other entries, which belong to no linted skill. */
  otherCharacters: number;
  version: string;
  hooks?: HookSizes;
}

/** The most text to load in one conversation. With more, a host would compact it and lose bodies. */
const BODY_CHARACTERS = 240_000;
/** The most bodies to load of one batch, and the most conversations to load them in. */
const BODIES = 40;
const CONVERSATIONS = 4;
/** What a host prints of an install that worked. */
const SUCCESS = /successfully|^Added |^Installed /i;

export async function askHost(
  host: Host,
  groups: readonly SkillGroup[],
  machine: Machine,
  copies: Copies,
  signal?: AbortSignal,
): Promise<Answers> {
  const { version } = await machine.getInstallation(host);
  const answers: Answers = { skills: new Map(), otherCharacters: 0, version };
  const batches = packBatches(groups, host.traits ? host.traits.budget : 0);
  const ask = async (batch: readonly SkillGroup[]): Promise<BatchAnswers> => {
    if (signal?.aborted) throw new BlockedError("It was interrupted.");
    return askOnce(host, batch, machine, copies, signal);
  };
  let starts = false;
  for (let batch = batches.shift(); batch && !signal?.aborted; batch = batches.shift()) {
    const { failure, skills, others } = await askUntilLoaded(host, batch, machine, copies, signal);
    const half = Math.ceil(batch.length / 2);
    const [only] = batch.length === 1 ? batch : [];
    // A host that does not start even with no skills has a fault of its own.
    starts ||= failure === null || (!only?.collection.installed && (await ask([])).failure === null);
    if (failure !== null && !starts) throw new BlockedError(failure);
    if (failure !== null && only && !only.skills[0]?.installs[host.name]) {
      const refused = await findRefused(only, ask);
      if (refused.size === 0) throw new BlockedError(failure);
      for (const [skill, answer] of refused) answers.skills.set(skill, answer);
      const rest = only.skills.filter((skill) => !refused.has(skill));
      if (rest.length > 0) batches.unshift([{ ...only, skills: rest }]);
      continue;
    }
    // One plugin that does not install keeps the host from starting, so the batch is halved until that one is alone.
    if (failure !== null && batch.length > 1) batches.unshift(batch.slice(0, half), batch.slice(half));
    else for (const [skill, answer] of skills) answers.skills.set(skill, answer);
    answers.otherCharacters = Math.max(answers.otherCharacters, sum(others.map(countEntryCharacters)));
  }
  return answers;
}

/** Starts the host again for the bodies that its conversation had no room for. */
async function askUntilLoaded(
  host: Host,
  batch: readonly SkillGroup[],
  machine: Machine,
  copies: Copies,
  signal?: AbortSignal,
): Promise<BatchAnswers> {
  const first = await askOnce(host, batch, machine, copies, signal);
  let { waiting } = first;
  for (let count = 1; count < CONVERSATIONS && waiting.length > 0 && !signal?.aborted; count++) {
    const next = await askOnce(host, batch, machine, copies, signal, waiting);
    for (const [skill, answer] of next.skills) if (answer.delivered) first.skills.set(skill, answer);
    ({ waiting } = next);
  }
  return first;
}

/** Finds the skills that each keep a host from starting, by halving their collection. */
async function findRefused(
  group: SkillGroup,
  ask: (batch: readonly SkillGroup[]) => Promise<BatchAnswers>,
): Promise<Map<ExaminedSkill, Answer>> {
  const { failure, skills } = await ask([group]);
  if (failure === null) return new Map();
  if (group.skills.length === 1) return skills;
  const half = Math.ceil(group.skills.length / 2);
  const first = await findRefused({ ...group, skills: group.skills.slice(0, half) }, ask);
  return new Map([...first, ...(await findRefused({ ...group, skills: group.skills.slice(half) }, ask))]);
}

interface BatchAnswers {
  /** Why the host sent no request, if it sent none. */
  failure: string | null;
  skills: Map<ExaminedSkill, Answer>;
  others: Listed[];
  /** The skills that were to be loaded, and did not fit. */
  waiting: ExaminedSkill[];
}

/** With `only`, no other skill is loaded. */
async function askOnce(
  host: Host,
  batch: readonly SkillGroup[],
  machine: Machine,
  copies: Copies,
  signal?: AbortSignal,
  only?: readonly ExaminedSkill[],
): Promise<BatchAnswers> {
  const { job, links, locateFile } = buildListingJob(batch, host, copies, machine.user);
  const enough = new AbortController();
  const isBuiltIn = (name: string): boolean =>
    [host.traits?.rivals, host.traits?.replaceable].some((names) => names?.includes(name));
  const matchListing = (listed: readonly Listed[]): [ExaminedSkill, ListingMatch][] =>
    batch.flatMap(({ collection: { plugin }, skills }) =>
      skills.map((skill): [ExaminedSkill, ListingMatch] => [
        skill,
        findInListing(listed, skill, (skill.owner ?? plugin)?.name ?? null, skills, isBuiltIn),
      ]),
    );
  let opening:
    | { listed: Listed[]; seen: [ExaminedSkill, ListingMatch][]; toLoad: [ExaminedSkill, Listed][] }
    | undefined;
  const added = new Map<ExaminedSkill, string>();
  let waiting: ExaminedSkill[] = [];
  let loading: ExaminedSkill | undefined;
  let before = new Set<string>();
  const sizes = new RequestSizes();

  // One skill is loaded a turn, since hosts also cut a whole turn's output, and no real model loads forty at once.
  const direct = ({ text, prompt, turn, tools }: ModelRequest, places: Places): Reply => {
    // A skill that runs in a sub-agent has its body in that agent's first request. The sub-agent hands back at once.
    if (loading && host.dialect.forkedSkill?.(prompt)) {
      added.set(loading, prompt);
      sizes.recordFork(loading, prompt);
      return { parts: [{ text: "Done." }] };
    }
    if (tools.length <= 1) return { parts: [{ text: "Done." }] };
    if (!opening) {
      const listed = host.skills.listed(text);
      const seen = matchListing(listed);
      const chosen = chooseToLoad(seen).filter(([skill]) => only?.includes(skill) ?? true);
      opening = { listed, seen, toLoad: keepFitting(chosen) };
      waiting = chosen.slice(opening.toLoad.length).map(([skill]) => skill);
    }
    const messages = text.split("\f");
    const [loaded] = opening.toLoad[turn - 1] ?? [];
    if (loaded && !added.has(loaded)) added.set(loaded, messages.filter((message) => !before.has(message)).join("\n"));
    before = new Set(messages);
    sizes.record(messages, loaded);
    const [skill, entry] = opening.toLoad[turn] ?? [];
    loading = skill;
    if (skill && entry)
      return { parts: [{ call: host.dialect.load({ name: entry.name, file: locateFile(skill, places) }, tools) }] };
    enough.abort();
    return { parts: [{ text: "Done." }] };
  };

  const { evidence: folder } = await attempt(job, machine, {
    direct,
    links,
    signal: AbortSignal.any([enough.signal, ...(signal ? [signal] : [])]),
  });
  const { outcome, trace, stderr } = readEvidence(folder);
  removeFolder(folder);
  const loads = trace.turns.filter(({ agent }) => agent === MAIN).map(({ calls: [call] }) => call);
  const findDelivered = (skill: ExaminedSkill): Delivered | null => {
    const text = added.get(skill);
    if (text === undefined) return null;
    const arrived = compareBody(skill.body ?? "", text);
    const call = loads[opening?.toLoad.findIndex(([one]) => one === skill) ?? -1];
    // The host is stopped after the last load, perhaps before it has logged how that went.
    const hasFailed = call?.outcome ? call.outcome !== "ok" && arrived?.body !== "same" : arrived === null;
    return hasFailed
      ? describeFailedLoad(skill.body ?? "", tidyLogLine(call?.output || text, outcome.places))
      : arrived;
  };
  const { listed = [], seen = matchListing([]) } = opening ?? {};
  const failure = opening ? null : (findFailure(outcome, trace, stderr)?.message ?? "It sent no request.");
  const skills = seen.map(([skill, one]): [ExaminedSkill, Answer] => {
    const names = [skill.name, basename(skill.path)];
    const said =
      one.status === "absent"
        ? stderr.split("\n").find((line) => !SUCCESS.test(line) && names.some((name) => line.includes(`/${name}/`)))
        : undefined;
    const complaint = failure === null ? said : quoteFailure(stderr) || failure;
    const words = complaint ? clip(tidyLogLine(complaint, outcome.places), 400) : null;
    const measured = { ...one, ...sizes.measure(skill, one.entry) };
    return [skill, { ...measured, delivered: findDelivered(skill), complaint: words, isRefused: failure !== null }];
  });
  const ours = new Set(seen.map(([, { entry }]) => entry));
  return { failure, skills: new Map(skills), others: listed.filter((entry) => !ours.has(entry)), waiting };
}

/** The skills that are likeliest to arrive changed are loaded first: those with placeholders, then the longest. */
function chooseToLoad(seen: readonly [ExaminedSkill, ListingMatch][]): [ExaminedSkill, Listed][] {
  const risk = ({ body }: ExaminedSkill): number =>
    (body?.length ?? 0) + (/\$[\d{A]|!`/.test(body ?? "") ? BODY_CHARACTERS : 0);
  const entries = seen.flatMap(([skill, { entry }]): [ExaminedSkill, Listed][] =>
    entry && skill.body?.trim() ? [[skill, entry]] : [],
  );
  // With two copies under one name, a load would not say which of them it gave.
  const single = entries.filter(([skill]) => seen.every(([other]) => other === skill || other.name !== skill.name));
  return single.sort(([a], [b]) => risk(b) - risk(a)).slice(0, BODIES);
}

function keepFitting(chosen: readonly [ExaminedSkill, Listed][]): [ExaminedSkill, Listed][] {
  let room = BODY_CHARACTERS;
  return chosen.filter(([{ body }]) => {
    const hasRoom = room > 0;
    room -= body?.length ?? 0;
    return hasRoom;
  });
}

/** The end of a host's output, less the lines about the installs that worked. */
function quoteFailure(stderr: string): string {
  const lines = stderr.split("\n").filter((line) => line.trim() && !SUCCESS.test(line));
  return lines.slice(-4).join(" ").replace(/^.*✘ /, "");
}

function tidyLogLine(line: string, { home }: Places): string {
  // The names and paths of our copy of a plugin, and of the host's, mean nothing to its author.
  return line
    .replace(/^\S+Z +\w+ [\w:]+ /, "")
    .replace(/@local-[0-9a-f]{6}|\S*\/(local-[0-9a-f]{6}|temp_local_\w+)\/|temp_local_\w+ /g, "")
    .replace(/ {2,}/g, " ")
    .replaceAll(home, "~");
}
