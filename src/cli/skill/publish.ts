import { addSkills, type Published, restoreSkill, updateSkill } from "../../library/publish.ts";
import { printable, some } from "../../model/text.ts";
import { answer, json, say } from "../output.ts";
import { type LibraryFlags, locationIn } from "./flags.ts";

type Flags = LibraryFlags & { message?: string };

export async function add(
  from: string,
  flags: Flags & { ref?: string; path?: string; skill?: string[] },
): Promise<void> {
  print(await addSkills(from, { ...flags, skills: flags.skill, library: locationIn(flags) }), flags);
}

export async function update(name: string, flags: Flags & { dir: string; base?: string }): Promise<void> {
  print(await updateSkill(name, flags.dir, { ...flags, library: locationIn(flags) }), flags);
}

export async function restore(name: string, version: string, flags: Flags): Promise<void> {
  print(await restoreSkill(name, version, { ...flags, library: locationIn(flags) }), flags);
}

function print(published: Published, flags: Flags): void {
  for (const warning of published.warnings) say(`Warning: ${warning}`);
  const lines = published.skills.map(({ name, status, version, files }) => {
    const changes = some(
      files.map(({ path, change }) => (change === "modified" || status === "added" ? path : `${path} (${change})`)),
    );
    return status === "unchanged"
      ? `${name}@${version} is unchanged.`
      : `${status === "added" ? "Added" : "Updated"} ${name}@${version}: ${changes}`;
  });
  answer(flags.json ? json(published) : `${printable(lines.join("\n"))}\n`);
}
