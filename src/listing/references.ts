// The rules for the files that a skill's body refers to: each must exist, and must still be there once it is installed.
import { basename, dirname, join, normalize, relative } from "node:path";
import { collectFromKnownHosts } from "../hosts/known-hosts.ts";
import { distinct, groupBy } from "../util/lists.ts";
import { findCheckout, isWithin } from "../util/paths.ts";
import { joinSome } from "../util/text.ts";
import { listUnfencedLines } from "./code-blocks.ts";
import { isLink, tryRealPath, tryStat } from "./disk.ts";
import { addFinding, type RuleFault } from "./findings.ts";
import type { Collection, ExaminedSkill } from "./model.ts";

const LINK = /\]\(<?([^\s()<>]{1,300})>?(?: "[^"\n]{0,200}")?\)/g;
const CODE = /`([^`\n]*)`/g;
/** Paths that belong to the skill by convention. Any other path in code may well be the project's. */
const OWN_PATH =
  /^(?:\.\/)?(?:references?|scripts|assets|templates|resources)\/[\w./-]+\.\w{1,5}$|^\.\.\/[\w./-]+\.\w{1,5}$/;
/** Any other path of a file in a folder. It counts only with a further sign that it is the skill's. */
const OTHER_PATH = /^(?:\.\/)?\w[\w-]*\/[\w./-]+\.\w{1,5}$/;
/** A path with a part to fill in, such as `phaseN.md`. */
const PATTERN = /[a-z_/-][NX]+[._/-]|YYYY|NAME|xxx|path\/to/;
const PAGE = /^(docs?|documentation|guides?)\/.*\.mdx?$/;
const READING = /\b(read|see|consult|refer to|load|open|follow)\b/i;
const OF_PROJECT = /\b(if|project|repo|repository|codebase|workspace|user|update|edit|add)(s|'s)?\b/i;
const EXAMPLE = /\b(e\.g\.|examples?\b|such as|for instance|like `|creat|generat|writ|sav|output)/i;
const MOST_REFERENCES = 200;

interface Reference {
  path: string;
  line: number;
  /** True for a Markdown link, and false for a path in a code span. */
  linked: boolean;
  /** Whether only its form suggests a path, so that it may well be the project's. */
  isDoubtful: boolean;
  /** The text of its line, without code. */
  prose: string;
}

/** `files` are the paths in the skill's folder, relative to it. */
export function lintReferences(skill: ExaminedSkill, files: readonly string[], collection: Collection): void {
  const own = new Set(files);
  const references = new Map<string, Reference>();
  const absent = findReferences(skill).filter(({ path }) => !own.has(path));
  const isForeign = ({ path, isDoubtful }: Reference): boolean => isDoubtful && !own.has(getTopFolder(path));
  for (const reference of absent)
    if (!isForeign(reference) && !references.get(reference.path)?.linked) references.set(reference.path, reference);
  const faults = [
    ...[...references.values()]
      .slice(0, MOST_REFERENCES)
      .flatMap((item) => findReferenceFault(item, skill, own, collection) ?? []),
    ...[
      ...groupBy(absent.filter(isForeign).slice(0, MOST_REFERENCES), ({ path }) => getTopFolder(path)).values(),
    ].flatMap((same) => findFolderFault(same, skill, collection) ?? []),
  ];
  if (collection.installed && !own.has("metadata.json")) faults.push(...findDroppedFile(skill));
  for (const fault of faults) addFinding(skill, fault);
}

const getTopFolder = (path: string): string => path.split("/")[0] ?? "";

/** Judges the paths under one folder that the skill does not have. They are one finding, as they have one cause. */
function findFolderFault(same: Reference[], skill: ExaminedSkill, collection: Collection): RuleFault | null {
  const top = collection.installed ? null : (findCheckout(skill.path) ?? collection.plugin?.folder ?? collection.root);
  // A skill in a project's own host folder is used there, so the agent finds the project's files.
  const isInPlace = collection.installed
    ? skill.places.some(({ scope }) => scope === "project")
    : collectFromKnownHosts(({ roots }) => roots.project).some((root) => skill.path.includes(`/${root}/`));
  if (isInPlace) return null;
  const above: string[] = [];
  for (let folder = skill.path; top && folder !== top && isWithin(folder, top); folder = dirname(folder))
    above.push(dirname(folder));
  // A path that begins with a skill's name tells the agent where to look, wherever that skill is installed.
  const namesSkill = (path: string): boolean =>
    collection.skills.some((other) => basename(other.path) === getTopFolder(path.replace(/^skills\//, "")));
  const pages = same.filter(({ path, prose }) => /\.mdx?$/.test(path) && !OF_PROJECT.test(prose) && !namesSkill(path));
  const asksToRead = ({ prose }: Reference): boolean => READING.test(prose);
  const shipped = pages.filter(
    ({ path, line }) =>
      above.some((folder) => tryStat(join(folder, path))) && !belongsToOtherSkill(path, skill, line, collection),
  );
  const lost = shipped.length > 0 ? shipped : pages.filter(({ path }) => PAGE.test(path));
  const [first] = lost;
  if (!first || (shipped.length === 0 && (!lost.some(asksToRead) || tryStat(join(collection.root, first.path)))))
    return null;
  const folder = getTopFolder(first.path);
  const start = `The body refers to pages under ${folder}/ (${joinSome(distinct(lost.map(({ path }) => path)), 3)}), but the skill has no such folder.`;
  return {
    rule: "missing-reference",
    message:
      shipped.length > 0
        ? `${start} They lie above it, and the agent looks only in the skill's folder and its own project.`
        : start,
    line: first.line,
    fix: "Put the pages in the skill's folder. If they are meant to be in the user's project, say so on that line.",
  };
}

/** A bare file name is too weak a sign of a reference, except for the one name that an installer is known to drop. */
function findDroppedFile({ body, bodyLine }: ExaminedSkill): RuleFault[] {
  const index = (body ?? "").split("\n").findIndex((line) => /\b(read|see|load|open) `?metadata\.json/i.test(line));
  const message =
    "The body refers to metadata.json, which does not exist: npx skills (1.5.18) leaves out files of that name.";
  const fix = "Rename the file in the skill's source, and install it again.";
  return index < 0 ? [] : [{ rule: "missing-reference", message, line: bodyLine + index, fix }];
}

function findReferences({ body, bodyLine }: ExaminedSkill): Reference[] {
  const found: Reference[] = [];
  for (const [index, text] of listUnfencedLines(body ?? "").entries()) {
    const line = bodyLine + index;
    const prose = text.replace(CODE, "``");
    if (text.includes("]("))
      for (const [, target = ""] of text.replace(CODE, "").matchAll(LINK)) {
        const path = parseLinkTarget(target);
        if (path) found.push({ path, line, linked: true, isDoubtful: false, prose });
      }
    for (const [, code = ""] of text.matchAll(CODE))
      if ((OWN_PATH.test(code) || (OTHER_PATH.test(code) && !PATTERN.test(code))) && !EXAMPLE.test(prose))
        found.push({ path: normalize(code), line, linked: false, isDoubtful: !OWN_PATH.test(code), prose });
  }
  return found;
}

/** Returns null for a URL, an anchor or a placeholder. */
function parseLinkTarget(target: string): string | null {
  const path = target.replace(/[#?].*/, "").replaceAll("%20", " ");
  const isPath = /^[\p{L}\p{N}_. -][\p{L}\p{N}_./ -]*$/u.test(path) && /\.\w{1,5}$|\/$/.test(path);
  return isPath && !/^www\.|path\/to/.test(path) ? normalize(path).replace(/\/$/, "") : null;
}

/** Whether the file belongs to another skill, which the body names within a few lines. */
function belongsToOtherSkill(
  path: string,
  { body, bodyLine }: ExaminedSkill,
  line: number,
  { skills }: Collection,
): boolean {
  const near = (body ?? "")
    .split("\n")
    .slice(Math.max(0, line - bodyLine - 3), line - bodyLine + 2)
    .join("\n");
  return skills.some((other) => near.includes(basename(other.path)) && tryStat(join(other.path, path)));
}

function findReferenceFault(
  { path, line, linked, isDoubtful, prose }: Reference,
  skill: ExaminedSkill,
  own: Set<string>,
  collection: Collection,
): RuleFault | null {
  const leaves = path.startsWith("../");
  const target = join(leaves ? tryRealPath(skill.path) : skill.path, path);
  if (!tryStat(target)) {
    const folder = getTopFolder(path);
    if (isDoubtful && OF_PROJECT.test(prose)) return null;
    if (!linked && !(own.has(folder) || folder === "references")) return null;
    // The agent works in the project, so it also finds a path that is relative to the project.
    if (!linked && tryStat(join(collection.root, path))) return null;
    if (!linked && belongsToOtherSkill(path, skill, line, collection)) return null;
    const spelt = [...own].find((file) => file.toLowerCase() === path.toLowerCase());
    return {
      rule: "missing-reference",
      message: `The body refers to ${path}, which does not exist${leaves ? ": it lies outside the skill's folder, and installers copy only that" : ""}.`,
      line,
      fix: spelt ? `Spell it ${spelt}.` : "Add the file to the skill, or correct the path.",
    };
  }
  if (!leaves || isWithin(target, tryRealPath(skill.path))) return null;
  const fix = "Move the file into the skill's folder.";
  if (collection.installed) {
    const { installed } = collection;
    const ways = skill.places.map(({ scope, path }) => join(installed[scope], path));
    const way = ways.find((place) => isLink(place) && !tryStat(join(place, path)));
    const message = `The body refers to ${path}, outside the skill, which is not there when counted from the link ${way}.`;
    return way ? { rule: "outside-reference", message, line, fix } : null;
  }
  if (collection.plugin && isWithin(target, tryRealPath(collection.plugin.folder))) return null;
  // Skills that ship together are installed side by side.
  const sibling = join(dirname(skill.path), relative(dirname(tryRealPath(skill.path)), target).split("/")[0] ?? "");
  if (!collection.plugin && collection.skills.some((other) => other.path === sibling)) return null;
  const message = `The body refers to ${path}, outside the ${collection.plugin ? "plugin" : "skill"}. That breaks once only its folder is installed, by a copy or through a link.`;
  return { rule: "outside-reference", message, line, fix };
}
