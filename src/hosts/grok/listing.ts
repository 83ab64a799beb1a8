import type { Listed } from "../host.ts";

const SECTION =
  /The following skills are available for use:\n(.*?)(?:\n\nThe following \w+ are available|\n\.\.\. and \d+ more|\n<\/system-reminder>|\f|$)/s;

/** `- name: description`, perhaps a `Use when:` line, and an `Absolute path:` line; past the budget, only `- name`. */
export function listed(request: string): Listed[] {
  const section = SECTION.exec(request)?.[1] ?? "";
  const described = [...section.matchAll(/^- (\S+): (.*?)\n {2}Absolute path: /gms)];
  if (described.length === 0)
    return [...section.matchAll(/^- (\S+)$/gm)].map(([, name = ""]) => ({ name, description: null }));
  return described.map(([, name = "", description = ""]) => {
    const parts = description.split(/(?:^|\n {2})Use when: /).filter(Boolean);
    return { name, description, parts };
  });
}
