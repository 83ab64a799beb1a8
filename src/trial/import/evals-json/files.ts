// Works out where each of an eval's input files comes from, and where in the workspace its prompt expects it.
import { existsSync } from "node:fs";
import { dirname, posix, relative, resolve } from "node:path";
import { SKILL_FILE } from "../../../skill/skill-file.ts";
import { fields, isFields } from "../../../util/json.ts";
import { findCheckout } from "../../../util/paths.ts";
import type { TextInput } from "../../../util/schema-values.ts";
import { toRelativePath } from "../locate.ts";
import { EvalRow, isEmptyValue, toScalarText } from "./row.ts";

/** Matches the prefix that a path has only because the file is stored among the evals. */
const STORE = /^(\.\.\/|\/)*(evals?\/)?((files|fixtures|inputs?)\/)?/;

/** Also returns the prompt. If that names none of the files, a list of them is appended, as other tools do. */
export function placeFiles(
  given: unknown,
  prompt: string,
  base: string,
  skill: string | null,
  leaveOut: (why: string) => void,
): { files: Record<string, TextInput>; prompt: string } {
  const files: Record<string, TextInput> = {};
  const sources = new Map<string, string>();
  const roots = [skill, base, dirname(base), findCheckout(base)].flatMap((root) => root ?? []);
  const items = isFields(given) ? Object.entries(given).map(([path, content]) => ({ path, content })) : [given].flat();
  for (const item of items.filter((one) => !isEmptyValue(one))) {
    const row = new EvalRow(fields(item));
    const path = posix
      .normalize((toScalarText(item) || row.text("path", "name")).replaceAll("\\", "/"))
      .replace(/\/$/, "");
    const content = row.take("content", "contents");
    const source =
      roots.map((root) => resolve(root, path)).find((one) => existsSync(one)) ?? resolve(skill ?? base, path);
    const inSkill = skill === null ? null : relative(skill, source);
    if (typeof content === "string") files[path] = content;
    else if (path === ".") leaveOut(`The file ${JSON.stringify(item)} has no path.`);
    else if (inSkill === SKILL_FILE || (/^(references|scripts)(\/|$)/.test(inSkill ?? "") && !prompt.includes(path)))
      leaveOut("The skill's own files are not put in the workspace, where the baseline would have them too.");
    else sources.set(path, source);
  }
  const words = new Set(
    (prompt.match(/[\p{L}\p{N}_./~@+-]+/gu) ?? []).map((word) => word.replace(/^\.\/|[./]+$/g, "")),
  );
  for (const [path, target] of chooseTargets([...sources.keys()], prompt, [...words]))
    files[target] = { file: toRelativePath(base, sources.get(path) ?? path) };
  const targets = Object.keys(files);
  const isNamed = targets.some(
    (path) => (path.includes(" ") && prompt.includes(path)) || listPathAndParents(path).some((one) => words.has(one)),
  );
  return {
    files,
    prompt: isNamed || targets.length === 0 ? prompt : `${prompt}\n\nInput files: ${targets.join(", ")}`,
  };
}

/** `a/b/c` gives `a/b/c`, `a/b` and `a`. */
const listPathAndParents = (path: string): string[] =>
  path.split("/").map((_, index, parts) => parts.slice(0, parts.length - index).join("/"));

/** Puts each file where the prompt names it. The other files keep their positions relative to those. */
function chooseTargets(paths: readonly string[], prompt: string, words: readonly string[]): Map<string, string> {
  const inside = words.filter((word) => !/^[/~]|\.\.|\/\//.test(word));
  const findInPrompt = (path: string): string | undefined => {
    const name = posix.basename(path);
    const own = inside.filter((word) => `/${path}`.endsWith(`/${word}`)).sort((a, b) => b.length - a.length)[0];
    const isUnique = paths.filter((one) => posix.basename(one) === name).length === 1;
    return (
      (path.includes(" ") && !/^[./]/.test(path) && prompt.includes(path) ? path : undefined) ??
      listPathAndParents(path).flatMap((folder) => (folder.includes("/") && inside.includes(folder) ? path : []))[0] ??
      (isUnique && !own?.includes("/") ? inside.find((word) => word.endsWith(`/${name}`)) : undefined) ??
      (isUnique || own?.includes("/") ? own : undefined)
    );
  };
  const said = new Map(paths.map((path) => [path, findInPrompt(path)]));
  const prefixes = [...said].flatMap(([path, target]) =>
    target && path.endsWith(target) ? path.slice(0, -target.length) : [],
  );
  const bare = paths.map((path) => path.replace(STORE, ""));
  // If all the files are in one folder that the prompt does not name, that folder stands for the workspace.
  const scope = `${bare[0]?.split("/")[0]}/`;
  const isScoped = bare.every((path) => path.startsWith(scope)) && !inside.includes(scope.slice(0, -1));
  const targets = paths.map((path, index): [string, string] => {
    const prefix = prefixes.find((one) => path.startsWith(one));
    const usual = (bare[index] ?? path).slice(isScoped ? scope.length : 0);
    return [path, said.get(path) ?? (prefix === undefined ? usual : path.slice(prefix.length))];
  });
  const collide = new Set(targets.map(([, target]) => target)).size < paths.length;
  return new Map(collide ? paths.map((path) => [path, path.replace(/^(\.\.\/|\/)+/, "")]) : targets);
}
