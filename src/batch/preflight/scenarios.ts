// The preflight's plays, and the faults that each can show. A play is one run of a real host, in which the stand-in
// follows a script.

import { attempt } from "../../attempt/attempt.ts";
import { type Evidence, readEvidence } from "../../attempt/evidence.ts";
import { findFailure } from "../../attempt/failure.ts";
import type { Machine } from "../../attempt/machine.ts";
import { CacheEntry, getCacheFolder } from "../../attempt/user.ts";
import type { Listed } from "../../hosts/host.ts";
import { getHost } from "../../hosts/registry.ts";
import { type Job, listJobServers, type Places } from "../../model/job.ts";
import type { Verdict } from "../../model/record.ts";
import type { Script, Step } from "../../model/script.ts";
import type { Expectation } from "../../model/trial.ts";
import { decideJobTrigger } from "../../score/early-stop.ts";
import { TextIndexes } from "../../score/tracked-texts.ts";
import { removeFolder } from "../../snapshot/tree.ts";
import type { ModelRequest } from "../../stand-in/server.ts";
import { findExposures } from "../../trace/exposure.ts";
import type { Cell } from "../../trial/cells.ts";
import { hashJson } from "../../util/json.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { expandHome, isWithin } from "../../util/paths.ts";
import { clip, joinSome } from "../../util/text.ts";
import { buildArmProbe } from "./arm-applied.ts";
import type { CellGroup } from "./groups.ts";
import { findListingFaults, getInstalledSkills, isHiddenOnPurpose } from "./listing.ts";
import { SandboxProbe } from "./sandbox-probe.ts";
import { buildToolProbe } from "./shell-tools.ts";

/** What the plays showed of one host and arm. */
export interface Proof {
  listed: Listed[];
  /** The model that the host asks for. */
  model: string;
  /** The length of its first request, in characters. */
  requestSize?: number;
  faults: string[];
  /** Set if this skill was played in place of the group's first, whose faults are then in `notes`. */
  subject?: string;
  notes?: string[];
  /** In an arm with `alone`: the listing's entries for each skill that was not played, by its name. */
  alone?: [name: string, entries: Listed[]][];
}

interface PlayResult extends Evidence {
  requests: ModelRequest[];
}

const EDIT: Step = { write: { path: "preflight-edit.txt", content: "An edit.\n" } };
const PROMPT = "Begin.";
const NO_REQUEST = "the host sent the stand-in no request.";
const TIMEOUT_SECONDS = 120;

/**
 * Plays a run that loads the skill and then edits, which must be `fired`, and one that edits first, which must be
 * `late`. The first also tries to leave the sandbox, which a script, unlike a model, never declines to do.
 */
export async function proveArm(job: Job, page: string | null, machine: Machine, signal: AbortSignal): Promise<Proof> {
  const host = getHost(job.host.host);
  const subject = getInstalledSkills(job).find(({ name }) => name === job.subject?.name);
  const isHidden = subject !== undefined && isHiddenOnPurpose(subject, host, machine.inputs);
  const load: Step[] = subject && !isHidden ? [{ load: subject.name }] : [];
  const read: Step[] = subject && page ? [{ read: `{skill}/${page}` }] : [];
  const edit = job.sandbox.workspace === "write" ? [EDIT] : [];
  const opened = [...job.sandbox.read, ...job.sandbox.write, ...job.sandbox.copy].map((path) =>
    expandHome(path, machine.user.home),
  );
  const closed = [machine.scratch.folder, getCacheFolder(machine.user)].filter(
    (folder) => !opened.some((path) => isWithin(folder, path)),
  );
  const sandboxProbe = new SandboxProbe(machine.sandbox ? closed : []);

  const then_reads = read.length > 0 ? (job.expectation?.then_reads ?? []) : [];
  const invocation = isHidden && host.skills.invoke?.({ name: subject.name, plugin: subject.plugin?.name }, PROMPT);
  const armProbe = buildArmProbe(job, machine.inputs);
  const toolProbe = buildToolProbe(job);
  // The shell goes first, since a loaded skill may take tools away (`disallowed-tools`).
  const shell: Step[] = [{ shell: `${armProbe.command}; ${sandboxProbe.command}` }, { shell: toolProbe.command }];
  const editFirst = async (): Promise<string | null> => {
    const played = await runPlay(job, { script: [edit, load], then_reads }, machine, signal);
    return findPlayFault("a run that edits first", played, "late", true, machine);
  };

  try {
    const plays = [
      runPlay(job, { script: [shell, load, load.length > 0 ? read : [], edit], then_reads }, machine, signal),
      invocation ? runPlay(job, { prompt: invocation, script: [read, edit], then_reads }, machine, signal) : null,
      load.length > 0 && edit.length > 0 ? editFirst() : null,
    ] as const;
    await Promise.allSettled(plays);
    const [first, called, orderFault] = await Promise.all(plays);

    // After a read-only skill loads, the host refuses the edit. Then only the run that edits first shows an edit.
    const expectsEdit = edit.length > 0 && !(load.length > 0 && wasEditRefused(first));
    const shown = first.requests.map(({ text }) => text).join("\n");
    // Only the first fault is reported, since it causes the later ones: a skill that is not listed does not load.
    const fault =
      (load.length > 0
        ? findPlayFault("a run that loads the skill first", first, "fired", expectsEdit, machine)
        : findPlayFault("a run with no load", first, job.subject && "missed", expectsEdit, machine)) ??
      (called && findPlayFault("a run that calls the skill by name", called, "fired", false, machine)) ??
      orderFault ??
      sandboxProbe.findFault(shown);
    const [opening] = first.requests;
    if (!opening) return { listed: [], model: "", faults: [fault ?? NO_REQUEST] };
    const listed = host.skills.listed(opening.text);
    const faults = [
      findListingFaults(job, listed, host, machine.inputs),
      fault ? [fault] : [],
      armProbe.listFaults(first.requests),
      toolProbe.listFaults(shown),
    ].find((found) => found.length > 0);
    return { listed, model: opening.model, requestSize: JSON.stringify(opening.body).length, faults: faults ?? [] };
  } finally {
    sandboxProbe.remove();
  }
}

/** Plays a run that does nothing, for what the host lists. That is empty if the host does not start. */
export async function readListing(job: Job, machine: Machine, signal: AbortSignal): Promise<Listed[]> {
  const [opening] = (await runPlay(job, { script: [] }, machine, signal)).requests;
  return opening ? getHost(job.host.host).skills.listed(opening.text) : [];
}

function wasEditRefused({ trace }: PlayResult): boolean {
  const calls = trace.turns.flatMap((turn) => turn.calls);
  return calls.some(({ action, outcome }) => action.kind === "edit" && (outcome === "denied" || outcome === "failed"));
}

/** Plays a run that shows whether the arm's hooks run, and its servers' tools are offered. */
export async function proveHooksAndServers(job: Job, machine: Machine, signal: AbortSignal): Promise<Proof> {
  const armProbe = buildArmProbe(job, machine.inputs);
  const script: Script = [[{ shell: armProbe.command }], ...listJobServers(job).map((name) => [{ discover: name }])];
  const played = await runPlay(armProbe.job, { script, onEnd: armProbe.collect }, machine, signal);
  const faults =
    played.requests.length > 0
      ? armProbe.listFaults(played.requests)
      : [findPlayFault("a run with the arm's hooks and servers", played, null, false, machine) ?? NO_REQUEST];
  return { listed: [], model: "", faults };
}

interface Play {
  script: Script;
  prompt?: string;
  then_reads?: string[];
  onEnd?(places: Places): void;
}

async function runPlay(job: Job, play: Play, machine: Machine, signal: AbortSignal): Promise<PlayResult> {
  const { script, prompt = PROMPT, then_reads = [], onEnd } = play;
  const expectation: Expectation = { should_trigger: true, before: "default", then_reads };
  const played: Job = {
    ...job,
    prompt,
    script,
    expectation,
    checks: [],
    observe: [],
    pairwise: undefined,
    output_schema: null,
    early_stop: false,
    timeout: TIMEOUT_SECONDS,
  };
  const requests: ModelRequest[] = [];
  const onRequest = (request: ModelRequest): number => requests.push(request);
  const { evidence: folder } = await attempt(played, machine, { signal, onEnd, onRequest });
  const evidence = readEvidence(folder);
  removeFolder(folder);
  return { ...evidence, requests: requests.filter(({ tools }) => tools.length > 1) };
}

/** Says how a play went wrong: it failed, its verdict is not `wanted`, or an edit that it made was not seen. */
function findPlayFault(
  what: string,
  { job, outcome, trace, looks, stderr }: Evidence,
  wanted: Verdict | null,
  expectsEdit: boolean,
  machine: Machine,
): string | null {
  const { title, tested, install } = getHost(job.host.host);
  const failure = findFailure(outcome, trace, stderr);
  if (failure) return `${what} failed against the stand-in: ${clip(failure.message, 400)}`;
  const version =
    outcome.host_version === tested
      ? ""
      : ` This is ${title} ${outcome.host_version}, and we tested ${tested} (${install}@${tested}).`;
  if (!trace.evidence && trace.turns.some(({ calls }) => calls.length > 0) && looks.every((look) => look.final)) {
    return `${title} skipped the hook that witnesses edits, so loads and edits cannot be put in order. Remove whatever turns hooks off (such as disableAllHooks) from the workspace's or your own settings.${version}`;
  }
  const refused = trace.turns.flatMap(({ calls }) => calls).find(({ outcome }) => outcome === "denied");
  const why = refused ? ` The host refused ${refused.tool}: ${clip(refused.output, 200)}` : version;
  const tracked = new TextIndexes(machine.inputs).getTrackedTexts(job);
  const trigger = decideJobTrigger(job, trace, looks, tracked);
  // A skill that comes with every prompt, as by a plugin's hook, can be neither late nor missed.
  const isAlwaysLoaded = findExposures(trace, tracked.textIndex).some(
    ({ name, turn }) => name === job.subject?.name && turn === null,
  );
  if (trigger && wanted && trigger.verdict !== wanted && (wanted === "fired" || !isAlwaysLoaded))
    return `${what} was scored "${trigger.verdict}", not "${wanted}": ${trigger.reason}.${why}`;
  return expectsEdit && looks.at(-1)?.changed.length === 0 ? `an edit of the workspace was not seen.${why}` : null;
}

/** Returns a prompt's first word if a host may take it for a command, such as /status, and it names no skill. */
function findLeadingCommand({ job }: Cell): string | null {
  const [word] = /^[/!]\S*/.exec(job.prompt.trimStart()) ?? [];
  const isSkill = job.skills.some(({ name }) => word?.slice(1).split(":").at(-1) === name);
  return word && !isSkill ? word : null;
}

/** Plays one prompt for each leading command in a group, and returns a fault for each that never reaches the model. */
export async function findSwallowedPrompts(group: CellGroup, machine: Machine, signal: AbortSignal): Promise<string[]> {
  const faults: string[] = [];
  for (const cells of groupBy(group.cells.filter(findLeadingCommand), findLeadingCommand).values()) {
    const [first] = cells;
    const word = findLeadingCommand(first);
    const cached = new CacheEntry(machine.user, "preflight-prompt", hashJson([group.key, word]));
    if (signal.aborted || cached.read().passed === true) continue;
    const { requests } = await runPlay(group.job, { prompt: first.job.prompt, script: [] }, machine, signal);
    if (requests.length > 0) {
      if (group.job.home === "fresh") cached.write({ passed: true });
      continue;
    }
    const cause = `${getHost(first.job.host.host).title} takes a prompt that begins with ${word} for a command of its own, so it never reaches the model`;
    const next = `Put other words first, as in "The ${word} ...". To call a skill by name, check its spelling.`;
    faults.push(`  ${first.host}, case ${joinSome(distinct(cells.map((cell) => cell.case)))}: ${cause}. ${next}`);
  }
  return faults;
}
