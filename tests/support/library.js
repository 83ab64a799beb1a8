import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { git } from "./git.js";
import { project, skillFile } from "./project.js";

/** A project whose `skill` runs the CLI on a library of one kind, which holds the skills named. No git identity is set. */
export async function withLibrary(kind, names = ["greet"], files = {}) {
  const made = project({
    ...Object.fromEntries(names.map((name) => [`src/${name}/SKILL.md`, skillFile(name)])),
    ...files,
  });
  const folder = join(made.root, "library");
  if (kind !== "local") {
    mkdirSync(folder);
    git(folder, "init", "-q", "--bare");
  }
  const location = kind === "remote" ? `file://${folder}` : folder;
  const skill = (...args) => made.run(["skill", ...args], { SKILLTRIAL_LIBRARY: location });
  const ok = async (...args) => {
    const { code, stdout, stderr } = await skill(...args, "--json");
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const edit = (dir, line) => made.write({ [`${dir}/SKILL.md`]: `${made.read(`${dir}/SKILL.md`)}${line}\n` });
  const stored = (path) => git(folder, "show", `HEAD:${path}`);
  if (names.length > 0) await ok("add", "src");
  return { ...made, folder, location, skill, ok, edit, stored };
}
