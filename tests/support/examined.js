import { join } from "node:path";
import { createUser } from "../../src/attempt/user.ts";
import { discoverInstalled, discoverSkills } from "../../src/features/lint/discover.ts";
import { examineCollection } from "../../src/listing/index.ts";

/** A SKILL.md. `header` follows the name. */
export const skillFile = (name, header = "description: Greets people.", body = "Say hello.") =>
  `---\nname: ${name}\n${header}\n---\n${body}\n`;

/** The skills at `path` after the static rules. */
export function examined(path, home = "/nonexistent") {
  return discoverSkills(path).flatMap((collection) => examineCollection(collection, createUser({ HOME: home })));
}

/** The same for what is installed in the folders `home` and `project` of `root`. */
export function examinedInstalled(root, env = {}) {
  const user = createUser({ HOME: join(root, "home"), ...env });
  return examineCollection(discoverInstalled(user, join(root, "project")), user);
}

export const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

export const hostsWith = ({ predictions }, status) =>
  Object.keys(predictions)
    .filter((host) => predictions[host]?.status === status)
    .sort();
