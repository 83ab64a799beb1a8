import { join } from "node:path";
import { userOf } from "../../src/attempt/user.ts";
import { discover, discoverInstalled } from "../../src/features/lint/discover.ts";
import { examine } from "../../src/listing/index.ts";

/** A SKILL.md. `header` follows the name. */
export const skillFile = (name, header = "description: Greets people.", body = "Say hello.") =>
  `---\nname: ${name}\n${header}\n---\n${body}\n`;

/** The skills at `path` after the static rules. */
export function examined(path, home = "/nonexistent") {
  return discover(path).flatMap((collection) => examine(collection, userOf({ HOME: home })));
}

/** The same for what is installed in the folders `home` and `project` of `root`. */
export function examinedInstalled(root, env = {}) {
  const user = userOf({ HOME: join(root, "home"), ...env });
  return examine(discoverInstalled(user, join(root, "project")), user);
}

export const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

export const hostsWith = ({ predictions }, status) =>
  Object.keys(predictions)
    .filter((host) => predictions[host]?.status === status)
    .sort();
