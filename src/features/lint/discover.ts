import { basename, dirname, join, relative, resolve } from "node:path";
import type { User } from "../../hosts/host.ts";
import { everyHosts, rootsFor } from "../../hosts/known-hosts.ts";
import { isLink, realOf, statOf } from "../../listing/disk.ts";
import { manifestOf, marketplacesIn, offersOf, readerOf, skillPaths } from "../../listing/marketplace.ts";
import type { Collection, FoundPlugin, FoundSkill } from "../../listing/model.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { text } from "../../util/json.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { isWithin } from "../../util/paths.ts";
import { type Hit, search } from "./search.ts";

const manifestPaths = (): string[] => everyHosts((traits) => traits.plugins?.manifests);

/** The skills at `path`, in the groups in which they ship. */
export function discover(path: string): Collection[] {
  const start = resolve(path);
  const stats = statOf(start);
  if ((stats && !stats.isDirectory()) || (basename(start) === SKILL_FILE && isLink(start))) return ofFile(start);

  const markers = [...manifestPaths(), ...everyHosts((traits) => traits.plugins?.marketplaces)];
  const { hits, marked } = search(start, { marks: new Set(markers.map((marker) => marker.replace(/\/.*/, ""))) });
  const offered = marked.flatMap((folder) => ofMarketplace(folder));
  const taken = new Set(offered.map(({ root }) => realOf(root)));
  const others = marked.filter(
    (folder) => !taken.has(realOf(folder)) && !/\/\.[^/]+(\/plugin)?$/.test(folder.slice(start.length)),
  );
  const plugins = [...offered, ...others.flatMap((folder) => ofPlugin(folder, null, []))];
  const shipped = new Set(plugins.flatMap(({ skills }) => skills.map((skill) => realOf(skill.path))));

  const roots = everyHosts((traits) => [...traits.roots.home, ...traits.roots.project]);
  const rootOf = (hit: Hit): string => {
    const root = roots.find((folder) => hit.path.includes(`/${folder}/`, start.length));
    return root ? hit.path.slice(0, hit.path.lastIndexOf(`/${root}/`) + root.length + 1) : start;
  };
  // Inside a skill, only what lies in a folder of skills is more than a sample.
  const meant = (hit: Hit): boolean => !hit.inner || rootOf(hit) !== start || isWithin(hit.path, join(start, "skills"));
  const loose = onceEach(hits.filter((hit) => !shipped.has(hit.real) && meant(hit)));
  return [...plugins, ...[...groupBy(loose, rootOf).values()].map((group) => collection(rootOf(group[0]), group))];
}

/** All that the user's home and project offer to any host. */
export function discoverInstalled(user: User, project: string): Collection {
  const installed = { home: resolve(user.home), project: resolve(project) };
  const skills = new Map<string, FoundSkill>();
  for (const scope of ["project", "home"] as const) {
    if (scope === "project" && realOf(installed.project) === realOf(installed.home)) continue;
    // A folder that a host has been moved away from too: its skills are the ones that go missing.
    for (const root of everyHosts((traits) => [...rootsFor(traits, user)[scope], ...traits.roots[scope]])) {
      for (const { path, file, real } of search(join(installed[scope], root), { isRoot: true, inside: true }).hits) {
        const place = { scope, path: relative(installed[scope], path) };
        const known = skills.get(real);
        const places = [...(known?.places ?? []), place];
        skills.set(real, known && isLink(path) ? { ...known, places } : { path, file, places });
      }
    }
  }
  return { root: installed.project, skills: [...skills.values()], plugin: null, installed };
}

function collection(root: string, hits: Pick<Hit, "path" | "file">[], plugin: FoundPlugin | null = null): Collection {
  return { root, skills: hits.map(({ path, file }) => ({ path, file, places: [] })), plugin, installed: null };
}

function ofFile(file: string): Collection[] {
  const markers = everyHosts((traits) => [
    ...(traits.plugins?.manifests ?? []),
    ...(traits.plugins?.marketplaces ?? []),
  ]);
  const [marker] = markers.filter((path) => file.endsWith(`/${path}`)).sort((a, b) => b.length - a.length);
  if (marker) return discover(file.slice(0, -marker.length));
  if (!/\.md$/i.test(file)) return [];
  return [collection(dirname(file), [{ path: /^skills?\.md$/i.test(basename(file)) ? dirname(file) : file, file }])];
}

/** One way to each skill: the one without links, if there is one. */
function onceEach(hits: Hit[]): Hit[] {
  return [...groupBy(hits, (hit) => hit.real).values()].map((ways) =>
    ways.length === 1 ? ways[0] : (ways.find((hit) => !isLink(hit.path) && !isLink(dirname(hit.path))) ?? ways[0]),
  );
}

function ofMarketplace(folder: string): Collection[] {
  const found = marketplacesIn(folder).flatMap((manifest) => {
    const marketplace = { name: text(manifest.fields?.name) || basename(folder), folder };
    // The manifest takes the place of the skills that cannot be found, so that its fault is reported.
    const inItsPlace = (name: string, path: string): Collection =>
      collection(path, [{ path, file: join(folder, manifest.path) }], { name, folder: path, marketplace });
    if (!manifest.fields) return [inItsPlace(marketplace.name, join(folder, manifest.path))];
    return offersOf(manifest, folder).flatMap(({ name, folder: path, present, entry }) =>
      present ? ofPlugin(path, { name, folder: path, marketplace }, skillPaths(entry)) : inItsPlace(name, path),
    );
  });
  return [...groupBy(found, ({ plugin }) => [plugin?.name, plugin?.folder]).values()].map(([first]) => first);
}

/** `chosen` are the skills that its entry in a marketplace names. */
function ofPlugin(folder: string, offered: FoundPlugin | null, chosen: string[]): Collection[] {
  const manifests = manifestPaths().flatMap((path) => manifestOf(readerOf(folder), [path]) ?? []);
  if (!offered && manifests.length === 0) return [];
  const under = (paths: string[]): Hit[] =>
    distinct(paths.map((path) => resolve(folder, path)))
      .filter((path) => isWithin(path, offered?.marketplace?.folder ?? folder))
      .flatMap((path) => search(path).hits.filter((hit) => !hit.inner));
  const declared = manifests.flatMap((manifest) => skillPaths(manifest.fields));
  const mistaken = everyHosts((traits) => traits.plugins?.mistakenFolders);
  // Plugins that share one folder are told apart by their entries alone.
  const usual = chosen.length > 0 && manifests.length === 0 ? [] : ["skills", "skill", ...mistaken];
  const hits = under([...chosen, ...declared, ...usual]);
  const own = join(folder, SKILL_FILE);
  if (usual.length > 0 && statOf(own)) hits.push({ path: folder, file: own, real: realOf(folder), inner: false });
  const skills =
    hits.length > 0 ? hits : under(["."]).filter((hit) => /^[^./][^/]*$|^$/.test(relative(folder, hit.path)));
  if (skills.length === 0) return [];
  const name = offered?.name || text(manifests[0]?.fields?.name) || basename(folder);
  return [collection(folder, onceEach(skills), { name, folder, marketplace: offered?.marketplace ?? null })];
}
