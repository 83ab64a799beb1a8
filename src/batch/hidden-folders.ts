import { roleHomesFolder } from "../attempt/user.ts";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import type { Plan } from "../trial/plan.ts";
import { checkoutOf, isWithin, realPath } from "../util/paths.ts";

/** The folders of a trial that no agent or command may see. */
export function hiddenBy({ folder, sources, user }: Pick<Plan, "folder" | "sources" | "user">): string[] {
  const folders = [...(folder ? [folder] : []), ...sources.folders].map(realPath);
  // A checkout's history holds every version of the skill.
  return [...folders, ...folders.flatMap((path) => checkoutOf(path) ?? []), ...hiddenOf(user)];
}

/** Those of the user's that may be outside their home. */
export function hiddenOf(user: User): string[] {
  // A variable or a link may have moved a host's folder, with its login, out of the home.
  const moved = allHosts()
    .flatMap((host) => host.ownHome?.(user).write ?? [])
    .filter((path) => !isWithin(realPath(path), realPath(user.home)));
  return [...moved, roleHomesFolder(user)];
}
