import type { Listed } from "../host.ts";

/** `- name: description (file: r1/name/SKILL.md)`. By default the description is left out. */
export function listed(request: string): Listed[] {
  const section = /<skills_instructions>[\s\S]*?### Available skills\n([\s\S]*?)<\/skills_instructions>/.exec(request);
  return [...(section?.[1] ?? "").matchAll(/^- (.+?): (?:(.*) )?\(file: .+\)$/gm)].map(
    ([, name = "", description]) => ({
      name,
      description: description ?? null,
    }),
  );
}
