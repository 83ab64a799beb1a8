import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { syncSkills } from "../../src/features/library/sync/sync.ts";
import { PATH, project, ROOT, skillFile } from "./project.js";

/** All that is at a path, as plain data. With `times`, also whether it was touched. */
export function contents(path, times = false) {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  const mark = times ? ` ${stats.ino} ${stats.ctimeMs}` : "";
  if (stats.isSymbolicLink()) return `-> ${readlinkSync(path)}${mark}`;
  if (stats.isFile()) return `${stats.mode & 0o100 ? "x " : ""}${readFileSync(path, "latin1")}${mark}`;
  if (!stats.isDirectory()) return "pipe";
  const inside = readdirSync(path).map((name) => [name, contents(join(path, name), times)]);
  return Object.fromEntries(times ? [[".", mark], ...inside] : inside);
}

export const namesIn = (folder) =>
  (existsSync(folder) ? readdirSync(folder) : []).filter((n) => n !== ".skilltrial.json").sort();

/** The environment in which the CLI is killed just before its `step`-th change on disk. */
export const killedAt = (step) => ({
  KILL_AT: String(step),
  NODE_OPTIONS: `--import=${pathToFileURL(join(ROOT, "tests/support/kill-at.js"))}`,
});

/** A plain-folder library with these skills, and a home to sync it to. */
export function team(names, files = {}) {
  const p = project(files);
  const library = join(p.dir, "lib");
  mkdirSync(join(library, "skills"), { recursive: true });
  const stored = (name) => join(library, "skills", name);
  const drop = (name) => rmSync(stored(name), { recursive: true, force: true });
  const publish = (name, version = 1, extra = "") => {
    drop(name);
    p.write({
      [`lib/skills/${name}/SKILL.md`]: `${skillFile(name, extra)}Version ${version}\n`,
      [`lib/skills/${name}/pages/${version}.md`]: `Page ${version}\n`,
    });
  };
  for (const name of names) publish(name);
  const cli = (args = [], env = {}) => p.run(["skill", "sync", ...args], { SKILLTRIAL_LIBRARY: library, ...env });
  return {
    ...p,
    library,
    stored,
    drop,
    publish,
    cli,
    copy: (name = "") => join(p.home, ".agents/skills", name),
    link: (name = "") => join(p.home, ".claude/skills", name),
    async sync(...args) {
      const { code, stdout, stderr } = await cli(["--json", ...args]);
      return { code, stderr, ...JSON.parse(stdout) };
    },
    /** In this process, which costs far less. */
    call: (options) => syncSkills({ library, env: { PATH, HOME: p.home }, ...options }),
  };
}
