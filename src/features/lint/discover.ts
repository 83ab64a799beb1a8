// Finds the skills at a path, or those that the user has installed, and groups them as they ship: by plugin or folder.
import { basename, dirname, join, relative, resolve } from "node:path";
import type { User } from "../../hosts/host.ts";
import { collectFromKnownHosts, findSkillRoots } from "../../hosts/known-hosts.ts";
import { isLink, tryRealPath, tryStat } from "../../listing/disk.ts";
import {
  findManifest,
  listOfferedPlugins,
  listSkillPaths,
  makeFileReader,
  readMarketplaces,
} from "../../listing/marketplace.ts";
import type { Collection, FoundPlugin, FoundSkill } from "../../listing/model.ts";
import { SKILL_FILE } from "../../skill/skill-file.ts";
import { text } from "../../util/json.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { findCheckout, isWithin } from "../../util/paths.ts";
import { discoverPluginSkills } from "./installed-plugins.ts";
import { type Hit, searchFolder } from "./search.ts";

const listManifests = (): string[] => collectFromKnownHosts((traits) => traits.plugins?.manifests);
const listMarkers = (): string[] => [
  ...listManifests(),
  ...collectFromKnownHosts((traits) => traits.plugins?.marketplaces),
];

export function discoverSkills(path: string): Collection[] {
  const start = resolve(path);
  const stats = tryStat(start);
  if ((stats && !stats.isDirectory()) || (basename(start) === SKILL_FILE && isLink(start))) return discoverFile(start);

  const { hits, marked } = searchFolder(start, {
    marks: new Set(listMarkers().map((path) => path.replace(/\/.*/, ""))),
  });
  const offered = marked.flatMap((folder) => discoverMarketplace(folder));
  const taken = new Set(offered.map(({ root }) => tryRealPath(root)));
  const others = marked.filter(
    (folder) => !taken.has(tryRealPath(folder)) && !/\/\.[^/]+(\/plugin)?$/.test(folder.slice(start.length)),
  );
  const plugins = [...offered, ...others.flatMap((folder) => discoverOwnPlugin(folder, start))];
  const shipped = new Set(plugins.flatMap(({ skills }) => skills.map((skill) => tryRealPath(skill.path))));

  const roots = collectFromKnownHosts((traits) => [...traits.roots.home, ...traits.roots.project]);
  const findRoot = (hit: Hit): string => {
    const root = roots.find((folder) => hit.path.includes(`/${folder}/`, start.length));
    return root ? hit.path.slice(0, hit.path.lastIndexOf(`/${root}/`) + root.length + 1) : start;
  };
  // A SKILL.md inside another skill is taken for a sample, unless it lies in a folder of skills.
  const meant = (hit: Hit): boolean =>
    !hit.inner || findRoot(hit) !== start || isWithin(hit.path, join(start, "skills"));
  const loose = dropDuplicates(hits.filter((hit) => !shipped.has(hit.real) && meant(hit)));
  return [
    ...plugins,
    ...[...groupBy(loose, findRoot).values()].map((group) => buildCollection(findRoot(group[0]), group)),
  ];
}

/** Finds all the skills that the user's home and project offer to any host. */
export function discoverInstalled(user: User, project: string): Collection {
  const installed = { home: resolve(user.home), project: resolve(project) };
  const skills = new Map<string, FoundSkill>();
  for (const scope of ["project", "home"] as const) {
    if (scope === "project" && tryRealPath(installed.project) === tryRealPath(installed.home)) continue;
    // The usual folders are searched even if a host has been moved from them, since their skills are the ones missed.
    for (const root of collectFromKnownHosts((traits) => [
      ...findSkillRoots(traits, user)[scope],
      ...traits.roots[scope],
    ])) {
      for (const { path, file, real } of searchFolder(join(installed[scope], root), { isRoot: true, inside: true })
        .hits) {
        const place = { scope, path: relative(installed[scope], path) };
        const known = skills.get(real);
        const places = [...(known?.places ?? []), place];
        skills.set(real, known && isLink(path) ? { ...known, places } : { path, file, places });
      }
    }
  }
  const fromPlugins = discoverPluginSkills(user, installed.project);
  return { root: installed.project, skills: [...skills.values(), ...fromPlugins], plugin: null, installed };
}

function buildCollection(
  root: string,
  hits: Pick<Hit, "path" | "file">[],
  plugin: FoundPlugin | null = null,
): Collection {
  return { root, skills: hits.map(({ path, file }) => ({ path, file, places: [] })), plugin, installed: null };
}

function discoverFile(file: string): Collection[] {
  const markers = listMarkers().filter((path) => file.endsWith(`/${path}`));
  const [marker] = markers.sort((a, b) => b.length - a.length);
  if (marker) return discoverSkills(file.slice(0, -marker.length));
  if (!/\.md$/i.test(file)) return [];
  return [
    buildCollection(dirname(file), [{ path: /^skills?\.md$/i.test(basename(file)) ? dirname(file) : file, file }]),
  ];
}

/** Keeps one path to each skill: the one without links, if there is one. */
function dropDuplicates(hits: Hit[]): Hit[] {
  const isDirect = ({ path }: Hit): boolean => !isLink(path) && !isLink(dirname(path));
  return [...groupBy(hits, (hit) => hit.real).values()].map((ways) => ways.find(isDirect) ?? ways[0]);
}

/** With `only`, it finds just the plugins in that folder. */
function discoverMarketplace(folder: string, only?: string): Collection[] {
  const found = readMarketplaces(folder).flatMap((manifest) => {
    const marketplace = { name: text(manifest.fields?.name) || basename(folder), folder };
    // The manifest takes the place of the skills that cannot be found, so that its fault is reported.
    const buildPlaceholder = (name: string, path: string): Collection =>
      buildCollection(path, [{ path, file: join(folder, manifest.path) }], { name, folder: path, marketplace });
    if (!manifest.fields) return only ? [] : [buildPlaceholder(marketplace.name, join(folder, manifest.path))];
    const offers = listOfferedPlugins(manifest, folder).filter((offer) => !only || offer.folder === only);
    return offers.flatMap(({ name, folder: path, present, entry }) =>
      present
        ? discoverPlugin(path, { name, folder: path, marketplace }, listSkillPaths(entry))
        : buildPlaceholder(name, path),
    );
  });
  return [...groupBy(found, ({ plugin }) => [plugin?.name, plugin?.folder]).values()].map(([first]) => first);
}

/** Users get a plugin through the marketplace that offers it, even if that lies above the folder that was named. */
function discoverOwnPlugin(folder: string, start: string): Collection[] {
  const alone = discoverPlugin(folder, null, []);
  const checkout = findCheckout(start);
  if (alone.length === 0 || !checkout) return alone;
  for (let above = dirname(start); isWithin(tryRealPath(above), tryRealPath(checkout)); above = dirname(above)) {
    const offered = discoverMarketplace(above, folder);
    if (offered.length > 0) return offered;
    if (above === dirname(above)) break;
  }
  return alone;
}

/** `chosen` are the skill paths that the plugin's entry in a marketplace names. */
function discoverPlugin(folder: string, offered: FoundPlugin | null, chosen: string[]): Collection[] {
  const manifests = listManifests().flatMap((path) => findManifest(makeFileReader(folder), [path]) ?? []);
  if (!offered && manifests.length === 0) return [];
  const under = (paths: string[]): Hit[] =>
    distinct(paths.map((path) => resolve(folder, path)))
      .filter((path) => isWithin(path, offered?.marketplace?.folder ?? folder))
      .flatMap((path) => searchFolder(path).hits.filter((hit) => !hit.inner));
  const declared = manifests.flatMap((manifest) => listSkillPaths(manifest.fields));
  const mistaken = collectFromKnownHosts((traits) => traits.plugins?.mistakenFolders);
  // Plugins that share one folder are told apart by their entries alone.
  const usual = chosen.length > 0 && manifests.length === 0 ? [] : ["skills", "skill", ...mistaken];
  const hits = under([...chosen, ...declared, ...usual]);
  const own = join(folder, SKILL_FILE);
  if (usual.length > 0 && tryStat(own)) hits.push({ path: folder, file: own, real: tryRealPath(folder), inner: false });
  const skills =
    hits.length > 0 ? hits : under(["."]).filter((hit) => /^[^./][^/]*$|^$/.test(relative(folder, hit.path)));
  if (skills.length === 0) return [];
  const name = offered?.name || text(manifests[0]?.fields?.name) || basename(folder);
  return [buildCollection(folder, dropDuplicates(skills), { name, folder, marketplace: offered?.marketplace ?? null })];
}
