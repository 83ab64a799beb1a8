// The rules for faults that stop no host from listing a skill: its name, misspelt keys, a long body, and placeholders.
import { type KnownHost, listHostNames } from "../hosts/known-hosts.ts";
import { findVariableUses, SKILL_DIR } from "../skill/ambient.ts";
import { fields } from "../util/json.ts";
import { clip, escapeRegExp, plural } from "../util/text.ts";
import { listProseLines } from "./code-blocks.ts";
import { findEntry, readIntended, type SkillDocument } from "./document.ts";
import { NAME_FIX } from "./entry-faults.ts";
import { addFinding } from "./findings.ts";
import type { ExaminedSkill } from "./model.ts";

const KEYS = ["name", "description", "allowed-tools", "argument-hint", "disable-model-invocation", "user-invocable"];
const normalizeKey = (key: string): string => key.toLowerCase().replace(/[-_ ]/g, "").replace("invokable", "invocable");
const KEY_BY_LETTERS = new Map(KEYS.map((key) => [normalizeKey(key), key]));
/** About 25,000 tokens: five times what the specification advises. */
const LONG_BODY = 100_000;

/** `folder` is the name of the skill's folder, or null if that name is arbitrary, as a clone's is. */
export function lintConventions(
  skill: ExaminedSkill,
  document: SkillDocument,
  folder: string | null,
  hosts: readonly KnownHost[],
): void {
  const name = readIntended(document, "name");
  const line = findEntry(document, "name")?.line;
  if (name && (name.length > 64 || !/^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u.test(name))) {
    const message = `The name "${clip(name, 70)}" is outside the specification, and hosts spell it in different ways.`;
    if (!skill.findings.some(({ rule }) => rule === "name-format"))
      addFinding(skill, { rule: "name-format", message, line, fix: NAME_FIX });
  } else if (name && folder && name !== folder) {
    const message = `The name "${name}" differs from the folder's, "${folder}", so hosts call the skill by different names.`;
    const fix = "Rename the folder or the skill.";
    const affected = listHostNames(hosts, ({ clash }) => clash.by === "folder");
    addFinding(skill, { rule: "name-not-folder", message, line, fix }, affected);
  }
  for (const { key, line } of document.entries) {
    const known = KEY_BY_LETTERS.get(normalizeKey(key));
    if (!known || known === key || findEntry(document, known)) continue;
    const message = `The key ${key} is not one that hosts agree on.`;
    addFinding(skill, { rule: "misspelt-key", message, line, fix: `Spell it ${known}.` });
  }
  if (document.body.length > LONG_BODY) {
    const message = `The body is ${plural(document.body.length, "character")} long. Every load pays for that, unless the host cuts it.`;
    const fix = "Move the details to files that the body links to.";
    addFinding(skill, { rule: "large-file", message, line: document.bodyLine, fix });
  }
  lintPlaceholders(skill, document, hosts);
  lintTemplate(skill, document);
}

function lintPlaceholders(skill: ExaminedSkill, document: SkillDocument, hosts: readonly KnownHost[]): void {
  const { body, bodyLine } = document;
  // In a skill that takes arguments, $1 is meant as a placeholder, but a price such as $1.50 is not.
  const takesArguments = body.includes("$ARGUMENTS") || document.entries.some(({ key }) => /^argument/.test(key));
  const suspect = takesArguments ? /\$\d+[.,]\d/ : /\$\d/;
  const lines = body.split("\n").map((line) => (suspect.test(line) ? line : ""));
  const listRewritingHosts = (line: string): string[] =>
    listHostNames(hosts, ({ placeholder }) => placeholder?.test(line));
  const index = lines.findIndex((line) => line && listRewritingHosts(line).length > 0);
  if (index < 0) return;
  const samples = [...(lines[index] ?? "").matchAll(/\$\d+(?:[.,]\d+)?/g)].map(([sample]) => sample);
  const sample = samples.find((text) => listRewritingHosts(text).length > 0) ?? "";
  const message = `The body has ${sample}, which is taken for a placeholder and replaced when the skill is called by name with arguments.`;
  // An amount stands in prose, and does not follow a letter as the row of the cell $B$6 does.
  const mayBeAmount = new RegExp(`(?<!\\w)${escapeRegExp(sample)}`).test(listProseLines(body)[index] ?? "");
  const fix = mayBeAmount
    ? `If it is an amount, write USD ${sample.slice(1)}. Otherwise move that text to a file that the body links to.`
    : "Move that code or formula to a file that the body links to.";
  addFinding(
    skill,
    { rule: "placeholder", message, line: bodyLine + index, fix },
    listRewritingHosts(lines.join("\n")),
  );
}

/** Only an ambient skill has its {{variables}} filled in. Those in code are another tool's, unless the name is ours. */
function lintTemplate(skill: ExaminedSkill, document: SkillDocument): void {
  const { body, bodyLine } = document;
  if (!body.includes("{{") || fields(findEntry(document, "metadata")?.value).mode === "ambient") return;
  const prose = listProseLines(body).join("\n");
  const use = findVariableUses(prose)[0] ?? findVariableUses(body).find(({ name }) => name === SKILL_DIR);
  if (!use) return;
  addFinding(skill, {
    rule: "template",
    message: `The body has {{${use.name}}}, but only an ambient skill is filled in: the model gets these braces as they are.`,
    line: bodyLine + use.line,
    fix: "Write the value itself, or set metadata.mode to ambient. If the braces are meant, put them in backticks.",
  });
}
