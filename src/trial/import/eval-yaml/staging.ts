// Turns the files, commands and repository that a scenario starts from into a case's `workspace` and `files`.
import { basename, dirname, posix, relative } from "node:path";
import { LIMITS } from "../../../util/limits.ts";
import { isFolder, isWithin } from "../../../util/paths.ts";
import { shellQuote } from "../../../util/text.ts";
import type { CaseInput } from "../../schema/case.ts";
import { MOVE_FIXTURES_ASIDE } from "../imported.ts";
import { listFolderPaths, toRelativePath } from "../locate.ts";
import { omitUndefined } from "../values.ts";
import type { Scope, StagedFile, Staging } from "./scope.ts";

/** These tools run commands in the user's own home, where git knows who commits. */
const GIT_IDENTITY =
  "export GIT_AUTHOR_NAME=setup GIT_AUTHOR_EMAIL=setup@example.com GIT_COMMITTER_NAME=setup GIT_COMMITTER_EMAIL=setup@example.com";

export function convertStaging(staging: Staging, base: string, scope: Scope): Pick<CaseInput, "workspace" | "files"> {
  const { commands, repository } = staging;
  const staged = expandRoot(staging.files, scope);
  const files = staged.length > 0 ? toOverlay(staged, base) : undefined;
  if (!commands || commands.lines.length === 0) return { workspace: repository && omitUndefined(repository), files };

  const { lines, seconds, place, mayFail } = commands;
  const lost = "all but the files that setup commands leave, such as git history and their home.";
  scope.lose(place, `${lost} They run once, in the sandbox.`);
  for (const [, host = ""] of lines.join("\n").matchAll(/\bgit .*\b(?:clone|fetch|remote add)\b.*https:\/\/([\w.-]+)/g))
    scope.suite.allowNetwork(host, place);
  const steps = [GIT_IDENTITY, ...lines.map((line) => `sh -c ${shellQuote(line)}${mayFail ? " || true" : ""}`)];
  const setup_timeout = Math.min(seconds * lines.length, LIMITS.timeoutSeconds);
  if (repository) {
    if (files) scope.loseGraded(place, "files that are there for the commands: in a repository, they come afterwards.");
    return {
      workspace: omitUndefined({ ...repository, setup: ["set -e", ...steps].join("\n"), setup_timeout }),
      files,
    };
  }
  // A case's `files` come after its setup, so the setup copies these itself, from a folder that holds them all.
  let root = scope.folder;
  for (const file of staged.filter((one) => "source" in one)) {
    if (isWithin(file.source, scope.skills.project)) while (!isWithin(file.source, root)) root = dirname(root);
    else scope.suite.refuse(file.place, "setup commands cannot be given a file from outside the project. Copy it in.");
  }
  const copies = staged.map((file) => {
    const [to, parent] = [file.dest, posix.dirname(file.dest)].map((path) => shellQuote(`./${path}`));
    if ("content" in file) return `mkdir -p ${parent}; printf %s ${shellQuote(file.content)} >${to}`;
    const from = `"$evals"/${shellQuote(relative(root, file.source) || ".")}`;
    return isFolder(file.source) ? `mkdir -p ${to}; cp -R ${from}/. ${to}` : `mkdir -p ${parent}; cp ${from} ${to}`;
  });
  const setup = ["set -e", MOVE_FIXTURES_ASIDE, ...copies, ...steps].join("\n");
  return { workspace: { path: toRelativePath(base, root), setup, setup_timeout } };
}

/** A folder that goes to the workspace's root is replaced by what it holds, less the evals themselves. */
export function expandRoot(files: readonly StagedFile[], { suite }: Scope): StagedFile[] {
  return files.flatMap((file): StagedFile[] => {
    const dest = posix.normalize(file.dest.replaceAll("\\", "/")).replace(/(?<=.)\/$/, "");
    if (posix.isAbsolute(dest) || dest.split("/")[0] === "..") {
      suite.refuse(file.place, `${file.dest} is outside the workspace. Give a path inside it.`);
      return [];
    }
    if (dest !== "." || "content" in file) return [{ ...file, dest }];
    return (isFolder(file.source) ? listFolderPaths(file.source) : [file.source])
      .filter((source) => !suite.withheld.has(source) && !/^\.(git|DS_Store|skilltrial)$/.test(basename(source)))
      .map((source) => ({ ...file, source, dest: basename(source) }));
  });
}

/** A map has one entry for a path, so two folders that go to the same place are merged entry by entry. */
export function toOverlay(files: readonly StagedFile[], base: string): NonNullable<CaseInput["files"]> {
  const split = (all: readonly StagedFile[]): StagedFile[] => {
    const isShared = (file: StagedFile): boolean =>
      "source" in file && isFolder(file.source) && all.some((other) => other !== file && other.dest === file.dest);
    if (!all.some(isShared)) return [...all];
    const inner = (file: StagedFile): StagedFile[] =>
      "source" in file && isShared(file)
        ? listFolderPaths(file.source).map((source) => ({ ...file, source, dest: `${file.dest}/${basename(source)}` }))
        : [file];
    return split(all.flatMap(inner));
  };
  return Object.fromEntries(
    split(files).map((file) => [
      file.dest,
      "content" in file ? file.content : { file: toRelativePath(base, file.source) },
    ]),
  );
}
