import type { Listed } from "../host.ts";

const SKILL = /<skill>\s*<name>(.*?)<\/name>\s*<description>(.*?)<\/description>\s*<location>/gs;

/** Nothing in the listing is escaped or cut. */
export function listed(request: string): Listed[] {
  const section = /^<available_skills>$(.*?)^<\/available_skills>/ms.exec(request)?.[1] ?? "";
  return [...section.matchAll(SKILL)].map(([, name = "", description = ""]) => ({ name, description }));
}
