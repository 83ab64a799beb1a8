// The rules for one skill's own file: whether it can be read, whether hosts look for its name, and what it holds.
import { basename } from "node:path";
import { everyHosts, type KnownHost, namesOf } from "../hosts/known-hosts.ts";
import { SKILL_FILE, skillName } from "../skill/skill-file.ts";
import { judgeContent } from "./content.ts";
import { judgeConventions } from "./conventions.ts";
import { FILE_LIMIT, isLink, linkFault, statOf } from "./disk.ts";
import { descriptionOf, meantBy, parseDocument } from "./document.ts";
import { brokenLink } from "./files.ts";
import { type Fault, lose } from "./findings.ts";
import type { Read } from "./marketplace.ts";
import type { Examined, FoundSkill } from "./model.ts";
import { repair } from "./repair.ts";

/** A skill to which no rule has been applied yet. */
export function unexamined(found: FoundSkill): Examined {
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
  };
}

/** Applies the rules that need nothing but the file's bytes. */
export function judgeBytes(
  skill: Examined,
  bytes: Buffer,
  folder: string | null,
  hosts: readonly KnownHost[],
  read: Read,
): void {
  const huge = bytes.length > FILE_LIMIT;
  // The start of a huge file is enough to say what a host would list.
  const document = parseDocument(huge ? bytes.subarray(0, bytes.lastIndexOf(10, 65_536) + 1 || 65_536) : bytes);
  if (document.encoding === "binary") {
    lose(skill, BINARY, namesOf(hosts));
    return;
  }
  const additions = everyHosts(({ addition }) => (addition ? [addition] : []));
  skill.declared = meantBy(document, "name") || null;
  skill.name = skillName({ frontmatter: { name: skill.declared }, header: "", body: "" }, skill.name);
  skill.description = descriptionOf(document);
  skill.addition = additions.map((key) => meantBy(document, key)).find(Boolean) ?? null;
  skill.body = huge ? null : document.body;
  skill.bodyLine = document.bodyLine;
  judgeContent(skill, document, hosts, read);
  if (huge) {
    const refusing = namesOf(hosts, ({ parser }) => !parser.hugeFiles);
    lose(skill, HUGE, refusing);
    return;
  }
  judgeConventions(skill, document, folder, hosts);

  const mended = skill.findings.length > 0 ? repair(bytes).mended : [];
  for (const found of skill.findings)
    found.fixable = mended.some(({ rule, line }) => rule === found.rule && line === found.line);
}

/** Why the skill's file cannot be read. */
export function unreadable({ path, file }: FoundSkill): Fault {
  const link = [path, file].find((place) => linkFault(place));
  if (link) return brokenLink(link);
  return statOf(file)?.isFile()
    ? { rule: "unreadable-file", message: "The file may not be read.", fix: "Give yourself permission to read it." }
    : { rule: "unreadable-file", message: `${basename(file)} is not a regular file.`, fix: "Make it a Markdown file." };
}

export function judgeFileName(skill: Examined, hosts: readonly KnownHost[]): void {
  if (skill.path === skill.file) {
    const message = "The skill is a lone Markdown file, and hosts look only for folders with a SKILL.md.";
    lose(skill, { rule: "lone-file", message, fix: `Move it to ${skill.name}/${SKILL_FILE}.` }, namesOf(hosts));
  } else if (basename(skill.file) !== SKILL_FILE) {
    const message = `The file is called ${basename(skill.file)}, and hosts look for ${SKILL_FILE}, in capitals.`;
    lose(skill, { rule: "file-name", message, fix: `Rename it to ${SKILL_FILE}.` }, namesOf(hosts));
  } else if (isLink(skill.file)) {
    const message = `${SKILL_FILE} is a symbolic link, which is not followed.`;
    const fix = "Link the skill's folder instead, or put the file itself here.";
    const affected = namesOf(hosts, ({ linkedFile }) => !linkedFile);
    lose(skill, { rule: "linked-file", message, fix }, affected);
  }
}

const BINARY: Fault = {
  rule: "binary-file",
  message: "The file is binary, and not Markdown.",
  fix: "Save it as plain UTF-8 text. If it is an archive, unpack it.",
};

const HUGE: Fault = {
  rule: "huge-file",
  message: "The file is too large: over 1 MiB. Where it is not dropped, loading it fills the model's context.",
  fix: "Keep the instructions in it, and move the rest to files that it links to.",
};
