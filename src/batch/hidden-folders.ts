// Lists the folders that the sandbox must hide from every agent and command.
import { getRoleHomesFolder } from "../attempt/user.ts";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import type { Plan } from "../trial/plan.ts";
import { findCheckout, isWithin, realPath } from "../util/paths.ts";

export function listHiddenFolders(plan: Pick<Plan, "folder" | "sources" | "user"> & { reuse?: string[] }): string[] {
  const { folder, sources, user, reuse = [] } = plan;
  const folders = [...(folder ? [folder] : []), ...sources.folders].map(realPath);
  // The whole checkout is hidden, since its history holds every version of the skill.
  return [...folders, ...folders.flatMap((path) => findCheckout(path) ?? []), ...reuse, ...listHiddenUserFolders(user)];
}

/** Lists the user's private folders that may lie outside their home, which is hidden anyway. */
export function listHiddenUserFolders(user: User): string[] {
  // A variable or a link may have moved a host's folder, with its login, out of the home.
  const moved = allHosts()
    .flatMap((host) => host.ownHome?.(user).write ?? [])
    .filter((path) => !isWithin(realPath(path), realPath(user.home)));
  return [...moved, getRoleHomesFolder(user)];
}
