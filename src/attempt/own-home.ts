import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Host, OwnHome, User } from "../hosts/host.ts";
import { realPath } from "../model/paths.ts";

/** The paths of the user's own set-up for a host that exist, with each `folder/*` written out. */
export function ownHomeOf(host: Host, user: User): OwnHome | null {
  const own = host.ownHome?.(user);
  if (!own) return null;
  const present = (paths: readonly string[]): string[] =>
    paths
      .flatMap((path) => (path.endsWith("/*") ? entriesOf(path.slice(0, -2)) : [path]))
      .filter((path) => existsSync(path));
  return {
    ...own,
    write: present(own.write),
    settings: present(own.settings),
    masked: present(own.masked ?? []),
    state: present(own.state),
  };
}

/** Settings are often links into a dotfiles repository, which a run must be able to follow. */
export function linkTargets(settings: readonly string[]): string[] {
  const paths = settings.flatMap((path) => [path, ...entriesOf(path)]);
  return paths.filter((path) => existsSync(path) && realPath(path) !== path).map(realPath);
}

/** Dot-entries there are the host's own. */
function entriesOf(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .map((name) => join(folder, name));
}
