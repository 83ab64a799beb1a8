// Decides whether a worker may run a job. Jobs come through Redis, so a worker treats them as untrusted input.
import { isAbsolute } from "node:path";
import { z } from "zod";
import { nameSchema, parseOrThrow, pathSchema } from "../../attempt/evidence-schema.ts";
import { coversEntry, findEntryFault, toEntry } from "../../attempt/network-list.ts";
import { resolveArm } from "../../attempt/resolve-arm.ts";
import { FIXED_PATHS } from "../../attempt/run-dirs.ts";
import { findPathFault } from "../../attempt/workspace-path.ts";
import type { User } from "../../hosts/host.ts";
import { findCommandFault } from "../../mocks/commands.ts";
import { findRouteFault } from "../../mocks/routes.ts";
import { type Job, listJobVariables } from "../../model/job.ts";
import { HOOK_EVENTS } from "../../model/trial.ts";
import { REPOSITORY } from "../../snapshot/ignored.ts";
import { climbsOut, type Tree } from "../../snapshot/tree.ts";
import { BlockedError } from "../../util/errors.ts";
import { LIMITS } from "../../util/limits.ts";
import { distinct } from "../../util/lists.ts";
import { expandHome, isWithin, realPath } from "../../util/paths.ts";
import { joinSome, shellQuote } from "../../util/text.ts";
import { guardLogins } from "./logins.ts";

/** What a worker's owner lets trials use. */
export interface Allowances {
  env: readonly string[];
  settings: readonly string[];
  read: readonly string[];
  write: readonly string[];
  network: readonly string[];
}

const input = z.string().regex(/^[\w-]{1,80}$/);
const strings = z.record(z.string(), z.string());
const fields = z.record(z.string(), z.unknown());
const word = z.string().regex(/^[^-]/, "must not begin with a dash").nullable();
const install = z.enum(["home", "project", "none"]);
const inside = z.union([z.enum(["", "."]), pathSchema]);
const skill = z.object({ name: nameSchema, input });
const checks = z.array(z.object({ kind: z.string() }));
const paths = z.array(z.string());
const networkEntry = z.string().refine((entry) => !findEntryFault(entry), "is not a host or a preset");

const responses = z.array(z.object({ file: z.object({ input, name: nameSchema }).optional() }));
const mocks = z.object({
  servers: z.record(nameSchema, z.strictObject({ input })),
  tools: z.record(z.string().regex(/^[A-Za-z0-9][\w-]*\.[\w.-]+$/), z.object({ responses })),
  // A program's name becomes that of a script in the run's home.
  commands: z.record(
    z.string().refine((key) => !findCommandFault(key), "is not a command"),
    responses,
  ),
  http: z.record(
    z.string().refine((key) => !findRouteFault(key), "is not an address"),
    responses,
  ),
});

const jobSchema = z.object({
  host: z.object({
    name: z.string(),
    host: z.string(),
    model: word,
    effort: word,
    base_url: z.string().nullable(),
    api_key_env: z.string().nullable(),
  }),
  prompt: z.string(),
  conversation: z
    .object({ replies: z.array(z.string()), user: z.object({ max_replies: z.int() }).optional() })
    .optional(),
  workspace: z.array(input),
  at: z
    .string()
    .refine((at) => !findPathFault(at), "is no path for a workspace")
    .optional(),
  skills: z.array(skill.extend({ install, plugin: z.object({ name: nameSchema, path: inside }).optional() })),
  plugins: z.array(skill.extend({ install, marketplace: z.object({ name: nameSchema, path: inside }).optional() })),
  instructions: z.string().nullable(),
  hooks: z.array(
    z.object({ event: z.enum(HOOK_EVENTS), matcher: z.string(), command: z.string(), timeout: z.number() }),
  ),
  mcp: z.record(
    nameSchema,
    z.union([
      z.strictObject({ command: z.string(), args: z.array(z.string()), env: strings }),
      z.strictObject({ url: z.string(), headers: strings }),
    ]),
  ),
  scripts: z.array(input),
  env: z.record(z.string().regex(/^[^=\0]+$/), z.string()),
  settings: fields,
  stubs: z.record(nameSchema, z.string()),
  mocks: mocks.optional(),
  ambient: z.object({ skills: z.array(skill), vars: strings }).optional(),
  subject: skill.nullable(),
  expectation: z.object({ should_trigger: z.boolean(), then_reads: paths }).nullable(),
  checks,
  observe: checks,
  output_schema: fields.nullable(),
  claim: z.boolean(),
  bare: z.boolean(),
  early_stop: z.boolean(),
  timeout: z.number().positive().max(LIMITS.timeoutSeconds),
  home: z.literal("fresh", "a worker never opens its own home"),
  sandbox: z.object({
    read: paths,
    write: paths,
    copy: paths,
    workspace: z.enum(["write", "read-only"]),
    network: z.array(networkEntry).optional(),
  }),
  script: z.array(z.array(fields)).nullable(),
});

/** Returns the job if this worker may run it, and otherwise throws the reason. */
export function admitJob(given: unknown, allowed: Allowances, user: User): Job {
  parseOrThrow(jobSchema, given, "The job");
  const job = given as Job;
  const unknown = [...listJobVariables(job), ...(job.script ? [] : [job.host.api_key_env ?? []].flat())].filter(
    (name) => !allowed.env.includes(name),
  );
  if (unknown.length > 0) {
    const flags = distinct(unknown).map((name) => `--allow-env ${name}`);
    throw new BlockedError(`The trial names variables of the worker's. Start it with ${flags.join(" ")}.`);
  }
  admitPaths(job, allowed, user);
  guardLogins(job, allowed.settings, user);
  admitNetwork(job, allowed, user);
  return job;
}

function admitNetwork(job: Job, allowed: Allowances, user: User): void {
  const servers = Object.values(resolveArm({ ...job, env: {} }, FIXED_PATHS, [], user).mcp);
  const named = servers.map((server) => ("url" in server ? toEntry(server.url) : null));
  const refused = distinct([...(job.sandbox.network ?? []), ...named]).filter(
    (entry) => !allowed.network.some((given) => coversEntry(given, entry)),
  );
  if (refused.length === 0) return;
  const flag = `--allow-network ${shellQuote(refused.join(","))}`;
  throw new BlockedError(`The trial's runs reach ${joinSome(refused)}. Start the worker with ${flag}.`);
}

/** This runs again before each attempt, because an earlier agent may have left a link in a writable folder. */
export function admitPaths({ sandbox }: Job, allowed: Allowances, { home }: User): void {
  for (const access of ["read", "copy", "write"] as const) {
    const roots = access === "write" ? allowed.write : [...allowed.read, ...allowed.write];
    for (const given of sandbox[access]) {
      const path = expandHome(given, home);
      const isPlain = isAbsolute(path) && !given.split("/").includes("..");
      if (isPlain && roots.some((root) => isWithin(realPath(path), root))) continue;
      const flag = access === "write" ? "--allow-write" : "--allow-read";
      throw new BlockedError(`The trial's sandbox opens ${given}. Start the worker with ${flag} ${given}.`);
    }
  }
}

/** Refuses unsafe entries among those that git and the host's adapter read before there is a sandbox. */
export function admitWorkspace(job: Job, { entries }: Tree): void {
  for (const entry of entries) {
    if (entry.path.toLowerCase() === REPOSITORY) throw new BlockedError(`The workspace brings its own ${REPOSITORY}.`);
    if (!job.ambient || entry.kind !== "link" || entry.path.split("/").length > 2) continue;
    if (isAbsolute(entry.target) || climbsOut(`${entry.path}/../${entry.target}`))
      throw new BlockedError(`The workspace's link ${entry.path} leads out of it. Take it out.`);
  }
}
