import { join } from "node:path";
import { git, release } from "./git.js";
import { project, skillFile } from "./project.js";

export const ambientFile = (name, body) =>
  `---\nname: ${name}\ndescription: What every run must know.\nmetadata:\n  mode: ambient\n---\n\n${body}\n`;

/** A library with a role, `support`, that has one skill of each kind. */
const LIBRARY = {
  "lib/skills/greet/SKILL.md": skillFile(),
  "lib/skills/payroll/SKILL.md": skillFile("payroll"),
  "lib/skills/house/SKILL.md": ambientFile(
    "house",
    'You work on "{{ticket}}" with @ops. Read {{skill.dir}}/tone.md first.',
  ),
  "lib/skills/house/tone.md": "Be brief, and never promise a date.\n",
  "lib/roles/support.yaml": "skills: [greet, house]\nwrites: [greet]\n",
};

/** A project with that library committed in `lib`. */
export function team(files = {}, make = project) {
  const made = make({ ...LIBRARY, ...files });
  const lib = join(made.dir, "lib");
  release(lib);
  const commit = (more) => {
    made.write(more);
    git(lib, "add", ".");
    git(lib, "commit", "-qm", "Change");
  };
  return { ...made, lib, commit };
}
