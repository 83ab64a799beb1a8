import type { Listed } from "../host.ts";

/** Neither the name nor the description is escaped. */
const ITEM = /^ {2}<skill>\n {4}<name>(.*)<\/name>\n {4}<description>([\s\S]*?)<\/description>\n {4}<location>/gm;

export function listed(request: string): Listed[] {
  // The listing ends the system message, after instruction files that might quote one.
  const [system = ""] = request.split("\f", 1);
  const start = system.lastIndexOf("\n<available_skills>\n");
  if (start < 0) return [];
  return [...system.slice(start).matchAll(ITEM)].map(([, name = "", description = ""]) => ({ name, description }));
}
