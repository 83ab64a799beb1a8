import type { Listed } from "../host.ts";

const HEADING = "The following skills are available for use with the Skill tool:";

/** `- name: description`, `- folder (name): description`, or past the listing's budget `- name`. */
const ITEM = /^- (\S+?|[\w .-]+?)(?: \([^)\n]*\))?(?:: (.*))?$/;

export function listed(request: string): Listed[] {
  const start = request.indexOf(HEADING);
  if (start < 0) return [];
  const section = request.slice(start + HEADING.length).split(/\n<\/system-reminder>|\f/, 1)[0] ?? "";
  const skills: Listed[] = [];
  let blank = false;
  for (const line of section.trim().split("\n")) {
    const [, name, description] = ITEM.exec(line) ?? [];
    const last = skills.at(-1);
    if (name) skills.push({ name, description: description ?? null });
    // A description may run over several lines; a heading after a blank line is the next section.
    else if (blank && /^(#|Available agent types)/.test(line)) break;
    else if (last?.description) last.description += `\n${line}`;
    blank = line === "";
  }
  return skills;
}
