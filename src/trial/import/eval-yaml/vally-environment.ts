// Reads what a stimulus of Vally starts from. Its own environment is added to its file's.
import { resolve } from "node:path";
import { z } from "zod";
import { fields } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { oneOrMore, path, toList, words } from "../../../util/schema-values.ts";
import { suggestName } from "../../../util/suggest.ts";
import type { ServersInput } from "../../schema/arm.ts";
import type { CaseInput } from "../../schema/case.ts";
import { isSkill, toRelativePath } from "../locate.ts";
import { anything, getChild, listChildren, optionalWords, type SourceValue } from "../values.ts";
import { keepPlainVariables, readServers, variables } from "./equipment.ts";
import type { Scope, StagedFile, Staging } from "./scope.ts";
import { expandRoot, toOverlay } from "./staging.ts";
import { duration, toSeconds } from "./vally-graders.ts";

/** The time that Vally allows one setup command. */
const COMMAND_TIMEOUT = "60s";

const environment = z.strictObject({
  skills: oneOrMore(path).optional(),
  files: anything,
  commands: optionalWords,
  commandTimeout: duration,
  git: anything,
  mcpServers: anything,
  env: variables,
});
const file = z.strictObject({ src: path, dest: path, dest_root: z.enum(["workdir", "assets"]).optional() });
const repository = z.strictObject({
  type: z.enum(["worktree", "clone"]),
  source: path.optional(),
  url: words.optional(),
  ref: words.optional(),
  shallow: anything,
  timeout: anything,
  sparse: anything,
});

type Project = { config: SourceValue; folder: string } | null;

interface Environment {
  staging: Staging;
  installs: string[];
  env: Record<string, string>;
  servers: ServersInput;
}

/** `owners` is the file and the stimulus. */
export function readEnvironment(owners: readonly SourceValue[], project: Project, scope: Scope): Environment {
  const whole: Environment = { staging: { files: [] }, installs: [], env: {}, servers: {} };
  const { staging } = whole;
  const folders = distinct([scope.folder, project?.folder]);
  let limit = COMMAND_TIMEOUT;
  for (const part of owners.flatMap((owner) => findEnvironment(owner, project, scope) ?? [])) {
    const own = scope.read(environment, part);
    if (!own) continue;
    staging.files.push(...readFiles(part, scope));
    staging.repository = readRepository(getChild(part, "git"), scope) ?? staging.repository;
    limit = own.commandTimeout ?? limit;
    const lines = distinct([...(staging.commands?.lines ?? []), ...toList(own.commands)]);
    const place = own.commands || !staging.commands ? part.place(["commands"]) : staging.commands.place;
    staging.commands = { lines, place, seconds: toSeconds(limit) };
    for (const given of toList(own.skills)) {
      const folder = scope.find(given.replace(/\/SKILL\.md$/, ""), part.place(["skills"]));
      if (folder && isSkill(folder)) whole.installs.push(folder);
      else if (folder) scope.suite.refuse(part.place(["skills"]), `${given} has no SKILL.md. Name a skill's folder.`);
    }
    Object.assign(whole.env, keepPlainVariables(own.env, part.place(["env"]), scope));
    Object.assign(whole.servers, readServers(getChild(part, "mcpServers"), folders, scope));
  }
  return whole;
}

/** An environment may be the name of one in the project's configuration. */
function findEnvironment(owner: SourceValue, project: Project, scope: Scope): SourceValue | null {
  const part = getChild(owner, fields(owner.value).agent_environment ? "agent_environment" : "environment");
  if (typeof part.value !== "string") return part;
  const all = project && getChild(project.config, "environments");
  const names = Object.keys(fields(all?.value));
  if (all && names.includes(part.value)) return getChild(all, part.value);
  const next = all ? suggestName(part.value, names, "environments") : "No .vally.yaml is above this file.";
  return scope.suite.refuse(part.place([]), `there is no environment "${part.value}". ${next}`);
}

function readFiles(owner: SourceValue, scope: Scope): StagedFile[] {
  return listChildren(getChild(owner, "files")).flatMap((part) => {
    const [own, place] = [scope.read(file, part), part.place([])];
    const source = own && scope.find(own.src, part.place(["src"]));
    if (!source) return [];
    if (own.dest_root !== "assets") return [{ source, dest: own.dest, place }];
    scope.loseGraded(place, `${own.src} as an asset outside the workspace, which no run gets.`);
    return [];
  });
}

function readRepository(part: SourceValue, scope: Scope): Staging["repository"] {
  const own = part.value ? scope.read(repository, part) : null;
  if (!own) return undefined;
  scope.lose(part.place([]), "the repository's history: a run gets the files of one commit.");
  scope.loseKeys(part, { sparse: '"sparse": a run gets all the files of the commit.' });
  const { source, url, ref } = own;
  const git = url ?? (source && toRelativePath(scope.folder, resolve(scope.folder, source)));
  if (!git) scope.suite.refuse(part.place([]), '"git" needs "url" or "source". Add one.');
  else if (url || scope.find(git, part.place(["source"]))) return { git, ref };
  return undefined;
}

/** Reads the files that only graders see, as the `hidden` of a command check. */
export function readHiddenFiles(owners: readonly SourceValue[], scope: Scope): CaseInput["files"] {
  const parts = owners.map((owner) => getChild(owner, "grading_environment"));
  const files = parts.flatMap((part) =>
    scope.read(environment.pick({ files: true }), part) ? readFiles(part, scope) : [],
  );
  if (files[0]) scope.lose(files[0].place, "a grader's own files for any grader but run-command.");
  const expanded = expandRoot(files, scope);
  return expanded.length > 0 ? toOverlay(expanded, scope.folder) : undefined;
}
