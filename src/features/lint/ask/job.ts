// Builds the job that installs a batch of skills on a host as their users would have them, with default settings.
import { existsSync, readdirSync } from "node:fs";
import { basename, join, posix, relative, resolve } from "node:path";
import { findPluginPlace, findSkillPlace } from "../../../attempt/layout.ts";
import type { Host, Launch, User } from "../../../hosts/host.ts";
import { findSkillRoots } from "../../../hosts/known-hosts.ts";
import { allHosts } from "../../../hosts/registry.ts";
import type { ExaminedSkill } from "../../../listing/model.ts";
import { isInRoots } from "../../../listing/placement.ts";
import { buildEmptyJob, type Job, type Places } from "../../../model/job.ts";
import type { Plugin } from "../../../model/trial.ts";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { buildTree } from "../../../snapshot/tree.ts";
import { distinct } from "../../../util/lists.ts";
import { isWithin, realPath } from "../../../util/paths.ts";
import type { SkillGroup } from "./batches.ts";
import { type Copies, nameMarketplace } from "./copies.ts";

type Links = NonNullable<Launch["links"]>;

export interface ListingJob {
  job: Job;
  links: Links;
  /** Where the agent finds a skill's file. */
  locateFile(skill: ExaminedSkill, places: Places): string;
}

export function buildListingJob(batch: readonly SkillGroup[], host: Host, copies: Copies, user: User): ListingJob {
  const job = buildEmptyJob(host.name);
  const files = new Map<ExaminedSkill, (places: Places) => string>();
  const links: Links = [];
  for (const group of batch) {
    const { collection, skills } = group;
    const { plugin, installed } = collection;
    const install = skills[0]?.installs[host.name];
    if (installed) links.push(...openInstalled(job, group, installed, host, copies, user));
    else if (plugin && install) {
      const marketplace = plugin.marketplace && {
        name: nameMarketplace(plugin.marketplace.folder),
        path: relative(plugin.marketplace.folder, plugin.folder),
        readable: install.isOffered,
      };
      const input = copies.copyPlugin(plugin);
      const given: Plugin = { name: plugin.name, input, install: "home", ...(marketplace && { marketplace }) };
      job.plugins.push(given);
      const folder = posix.join(findPluginPlace(given).path, marketplace?.path ?? "");
      for (const skill of skills)
        files.set(skill, ({ home }) => posix.join(home, folder, relative(plugin.folder, skill.file)));
    } else {
      for (const skill of skills) {
        let name = basename(skill.path);
        for (let n = 2; job.skills.some((other) => other.name === name); n++) name = `${basename(skill.path)}-${n}`;
        const { input, linked } = copies.copySkill(skill, collection);
        job.skills.push({ name, input, install: "home" });
        job.scripts.push(...linked);
        files.set(skill, ({ home }) => posix.join(home, findSkillPlace(name, []).path, SKILL_FILE));
      }
    }
  }
  return { job, links, locateFile: (skill, places) => files.get(skill)?.(places) ?? realPath(skill.file) };
}

/** The user's skill folders are linked into the throwaway home and project, and can only be read. */
function openInstalled(
  job: Job,
  { skills }: SkillGroup,
  { home, project }: { home: string; project: string },
  host: Host,
  copies: Copies,
  user: User,
): Links {
  const { folder: skillsFolder } = host.skills;
  const { roots: usual = { home: [skillsFolder], project: [skillsFolder] }, moved, trusts } = host.traits ?? {};
  const roots = findSkillRoots({ roots: usual, moved }, user);
  const present = (base: string, folders: readonly string[]): string[] =>
    folders.filter((folder) => existsSync(join(base, folder)));
  // The host unpacks its own skills into some of these. Those must stay writable, so only their entries are opened.
  const inHome = present(home, roots.home).flatMap((folder) =>
    host.skills.builtIn.some((own) => `${own}/`.startsWith(`${folder}/`))
      ? readdirSync(join(home, folder)).flatMap((name) => (name.startsWith(".") ? [] : [join(home, folder, name)]))
      : [join(home, folder)],
  );
  // Our runs trust every workspace, so a project that the user's own host does not trust is left out.
  const inProject =
    realPath(project) === realPath(home) || trusts?.(user, project) === false ? [] : present(project, roots.project);
  const own = host.installedSetUp?.(user, project);
  const opened = [...inHome, ...(own?.read ?? []), ...inProject.map((folder) => join(project, folder))].filter((path) =>
    existsSync(path),
  );
  // Links may lead into another host's folder, or out to dotfiles, so those must be readable too.
  const others = allHosts()
    .flatMap(({ traits }) => traits?.roots.home ?? [])
    .filter((folder) => !usual.home.includes(folder));
  // Whatever is opened in the user's home appears in the run's. If the user has moved the host's folder elsewhere,
  // a skill left in the usual one must stay closed, or the host would find it in the run.
  const isLeftBehind = (skill: ExaminedSkill): boolean =>
    !isInRoots(skill, roots) && isInRoots(skill, { home: usual.home, project: [] });
  const targets = skills
    .filter((skill) => !isLeftBehind(skill))
    .flatMap(({ path, file }) => [realPath(path), realPath(file)])
    .filter((path) => !opened.some((folder) => isWithin(path, realPath(folder))));
  const projectRoots = inProject.length > 0 ? allHosts().flatMap(({ traits }) => traits?.roots.project ?? []) : [];
  const linked = [
    ...present(home, others).map((folder) => join(home, folder)),
    ...present(project, projectRoots).map((folder) => join(project, folder)),
  ];
  job.sandbox.read = distinct([...opened, ...linked, ...targets.filter((path) => existsSync(path))]);
  job.workspace = [
    copies.keep(buildTree(inProject.map((path) => ({ kind: "link", path, target: join(project, path) })))),
  ];
  job.settings = own?.settings ?? {};
  job.env = own?.env ?? {};
  // A run has the host's folders in their usual places, so those that the user has moved are linked back there.
  const folders = [...present(home, roots.home).map((folder) => join(home, folder)), ...(own?.read ?? [])];
  const outermost = folders.filter((path) => !folders.some((other) => other !== path && isWithin(path, other)));
  return Object.entries(moved?.(user) ?? {}).flatMap(([folder, now]) =>
    now === null || resolve(now) === join(home, folder)
      ? []
      : outermost
          .map((path) => resolve(path))
          .filter((path) => isWithin(path, resolve(now)))
          .map((from) => ({ from, into: join(folder, relative(now, from)) })),
  );
}
