import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Host, Launch, Login, Route } from "../hosts/host.ts";
import { hostNamed } from "../hosts/registry.ts";
import { MAIN } from "../model/event.ts";
import type { Job, Look, Outcome, Places } from "../model/job.ts";
import { FORMAT } from "../model/record.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { saveChange } from "../snapshot/change.ts";
import { saveRemainder } from "../snapshot/extra-changes.ts";
import type { StandIn } from "../stand-in/server.ts";
import { findExposures } from "../trace/exposure.ts";
import { buildTextIndex, type Document, skillDocument } from "../trace/text-index.ts";
import type { Trace } from "../trace/trace.ts";
import { decodeText } from "../util/encoding.ts";
import { BlockedError } from "../util/errors.ts";
import { merged } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";
import { withAmbient } from "./ambient.ts";
import { EditHook } from "./edit-hook.ts";
import { FILES } from "./evidence.ts";
import { isHopeless } from "./failure.ts";
import { resolveAccess, STAND_IN_LOGIN, secretsOf } from "./login.ts";
import type { Machine } from "./machine.ts";
import { Recorder } from "./recorder.ts";
import { loopbackOnly, type StandInOptions, standInFor } from "./rehearse.ts";
import { buildCommandLine, buildPrompt, type ResolvedArm, resolveArm } from "./resolve-arm.ts";
import { buildRunEnv, prepareRunDirs, type RunDirs, writeHomeFiles } from "./run-dirs.ts";
import { confineCommand, outside, policyFor } from "./sandbox-policy.ts";
import { supervise } from "./supervise.ts";
import { ownHomeOf } from "./user.ts";

export interface AttemptOptions extends StandInOptions {
  /** Ends the attempt as `interrupted`. Its evidence is still made. */
  signal?: AbortSignal;
  /** More links for the run's home. They are no part of a job, which may come from another machine. */
  links?: Launch["links"];
  /** The host has been started. */
  onStart?(): void;
  /** Asked whenever the trace or the looks change. Once it returns true, the attempt is stopped early. */
  isSettled?(trace: Trace, looks: readonly Look[]): boolean;
  /** The trace so far, whenever it changes. */
  onTrace?(trace: Trace): void;
  /** The run's folders, after the host has ended and before they are removed. */
  onEnd?(places: Places): void;
}

export interface Attempted {
  /** A folder in the site's scratch space, which is the caller's to remove. It is not scrubbed yet. */
  evidence: string;
  secrets: string[];
}

/** A bare run could use none of these, and a host would show its model some of them. */
const NOTHING: Partial<Job> = {
  workspace: [],
  skills: [],
  plugins: [],
  instructions: null,
  ambient: undefined,
  hooks: [],
  mcp: {},
};

/** Runs one job on its host. What the host or its provider does wrong is in the evidence; only our own failures throw. */
export async function attempt(given: Job, machine: Machine, options: AttemptOptions = {}): Promise<Attempted> {
  const job = given.bare ? { ...given, ...NOTHING } : given;
  const host = hostNamed(job.host.host);
  const { login, route } = job.script
    ? { login: STAND_IN_LOGIN, route: null }
    : resolveAccess(job.host, host, machine.user, job.home);
  const ownLogins = (job.home === "own" && host.ownHome?.(machine.user).logins) || [];
  const secretsBefore = secretsOf(login, ownLogins, machine.user);
  await machine.scratch.catchUp();
  const folder = machine.scratch.newFolder();
  const evidence = `${folder}.evidence`;
  let standIn: StandIn | null = null;
  try {
    const dirs = await prepareRunDirs(folder, job, host, machine);
    mkdirSync(evidence);
    standIn = await standInFor(job, host, dirs.seen, options);
    const equipped = resolveArm(job, dirs.seen, machine.path, machine.user);
    await runHost({ job, host, machine, dirs, login, route, standIn, equipped, evidence }, options);
    options.onEnd?.(dirs.real);
    return { evidence, secrets: [...equipped.secrets, ...secretsBefore, ...secretsOf(login, ownLogins, machine.user)] };
  } finally {
    await standIn?.close();
    machine.scratch.discard(folder);
  }
}

interface Setting {
  job: Job;
  host: Host;
  machine: Machine;
  dirs: RunDirs;
  login: Login | null;
  route: Route | null;
  standIn: StandIn | null;
  equipped: ResolvedArm;
  evidence: string;
}

async function runHost(
  { job, host, machine, dirs, login, route, standIn, equipped, evidence }: Setting,
  options: AttemptOptions,
): Promise<void> {
  const installation = await machine.installation(host);
  const { home, workspace, tmp } = dirs.seen;
  const { hooks, mcp, plugins, settings } = equipped;
  const own = job.home === "own" ? ownHomeOf(host, machine.user) : null;
  const { whole } = machine.template(job);
  const recorder = new Recorder(host, evidence);
  const editHook = new EditHook(dirs, host, whole);
  const routedUrl = route && !route.env && !route.settings ? route.address : null;
  try {
    const plain = host.launch({
      entry: {
        ...job.host,
        base_url: standIn ? standIn.origin + host.dialect.basePath : (job.host.base_url ?? routedUrl),
      },
      ...buildPrompt(host, job),
      places: { home, workspace, tmp },
      login,
      user: own && machine.user,
      witness: editHook.command,
      hooks,
      mcp,
      plugins,
      settings: merged(route?.settings ?? {}, settings),
      bare: job.bare,
      unpacked: installation.unpacked,
      confined: machine.sandbox !== null,
      scripted: standIn !== null,
    });
    const places = { home, workspace, tmp, realWorkspace: dirs.real.workspace };
    const launch = withAmbient(plain, job, host, {
      places,
      env: equipped.env,
      inputs: machine.inputs,
      user: machine.user,
    });
    if (own && launch.setup?.length) {
      throw new BlockedError(
        `${host.title} would have to change your own settings to install this arm. Run it without home: own.`,
      );
    }
    writeHomeFiles(dirs, { ...equipped.files, ...launch.files, ...login?.files }, [
      ...(launch.links ?? []),
      ...(options.links ?? []),
    ]);
    const policy = machine.sandbox && policyFor(job, dirs, machine, installation, own);
    const argv = buildCommandLine(installation.program, launch);
    const env = {
      ...buildRunEnv(dirs, machine),
      ...equipped.env,
      ...(standIn && loopbackOnly(standIn)),
      ...login?.env,
      ...route?.env,
      ...launch.env,
    };
    const supervised = await supervise({
      ...(machine.sandbox && policy ? confineCommand(machine.sandbox, policy, argv, env) : { argv, env }),
      stdin: launch.stdin,
      dirs,
      contained: machine.sandbox?.killsDescendants ?? false,
      transcripts: launch.transcripts
        ? { ...launch.transcripts, folder: outside(launch.transcripts.folder, policy) }
        : null,
      recorder,
      editHook,
      timeout: job.timeout,
      signal: options.signal,
      onStart: options.onStart,
      review(trace) {
        options.onTrace?.(trace);
        // A host that has reported its end is about to exit, and has yet to write its totals.
        if (trace.end) return null;
        if (options.isSettled?.(trace, editHook.looks)) return "settled";
        return isHopeless(job, trace) ? "fault" : null;
      },
    });
    for (const path of launch.reports ?? []) recorder.report(join(dirs.real.home, path));

    const trace = recorder.builder.trace();
    // No command is run on the workspace of a run that was cut short.
    const ranOut = supervised.ending === "exit" || supervised.ending === "timeout" || trace.end?.fault === null;
    const { edits, all } = editHook.lastLook(trace, ranOut);
    const sandbox = machine.sandbox?.name ?? null;
    const outcome: Outcome = {
      format: FORMAT,
      host_version: installation.version,
      sandbox,
      places: { home, workspace, tmp },
      ...supervised,
    };
    const others = otherSkillsRead(
      [...host.skills.builtIn.map((path) => join(dirs.real.home, path)), ...(own?.settings ?? [])],
      trace,
    );
    const save = (name: string, value: unknown): void =>
      writeFileSync(join(evidence, name), `${JSON.stringify(value)}\n`);
    const answer = trace.end && trace.turns.findLast(({ agent }) => agent === MAIN)?.text;
    if (answer) writeFileSync(join(evidence, FILES.answer), answer);
    if (others.length > 0) save(FILES.otherSkills, others);
    save(FILES.job, job);
    save(FILES.looks, editHook.looks);
    save(FILES.outcome, outcome);
    const left = saveChange(dirs.real.workspace, edits, evidence);
    if (all) saveRemainder(dirs.real.workspace, dirs.start, all, left, evidence);
  } finally {
    recorder.close();
    editHook.close();
  }
}

const DEPTH = 3;

/** The skills under `folders` that the model loaded by reading them. */
function otherSkillsRead(folders: readonly string[], trace: Trace): Document[] {
  if (trace.turns.every(({ calls }) => calls.length === 0)) return [];
  const skills = folders.flatMap((folder) => skillsUnder(folder, DEPTH));
  const read = findExposures(trace, buildTextIndex(skills, [])).filter(
    ({ via, state }) => via === "read" && state === "reached",
  );
  return skills.filter((skill) => read.some(({ name }) => name === skill.name));
}

function skillsUnder(folder: string, depth: number): Document[] {
  try {
    const names = readdirSync(folder);
    if (!names.includes(SKILL_FILE))
      return depth > 0 ? names.flatMap((name) => skillsUnder(join(folder, name), depth - 1)) : [];
    const file = join(folder, SKILL_FILE);
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LIMITS.documentBytes) return [];
    return [skillDocument(decodeText(readFileSync(file)), basename(folder))];
  } catch {
    return [];
  }
}
