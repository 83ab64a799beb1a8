// Rewrites the relative paths in a trial file or a case, so that they hold from another folder.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isFields, mapValues } from "../util/json.ts";
import { isSkill, toRelativePath } from "./import/locate.ts";
import { mapMockPaths } from "./mocks.ts";

const PATHS = /^(files|workspace|solution|hidden|output_schema|schema|hooks|mcp|plugins|guard|withhold)$/;
/** These keys take `{ file }`. Elsewhere `file` is a check, whose path is in the run's workspace. */
const TEXTS = /^(prompt|instructions|prompt_prefix|question|contains|excludes)$/;
/** The user chooses the keys of these maps, so those keys say nothing about paths. */
const MAPS_OF_TEXTS = /^(files|solution|hidden|vars|stubs)$/;
const MAPS_OF_PARTS = /^(arms|observe)$/;
/** These keys hold data, names or paths in the run's workspace, so a map under them is left as it is. */
const KEPT =
  /^(sees|script|output_schema|schema|hooks|mcp|env|settings|model|effort|(never_)?loads|with|query|headers|body)$/;

/** `part` is a trial file or a case, with paths relative to `from`. */
export function rebasePaths<T>(part: T, from: string, to: string): T {
  const rebasePath = (path: string): string => (/^~(\/|$)/.test(path) ? path : toRelativePath(to, resolve(from, path)));
  const isPath = (value: string, key: string): boolean => {
    if (key === "skill" || key === "skills") return /^\.|\//.test(value) || isSkill(resolve(from, value));
    return key === "git" || key === "library" ? existsSync(resolve(from, value)) : PATHS.test(key);
  };
  const walk = (value: unknown, key: string): unknown => {
    if (typeof value === "string") return isPath(value, key) ? rebasePath(value) : value;
    if (Array.isArray(value)) return value.map((item) => walk(item, key));
    if (key === "mocks") return mapMockPaths(value, rebasePath);
    if (!isFields(value) || KEPT.test(key)) return value;
    if (TEXTS.test(key)) return { file: walk(value.file, "files") };
    if (key === "solution" && typeof value.run === "string" && "files" in value)
      return { ...value, files: walk(value.files, "files") };
    if (MAPS_OF_TEXTS.test(key)) return mapValues(value, (item) => walk(item, "prompt"));
    if (MAPS_OF_PARTS.test(key)) return mapValues(value, (item) => walk(item, ""));
    if (key === "sandbox")
      return mapValues(value, (item, name) => (/^(workspace|network)$/.test(name) ? item : walk(item, "files")));
    const hasPath = /^(workspace|skills|plugins)$/.test(key) && !value.git;
    return mapValues(value, (item, name) => walk(item, hasPath && name === "path" ? key : name));
  };
  return walk(part, "") as T;
}
