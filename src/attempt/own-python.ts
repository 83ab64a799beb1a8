// Makes a virtual environment for a run's home that sees all the packages of the Python on PATH. A run needs one where
// pip would not install into the home by itself.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { Sandbox } from "../sandbox/policy.ts";
import { findProgram, type Toolchains } from "../sandbox/toolchains.ts";
import { loadEntries, scanFolder } from "../snapshot/folder.ts";
import { OWN_PYTHON } from "../snapshot/installs.ts";
import { buildTree, findTreeEntry, makeFileEntry, moveUnder, type Tree, type TreeEntry } from "../snapshot/tree.ts";
import type { Scratch } from "./scratch.ts";

/** A new environment sees only the base Python's packages, so a .pth file adds those of one that was active. */
const MAKE = `
import glob, importlib.util, site, sys, venv
venv.create(sys.argv[1], system_site_packages=True, symlinks=True)
if sys.prefix != sys.base_prefix:
    with open(glob.glob(glob.escape(sys.argv[1]) + "/lib/*/site-packages")[0] + "/active.pth", "w") as file:
        file.write("import site; site.addsitedir(%a)\\n" % site.getsitepackages()[0])
print(importlib.util.find_spec("pip") is not None)
`;
const PIP = Buffer.from('#!/bin/sh\nexec "$(dirname "$0")/python3" -m pip "$@"\n');

/** Whether the workspace tells a version manager which Python to start. An environment of ours would overrule that. */
export function choosesPython(workspace: Tree, path: readonly string[]): boolean {
  const files = [".python-version", ".tool-versions", "mise.toml", ".mise.toml"];
  return path.some((folder) => folder.endsWith("/shims")) && files.some((file) => findTreeEntry(workspace, file));
}

/**
 * pip installs into the home when it finds the system's folder read-only, as under bubblewrap, but never from a virtual
 * environment. Returns nothing if no environment is needed, or if the Python on `path` cannot make one.
 */
export function makeOwnPython(
  path: readonly string[],
  { sandbox, scratch, toolchains }: { sandbox: Sandbox | null; scratch: Scratch; toolchains: Toolchains },
): TreeEntry[] {
  const python = findProgram("python3", { PATH: path.join(delimiter) });
  if (!python || (sandbox?.remapsPaths && !existsSync(join(dirname(python), "../pyvenv.cfg")))) return [];
  const folder = scratch.newFolder("python");
  const env = { ...toolchains.env, PATH: path.join(delimiter), HOME: scratch.newFolder("python-home") };
  const options = { env, cwd: "/", encoding: "utf8", timeout: 30_000 } as const;
  const { status, stdout } = spawnSync(python, ["-I", "-c", MAKE, folder], options);
  if (status !== 0) return [];
  const made = loadEntries(scanFolder(folder, { skip: (name) => /^bin\/activate/i.test(name) }));
  const pips = stdout.includes("True") ? ["pip", "pip3"].map((name) => makeFileEntry(`bin/${name}`, PIP, true)) : [];
  return moveUnder(OWN_PYTHON, buildTree([...made, ...pips]));
}
