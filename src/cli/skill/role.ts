import { editRole, type RoleOptions } from "../../library/roles.ts";
import { printable } from "../../model/text.ts";
import { answer, json, say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

export async function role(name: string, flags: LibraryFlags & Omit<RoleOptions, "library">): Promise<void> {
  const listing = await editRole(name, { ...flags, library: locationIn(flags) });
  listing.notes.forEach(say);
  const text = `${name} gets: ${listing.skills.join(", ") || "nothing"}\n${name} may change: ${listing.writes.join(", ") || "nothing"}\n`;
  answer(flags.json ? json(listing) : printable(text));
}
