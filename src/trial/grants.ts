// Lists a trial's grants. A trial file is code, often from a clone, so by default it gets only a fresh home, its own
// files and the model. Anything more is a grant, which the command line asks the user to confirm.

import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { findProxySettings, findRedirects, type HostSetting, listJobSettings } from "../attempt/host-settings.ts";
import { OPEN, PACKAGES } from "../attempt/network-list.ts";
import { usesKind } from "../checks/table.ts";
import { formatOrigin, splitAddress } from "../gateway/entries.ts";
import type { User } from "../hosts/host.ts";
import { getHost } from "../hosts/registry.ts";
import { type Job, listJobVariables } from "../model/job.ts";
import type { HostEntry, Trial } from "../model/trial.ts";
import { listJudgeConditions } from "../results/calibration.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { REPOSITORY } from "../snapshot/ignored.ts";
import { distinct, keepLastBy } from "../util/lists.ts";
import { expandHome, findCheckout, isFile, isWithin, realPath } from "../util/paths.ts";
import { stripLogins } from "../util/url-logins.ts";
import type { Loaded } from "./load.ts";
import type { Plan } from "./plan.ts";
import { listRealServers, type RealServer } from "./tool-lists.ts";

/** One thing that a trial file asks for beyond a fresh home, its own files and the model. */
export interface Grant {
  kind: "read" | "write" | "copy" | "input" | "home" | "variable" | "key" | "proxy" | "network" | "mcp";
  /** The path, variable, setting or address that it is about. */
  name: string;
  /** Where a key or the host's traffic would go. Null for the other kinds, and for a host's own provider. */
  address: string | null;
  /** The grant as a sentence for the user. */
  text: string;
}

/** Lists what the plan's trial file asks for. What the user's own flags ask for needs no grant. */
export function listGrants(plan: Plan): Grant[] {
  const { trial, written, cells, user, file } = plan;
  if (file === null) return [];
  const jobs = cells.map(({ job }) => job);
  // `tune` asks the judge's model for wordings, even in a trial with no question for it.
  const judges = trial.judge ? [trial.judge] : [];
  const isOwnHome = written.trial.home === "own" && plan.given.home === undefined;
  // Every run has the user's PATH already.
  const variables = distinct(jobs.flatMap(listJobVariables)).filter((name) => name !== "PATH");
  return dropDuplicates([
    ...listPathGrants(trial, plan.folder, user),
    ...listNetworkGrants(trial),
    ...jobs.flatMap(listMcpGrants),
    ...listRealServers(trial, cells).flatMap(listToolListGrants),
    ...listInputGrants(plan, user),
    ...(isOwnHome ? [OWN_HOME] : []),
    ...variables.map((name) => makeGrant("variable", name, `Give runs the value of your variable ${name}.`)),
    ...[...jobs.flatMap(({ host, conversation }) => [host, conversation?.user?.entry ?? host]), ...judges]
      .filter((one) => !isKeyFromFlags(one, plan))
      .flatMap(listKeyGrants),
    ...listSettingGrants(jobs, plan),
  ]);
}

/** A key that a flag names still needs a grant if it would go to an address that only the trial file names. */
function isKeyFromFlags({ api_key_env, base_url }: HostEntry, { given }: Plan): boolean {
  return api_key_env === given.apiKeyEnv && (base_url === null || base_url === given.baseUrl?.replace(/\/+$/, ""));
}

/** Lists the grants needed to grade stored runs. `loaded` is null if the trial comes from the results folder alone. */
export function listGradingGrants(trial: Trial, rehearsal: boolean, loaded: Loaded | null, user: User): Grant[] {
  const conditions = [...trial.observe, ...trial.cases.flatMap(({ checks }) => checks)];
  const runsCommands = usesKind(conditions, ({ starts }) => starts === "command");
  return dropDuplicates([
    ...(runsCommands ? [...listPathGrants(trial, loaded?.folder ?? null, user), ...listNetworkGrants(trial)] : []),
    ...(loaded ? listInputGrants(loaded, user) : []),
    ...(rehearsal ? [] : listJudgeGrants(trial)),
  ]);
}

export function listJudgeGrants(trial: Trial): Grant[] {
  if (!trial.judge || listJudgeConditions(trial).length === 0) return [];
  return [...(trial.home === "own" ? [OWN_HOME] : []), ...listKeyGrants(trial.judge)];
}

function makeGrant(kind: Grant["kind"], name: string, text: string, address: string | null = null): Grant {
  return { kind, name, address, text };
}

const dropDuplicates = (grants: readonly Grant[]): Grant[] => keepLastBy(grants, ({ text }) => text);

const OWN_HOME = makeGrant(
  "home",
  "own",
  "Use your own set-up of each host (home: own). Runs can read its saved login and its settings.",
);

export function listKeyGrants({ host, api_key_env: name, base_url: address }: HostEntry): Grant[] {
  if (!name) return [];
  const receiver = address ?? `the provider of ${getHost(host).title}`;
  return [makeGrant("key", name, `Send the value of your variable ${name} to ${receiver}, as a key.`, address)];
}

/** A host's settings can send a key to another address, just as `base_url` can. */
function listSettingGrants(jobs: readonly Job[], { sources }: Plan): Grant[] {
  return listJobSettings(jobs, sources).flatMap(({ job, settings }) => {
    const host = getHost(job.host.host);
    const key = job.host.api_key_env;
    const describe = ({ name, file, value }: HostSetting): string => `${value} (${name}${file ? ` in ${file}` : ""})`;
    const keys = findRedirects(settings, host).flatMap((one) =>
      key
        ? makeGrant("key", key, `Send the value of your variable ${key} to ${describe(one)}, as a key.`, one.value)
        : [],
    );
    const lead = `Set the proxy or the certificates that ${host.title} trusts`;
    const proxies = findProxySettings(settings).map((one) =>
      makeGrant("proxy", one.name, `${lead}: ${describe(one)}.`, one.value),
    );
    return [...keys, ...proxies];
  });
}

function listPathGrants({ sandbox }: Trial, folder: string | null, user: User): Grant[] {
  const project = findProject(folder, user);
  const verbs = { read: "read", write: "read and change", copy: "read a copy of" };
  return (["read", "write", "copy"] as const).flatMap((kind) =>
    sandbox[kind].flatMap((given) => {
      const path = realPath(expandHome(given, user.home));
      const isInProject = project !== null && isWithin(path, project);
      // Whoever can write a repository's hooks or settings runs commands outside the sandbox, at the user's next commit.
      const reachesGit = kind === "write" && (findCheckout(path) === path || path.split("/").includes(REPOSITORY));
      if (isInProject && !reachesGit) return [];
      const name = formatPath(path, user);
      return makeGrant(kind, name, `Let runs ${verbs[kind]} ${name} (sandbox.${kind}).`);
    }),
  );
}

const PRESETS = new Map([
  [OPEN, "the whole internet, your own network and the services on this machine"],
  [PACKAGES, "the public package registries and your mirrors of them"],
]);

function listNetworkGrants({ sandbox }: Trial): Grant[] {
  return (sandbox.network ?? []).map((entry) =>
    makeGrant("network", entry, `Let runs reach ${PRESETS.get(entry) ?? entry} (sandbox.network).`),
  );
}

/** A run may reach all that is served at the host and port of an MCP server's `url`. */
function listMcpGrants({ mcp }: Pick<Job, "mcp">): Grant[] {
  return Object.entries(mcp).flatMap(([name, server]) => {
    if (!("url" in server)) return [];
    // An address that begins with a variable is shown as it is written, since its default may hold the host.
    const origin = splitAddress(server.url)?.origin;
    const address = origin ? formatOrigin(origin) : server.url.replace(/:\/\/[^/?#]*@/, "://");
    return makeGrant("mcp", address, `Let runs reach ${address} (the MCP server ${name}).`);
  });
}

function listToolListGrants({ name, server }: RealServer): Grant[] {
  const job = { mcp: { [name]: server }, env: {} };
  const purpose = `once, to list the tools of the MCP server ${name}`;
  const variables = listJobVariables(job).map((one) =>
    makeGrant("variable", one, `Give the MCP server ${name} the value of your variable ${one}.`),
  );
  if ("url" in server)
    return [...listMcpGrants(job).map((one) => ({ ...one, text: `Reach ${one.name} ${purpose}.` })), ...variables];
  const command = stripLogins([server.command, ...server.args].join(" ").replace(/\{scripts\}\/\w+\//g, ""));
  return [
    makeGrant("mcp", command, `Run \`${command}\` in the sandbox, with the package registries, ${purpose}.`),
    ...variables,
  ];
}

/** Copying a file into a workspace or a prompt exposes it, just as opening it in the sandbox does. */
function listInputGrants({ sources, folder }: Loaded, user: User): Grant[] {
  const home = realPath(user.home);
  const project = findProject(folder, user);
  const temporary = [tmpdir(), "/tmp", "/var/tmp"].map(realPath);
  // Scripts generate fixtures in temporary folders, so paths there need no grant.
  const isFixture = (path: string): boolean =>
    temporary.some((root) => path !== root && isWithin(path, root)) && !isWithin(path, home) && !isWithin(home, path);
  // With no checkout to show where the project ends, a skill beside the trial's folder is taken to belong to it.
  const parent =
    project && findCheckout(project) === null && !isWithin(home, dirname(project)) ? dirname(project) : null;
  const isSkillBeside = (path: string): boolean =>
    parent !== null && isWithin(path, parent) && (isFile(join(path, SKILL_FILE)) || path.endsWith(`/${SKILL_FILE}`));
  const isOwn = (path: string): boolean =>
    [project, ...sources.flagged].some((root) => root !== null && isWithin(path, root));
  const outside = [...sources.copied].filter((path) => !isOwn(path) && !isFixture(path) && !isSkillBeside(path));
  return outside
    .filter((path) => !outside.some((other) => other !== path && isWithin(path, other)))
    .map((path) => formatPath(path, user))
    .map((name) => makeGrant("input", name, `Copy ${name}, from outside the trial's project, into runs and results.`));
}

/**
 * The trial's project is the git checkout around its folder, or else the skill around it, or else that folder.
 * It is never the user's whole home.
 */
function findProject(folder: string | null, user: User): string | null {
  if (folder === null) return null;
  const [real, home] = [realPath(folder), realPath(user.home)];
  const skill = [dirname(real), dirname(dirname(real))].find((path) => isFile(join(path, SKILL_FILE)));
  return [findCheckout(real), skill, real].find((path) => path && !isWithin(home, path)) ?? null;
}

function formatPath(path: string, user: User): string {
  const home = realPath(user.home);
  return isWithin(path, home) ? join("~", relative(home, path)) : path;
}
