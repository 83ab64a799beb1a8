// The rules for the files that a skill's body refers to: each must exist, and must still be there once it is installed.
import { basename, dirname, join, normalize, relative } from "node:path";
import { isWithin } from "../util/paths.ts";
import { isLink, tryRealPath, tryStat } from "./disk.ts";
import { addFinding, type RuleFault } from "./findings.ts";
import type { Collection, ExaminedSkill } from "./model.ts";

const LINK = /\]\(<?([^\s()<>]{1,300})>?(?: "[^"\n]{0,200}")?\)/g;
const CODE = /`([^`\n]*)`/g;
const FENCE = /^[\s>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})(.*)/;
/** Paths that belong to the skill by convention. Any other path in code may well be the project's. */
const OWN_PATH =
  /^(?:\.\/)?(?:references?|scripts|assets|templates|resources)\/[\w./-]+\.\w{1,5}$|^\.\.\/[\w./-]+\.\w{1,5}$/;
const EXAMPLE = /\b(e\.g\.|examples?\b|such as|for instance|like `|creat|generat|writ|sav|output)/i;
const MOST_FINDINGS = 10;

interface Reference {
  path: string;
  line: number;
  /** True for a Markdown link, and false for a path in a code span. */
  linked: boolean;
}

/** `files` are the paths in the skill's folder, relative to it. */
export function lintReferences(skill: ExaminedSkill, files: readonly string[], collection: Collection): void {
  const own = new Set(files);
  const references = new Map<string, Reference>();
  for (const reference of findReferences(skill))
    if (!own.has(reference.path) && !references.get(reference.path)?.linked) references.set(reference.path, reference);
  const faults = [...references.values()]
    .slice(0, 200)
    .flatMap((item) => findReferenceFault(item, skill, own, collection) ?? []);
  if (collection.installed && !own.has("metadata.json")) faults.push(...findDroppedFile(skill));
  for (const fault of faults.slice(0, MOST_FINDINGS)) addFinding(skill, fault);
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
  let fence = "";
  for (const [index, text] of (body ?? "").split("\n").entries()) {
    const { 1: marks, 2: rest } = FENCE.exec(text) ?? [];
    if (marks && !fence && !rest?.includes("`")) fence = marks;
    else if (marks?.startsWith(fence) && rest?.trim() === "") fence = "";
    if (fence || marks) continue;
    const line = bodyLine + index;
    if (text.includes("]("))
      for (const [, target = ""] of text.replace(CODE, "").matchAll(LINK)) {
        const path = parseLinkTarget(target);
        if (path) found.push({ path, line, linked: true });
      }
    for (const [, code = ""] of text.matchAll(CODE))
      if (OWN_PATH.test(code) && !EXAMPLE.test(text.replace(CODE, "``")))
        found.push({ path: normalize(code), line, linked: false });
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
  { path, line, linked }: Reference,
  skill: ExaminedSkill,
  own: Set<string>,
  collection: Collection,
): RuleFault | null {
  const leaves = path.startsWith("../");
  const target = join(leaves ? tryRealPath(skill.path) : skill.path, path);
  if (!tryStat(target)) {
    const folder = path.split("/")[0] ?? "";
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
