// Turns a job into the command that starts its host: the adapter's launch, with ambient skills, inside the sandbox.
import { join, relative } from "node:path";
import type { HostChannel, UserChannel } from "../hosts/conversation.ts";
import type { Host, Launch, LaunchSpec, OwnHome, Transcripts } from "../hosts/host.ts";
import { pickVariables } from "../hosts/login.ts";
import type { MockServer } from "../mocks/server.ts";
import type { Job } from "../model/job.ts";
import { buildAmbientPrompt } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { readTreeText } from "../snapshot/tree.ts";
import type { StandIn } from "../stand-in/server.ts";
import { BlockedError } from "../util/errors.ts";
import { type Fields, mergeFields } from "../util/json.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { shellJoin } from "../util/text.ts";
import type { EditHook } from "./edit-hook.ts";
import { type PromptImage, writeImages } from "./images.ts";
import type { Installation } from "./installation.ts";
import { RUN_FOLDER } from "./layout.ts";
import type { Looks } from "./looks.ts";
import type { Machine } from "./machine.ts";
import type { ModelConnection } from "./model-access.ts";
import { coversEntry, PACKAGES } from "./network-list.ts";
import type { ResolvedArm } from "./resolve-arm.ts";
import { buildRunEnv, linkUnpacked, type RunDirs, writeHomeFiles } from "./run-dirs.ts";
import { buildPolicy, confineCommand, findOutsidePath } from "./sandbox-policy.ts";
import { passVariables } from "./server-env.ts";

/** What attempt() has set up by the time that it starts the host. */
export interface AttemptContext extends ModelConnection {
  job: Job;
  host: Host;
  machine: Machine;
  installation: Installation;
  /** The user's own set-up for the host, if the job has `home: own`. */
  ownHome: OwnHome | null;
  dirs: RunDirs;
  arm: ResolvedArm;
  standIn: StandIn | null;
  /** Only a host with no `wire` traits has this hook. */
  editHook: EditHook | null;
  looks: Looks;
  images?: readonly PromptImage[];
  mocks: MockServer | undefined;
}

/** A launch that is ready to spawn. `transcripts` names the real folder, not the one that the host sees. */
export interface HostCommand extends Required<Pick<Launch, "env" | "stdin" | "reports">> {
  converse: ((user: UserChannel) => HostChannel) | undefined;
  argv: string[];
  transcripts: Transcripts | null;
}

/** Builds the host's command, and writes the files that it needs into the run's home. */
export function prepareHostCommand(context: AttemptContext, links: Launch["links"] = []): HostCommand {
  const { job, host, machine, installation, login, route, choice, network, ownHome, dirs, arm } = context;
  const launch = addAmbientSkills(buildLaunch(context), context);
  if (ownHome && launch.setup?.length) {
    throw new BlockedError(
      `${host.title} would have to change your own settings to install this arm. Run it without home: own.`,
    );
  }
  writeHomeFiles(dirs, { ...arm.files, ...launch.files, ...login?.files }, [...(launch.links ?? []), ...links]);
  const policy = machine.sandbox && buildPolicy(job, dirs, machine, installation, ownHome, network);
  const argv = buildCommandLine(installation, launch);
  const env = network.addVariables({
    ...buildRunEnv(dirs, machine),
    ...choice.env,
    ...arm.env,
    ...login?.env,
    ...route?.env,
    ...launch.env,
  });
  const { stdin, converse, reports = [], transcripts } = launch;
  return {
    ...(machine.sandbox && policy ? confineCommand(machine.sandbox, policy, argv, env) : { argv, env }),
    stdin,
    converse: converse && ((user) => converse(user, launch.args)),
    reports,
    transcripts: transcripts ? { ...transcripts, folder: findOutsidePath(transcripts.folder, policy) } : null,
  };
}

/** Asks the host's adapter for its arguments, variables and files. */
function buildLaunch(context: AttemptContext): Launch {
  const { job, host, machine, installation, baseUrl, login, route, choice, ownHome, dirs, arm } = context;
  const { standIn, editHook } = context;
  const { home, workspace, tmp } = dirs.seen;
  const { servers, files } = passVariables(arm.mcp, context.network.addVariables(arm.env), home);
  writeHomeFiles(dirs, files);
  return host.launch({
    entry: { ...job.host, base_url: baseUrl, model: choice.model ?? null },
    ...buildPrompt(host, job),
    isConversation: job.conversation !== undefined,
    places: { home, workspace, tmp },
    login,
    user: ownHome && machine.user,
    witness: editHook?.command ?? "true",
    hooks: arm.hooks,
    mcp: { ...servers, ...context.network.servers },
    plugins: arm.plugins,
    settings: [choice.settings, login?.settings, route?.settings, job.settings].reduce<Fields>(
      (all, one) => mergeFields(all, one ?? {}),
      {},
    ),
    bare: job.bare,
    ...(context.images?.length && { images: writeImages(dirs, context.images) }),
    version: installation.version,
    unpacked: installation.unpacked && linkUnpacked(dirs, installation.unpacked),
    confined: machine.sandbox !== null,
    hasMocks: Object.keys({ ...job.mocks?.commands, ...job.mocks?.http }).length > 0,
    scripted: standIn !== null,
    proxyEnv: pickVariables(context.network.addVariables({}), /^((https?|no)_proxy|node_extra_ca_certs)$/i),
    reachesPackages: !machine.sandbox || (job.sandbox.network ?? []).some((entry) => coversEntry(entry, PACKAGES)),
  });
}

/** Builds the system prompt text of a job's ambient skills. `home` is the run's home, as the agent sees it. */
export function buildAmbientText({ ambient }: Job, home: string, inputs: Inputs): string {
  const sources = (ambient?.skills ?? []).map(({ name, input }) => ({
    name,
    source: readTreeText(inputs.get(input), SKILL_FILE) ?? "",
  }));
  return buildAmbientPrompt(sources, ambient?.vars ?? {}, join(home, RUN_FOLDER));
}

/** Gives the host the job's ambient skills in the same way as `skill launch` does. */
function addAmbientSkills(launch: Launch, { job, host, machine, dirs, arm }: AttemptContext): Launch {
  if (!job.ambient || !host.ambient) return launch;
  const { home, workspace } = dirs.seen;
  // We read outside the sandbox, so a link or a setting in the trial must not lead us to the user's files.
  const readOnDisk = (path: string): string | null => {
    const real = realPath(path.replace(workspace, () => dirs.real.workspace));
    return job.home === "own" || isWithin(real, realPath(dirs.real.workspace)) ? machine.user.read(real) : null;
  };
  const supplied = host.ambient({
    text: buildAmbientText(job, home, machine.inputs),
    folder: join(home, RUN_FOLDER),
    args: launch.args,
    cwd: workspace,
    home,
    env: { ...arm.env, ...launch.env },
    read: (path) => launch.files[relative(home, path)] ?? readOnDisk(path),
  });
  const files = Object.entries(supplied.files ?? {}).map(([path, content]) => [`${RUN_FOLDER}/${path}`, content]);
  return {
    ...launch,
    args: supplied.args,
    env: { ...launch.env, ...supplied.env },
    files: { ...launch.files, ...Object.fromEntries(files) },
  };
}

const SCHEMA_REQUEST =
  "When you have finished, give your final answer as one JSON value that fits this JSON Schema, " +
  "with no other text and no code fence:";

/**
 * Gives the model the answer's schema, by the host's structured output or else in the prompt. The choice depends only
 * on the host and the schema, so every arm gets the same. The request goes last, since a /name must stay first.
 */
export function buildPrompt(host: Host, job: Job): Pick<LaunchSpec, "prompt" | "schema"> {
  const { prompt, output_schema, conversation } = job;
  if (!output_schema) return { prompt, schema: null };
  // `$schema` is dropped: it tells a model nothing, and a host may refuse a draft that it does not know.
  const { $schema, ...schema } = output_schema;
  // Structured output would bind every turn of a conversation, so that the agent could not ask.
  if (!conversation && host.takesSchema?.(schema)) return { prompt, schema };
  return { prompt: `${prompt.trimEnd()}\n\n${SCHEMA_REQUEST}\n${JSON.stringify(schema)}`, schema: null };
}

/** Builds the host's command line. Set-up steps run first, and one that fails ends the run with the host's message. */
function buildCommandLine({ program, node }: Installation, { setup = [], nodeFlags, args }: Launch): string[] {
  const nodeOnPath = nodeFlags && /\.[cm]?js$/.test(program) ? ["/usr/bin/env", "node", ...nodeFlags] : [];
  const start = [...(node ? [node, ...(nodeFlags ?? [])] : nodeOnPath), program];
  if (setup.length === 0) return [...start, ...args];
  const steps = setup.map((step) => `"$0" ${shellJoin(step)} </dev/null >&2`);
  return ["/bin/sh", "-c", [...steps, 'exec "$@"'].join(" && "), program, ...start, ...args];
}
