import { readdirSync, readFileSync } from "node:fs";

/** Every live process, with its command line. A zombie is not one. */
export function processes() {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const stat = readFileSync(`/proc/${Number(name)}/stat`, "latin1");
      const [state, parent, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const command = readFileSync(`/proc/${name}/cmdline`, "utf8").replaceAll("\0", " ");
      return state === "Z" ? [] : [{ pid: Number(name), parent: Number(parent), start: rest[17], command }];
    } catch {
      return [];
    }
  });
}

export function descendantsOf(pid, all = processes()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

/** The command lines of those of `earlier` that still live. */
export function survivorsOf(earlier) {
  const now = new Set(processes().map(({ pid, start }) => `${pid} ${start}`));
  return earlier.filter(({ pid, start }) => now.has(`${pid} ${start}`)).map(({ command }) => command);
}
