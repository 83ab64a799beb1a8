// The rules for the other files in a skill's folder: links, large files, nested skills, and files that installers drop.
import { readlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { type KnownHost, listHostNames } from "../hosts/known-hosts.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { isWithin } from "../util/paths.ts";
import { joinSome } from "../util/text.ts";
import { findLinkFault, tryReadFolder, tryRealPath, tryStat } from "./disk.ts";
import { addFinding, type RuleFault } from "./findings.ts";
import type { Collection, ExaminedSkill } from "./model.ts";

const MOST_ENTRIES = 5000;
const LARGE_FILE = 10 * 1024 * 1024;

/** Returns the paths that the skill's folder holds besides its SKILL.md, relative to the folder. */
export function lintFiles(skill: ExaminedSkill, collection: Collection, hosts: readonly KnownHost[]): string[] {
  const paths: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (paths.length > MOST_ENTRIES) break;
    for (const entry of tryReadFolder(join(skill.path, folder))) {
      const path = folder + entry.name;
      if (entry.name === ".git" || entry.name === ".skilltrial" || path === SKILL_FILE) continue;
      paths.push(path);
      if (entry.isDirectory()) folders.push(`${path}/`);
      else if (path.includes("node_modules/")) continue;
      else if (entry.isSymbolicLink()) lintLink(skill, join(skill.path, path), collection);
      else if (!path.endsWith(".md") && (tryStat(join(skill.path, path))?.size ?? 0) > LARGE_FILE) {
        const message = `${path} is over 10 MiB, and every install copies it.`;
        addFinding(skill, {
          rule: "large-file",
          message,
          fix: "Keep it outside the skill, and fetch it when it is needed.",
        });
      }
    }
  }
  const inner = paths.filter((path) => path.endsWith(`/${SKILL_FILE}`));
  if (inner.length > 0 && skill.path !== collection.plugin?.folder) lintNestedSkills(skill, inner, hosts);
  const dropped = paths.filter((path) => basename(path) === "metadata.json" && skill.body?.includes("metadata.json"));
  if (dropped.length > 0 && !collection.plugin && !collection.installed) {
    const message = `The body needs ${joinSome(dropped)}, but npx skills (1.5.18) leaves out every file of that name.`;
    const line = skill.bodyLine + (skill.body ?? "").split("\n").findIndex((text) => text.includes("metadata.json"));
    addFinding(skill, { rule: "installer-drops-file", message, line, fix: "Rename the file." });
  }
  return paths;
}

export function describeBrokenLink(link: string): RuleFault {
  const target = readlinkSync(link);
  if (findLinkFault(link) === "link-loop") {
    const message = `${basename(link)} is a link to ${target}, which leads round in a loop.`;
    return { rule: "link-loop", message, file: link, fix: "Point the link at the real file or folder, or remove it." };
  }
  const parent = tryRealPath(dirname(link));
  const moved = target.startsWith("..") && tryStat(join(dirname(link), target));
  return {
    rule: "dangling-link",
    message: `${basename(link)} is a dangling link to ${target}${moved ? `: its folder is itself a link, so the path counts from ${parent}` : ""}.`,
    file: link,
    fix: moved ? "Link to the absolute path." : "Point the link at something that exists, or remove it.",
  };
}

function lintLink(skill: ExaminedSkill, link: string, { plugin, installed }: Collection): void {
  const name = relative(skill.path, link);
  if (findLinkFault(link)) addFinding(skill, describeBrokenLink(link));
  else if (isWithin(tryRealPath(dirname(link)), tryRealPath(link))) {
    const message = `${name} is a link to a folder that holds it, so a copy or a search goes round in a loop.`;
    addFinding(skill, { rule: "link-loop", message, file: link, fix: "Remove the link." });
  } else if (!installed && !isWithin(tryRealPath(link), tryRealPath(plugin?.folder ?? skill.path))) {
    const message = `${name} is a link that leads outside the ${plugin ? "plugin" : "skill"}, and dangles in a copy that keeps links.`;
    addFinding(skill, { rule: "outside-reference", message, file: link, fix: "Put the file itself there." });
  }
}

function lintNestedSkills(skill: ExaminedSkill, inner: string[], hosts: readonly KnownHost[]): void {
  const meant = inner.filter((path) => path.startsWith("skills/"));
  const stray = inner.filter((path) => !meant.includes(path));
  if (meant.length > 0)
    addFinding(skill, {
      rule: "root-skill",
      message: `This ${SKILL_FILE} at the root ends the search of npx skills (1.5.18), which then installs ${joinSome(meant.map(dirname))} only as files inside it.`,
      fix: `Move this skill to skills/${skill.name}/.`,
    });
  if (stray.length > 0) {
    const message = `The skill holds ${joinSome(stray)}, and each is listed as a skill of its own.`;
    const fix = `Rename each nested ${SKILL_FILE}, or move it out of the skill.`;
    const affected = listHostNames(hosts, ({ depth }) => depth === "everywhere");
    addFinding(skill, { rule: "nested-skill", message, file: join(skill.path, stray[0] ?? ""), fix }, affected);
  }
}
