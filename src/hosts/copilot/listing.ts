import type { Listed } from "../host.ts";

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };
const SKILL = /<skill>\s*<name>([^<]*)<\/name>\s*(?:<description>([^<]*)<\/description>)?/g;

const plain = (xml: string): string => xml.replace(/&(\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);

/** Past a budget of about 15 kB, the remaining skills are only named. */
export function listed(request: string): Listed[] {
  const section = /<available_skills>\n[\s\S]*?<\/available_skills>/.exec(request)?.[0] ?? "";
  const rest = /Additional skills available \(invoke by name\): ([^\n<]+)/.exec(section)?.[1];
  return [
    ...[...section.matchAll(SKILL)].map(([, name = "", description]) => ({
      name: plain(name),
      description: description ? plain(description) : null,
    })),
    ...(rest?.split(", ") ?? []).map((name) => ({ name: plain(name.trim()), description: null })),
  ];
}
