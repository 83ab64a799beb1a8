// The rules for one skill's own file: whether it can be read, whether hosts look for its name, and what it holds.
import { basename } from "node:path";
import { collectFromKnownHosts, type KnownHost, listHostNames } from "../hosts/known-hosts.ts";
import { findSkillName, SKILL_FILE } from "../skill/skill-file.ts";
import { predictContent } from "./content.ts";
import { lintConventions } from "./conventions.ts";
import { FILE_LIMIT, findLinkFault, isLink, tryStat } from "./disk.ts";
import { parseDocument, readDescription, readIntended } from "./document.ts";
import { describeBrokenLink } from "./files.ts";
import { markUnlisted, type RuleFault } from "./findings.ts";
import type { ReadFile } from "./marketplace.ts";
import type { ExaminedSkill, FoundSkill } from "./model.ts";
import { repair } from "./repair.ts";

/** A skill to which no rule has been applied yet. */
export function makeUnexamined(found: FoundSkill): ExaminedSkill {
  const name = basename(found.path).replace(/\.md$/i, "");
  return {
    ...found,
    name,
    declared: null,
    description: null,
    addition: null,
    body: null,
    bodyLine: 1,
    findings: [],
    predictions: {},
    hiddenFrom: [],
    installs: {},
    crowding: {},
  };
}

/** Applies the rules that need nothing but the file's bytes. */
export function lintBytes(
  skill: ExaminedSkill,
  bytes: Buffer,
  folder: string | null,
  hosts: readonly KnownHost[],
  read: ReadFile,
): void {
  const huge = bytes.length > FILE_LIMIT;
  // The start of a huge file is enough to say what a host would list.
  const document = parseDocument(huge ? bytes.subarray(0, bytes.lastIndexOf(10, 65_536) + 1 || 65_536) : bytes);
  if (document.encoding === "binary") {
    markUnlisted(skill, BINARY, listHostNames(hosts));
    return;
  }
  const additions = collectFromKnownHosts(({ addition }) => (addition ? [addition] : []));
  skill.declared = readIntended(document, "name") || null;
  skill.name = findSkillName({ frontmatter: { name: skill.declared }, header: "", body: "" }, skill.name);
  skill.description = readDescription(document);
  skill.addition = additions.map((key) => readIntended(document, key)).find(Boolean) ?? null;
  skill.body = huge ? null : document.body;
  skill.bodyLine = document.bodyLine;
  predictContent(skill, document, hosts, read);
  if (huge) {
    const refusing = listHostNames(hosts, ({ parser }) => !parser.hugeFiles);
    markUnlisted(skill, HUGE, refusing);
    return;
  }
  lintConventions(skill, document, folder, hosts);

  const mended = skill.findings.length > 0 ? repair(bytes).mended : [];
  for (const found of skill.findings)
    found.fixable = mended.some(({ rule, line }) => rule === found.rule && line === found.line);
}

/** Why the skill's file cannot be read. */
export function describeUnreadable({ path, file }: FoundSkill): RuleFault {
  const link = [path, file].find((place) => findLinkFault(place));
  if (link) return describeBrokenLink(link);
  return tryStat(file)?.isFile()
    ? { rule: "unreadable-file", message: "The file may not be read.", fix: "Give yourself permission to read it." }
    : { rule: "unreadable-file", message: `${basename(file)} is not a regular file.`, fix: "Make it a Markdown file." };
}

export function lintFileName(skill: ExaminedSkill, hosts: readonly KnownHost[]): void {
  if (skill.path === skill.file) {
    const message = "The skill is a lone Markdown file, and hosts look only for folders with a SKILL.md.";
    markUnlisted(
      skill,
      { rule: "lone-file", message, fix: `Move it to ${skill.name}/${SKILL_FILE}.` },
      listHostNames(hosts),
    );
  } else if (basename(skill.file) !== SKILL_FILE) {
    const message = `The file is called ${basename(skill.file)}, and hosts look for ${SKILL_FILE}, in capitals.`;
    const affected = listHostNames(hosts, ({ anyFileName }) => !(anyFileName && skill.file.endsWith(".md")));
    markUnlisted(skill, { rule: "file-name", message, fix: `Rename it to ${SKILL_FILE}.` }, affected);
  } else if (isLink(skill.file)) {
    const message = `${SKILL_FILE} is a symbolic link, which is not followed.`;
    const fix = "Link the skill's folder instead, or put the file itself here.";
    const affected = listHostNames(hosts, ({ linkedFile }) => !linkedFile);
    markUnlisted(skill, { rule: "linked-file", message, fix }, affected);
  }
}

const BINARY: RuleFault = {
  rule: "binary-file",
  message: "The file is binary, and not Markdown.",
  fix: "Save it as plain UTF-8 text. If it is an archive, unpack it.",
};

const HUGE: RuleFault = {
  rule: "huge-file",
  message: "The file is too large: over 1 MiB. Where it is not dropped, loading it fills the model's context.",
  fix: "Keep the instructions in it, and move the rest to files that it links to.",
};
