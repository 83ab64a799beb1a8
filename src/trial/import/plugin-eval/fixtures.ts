// Fills in the `{{file:...}}` of a mock's body. A file that is named by the call's arguments gives one response for each.
import { dirname, join, relative } from "node:path";
import { type Fields, mergeFields } from "../../../util/json.ts";
import { isFile, isFolder, isWithin, shortPath } from "../../../util/paths.ts";
import type { ToolInput } from "../../schema/mocks.ts";
import { listVisiblePaths } from "../locate.ts";
import type { Suite } from "../suite.ts";

const FILE = /\{\{\s*file:\s*((?:\{input\.[\w.-]+\}|[^{}])+?)\s*\}\}/g;
const ARGUMENT = /\{input\.([\w.-]+)\}/;
const MOST_RESPONSES = 5000;

/** Values of arguments, by their dotted paths. */
type Values = Record<string, string>;

/** `key` is the response's key for the body. `page` is the mock's file. */
export function expandFixtures(
  body: string,
  key: "text" | "error",
  page: string,
  suite: Suite,
): NonNullable<ToolInput["responses"]> {
  const [folder, place] = [dirname(page), shortPath(page)];
  const templates = [...body.matchAll(FILE)].map(([, template = ""]) => template);
  let choices: Values[] = [{}];
  for (const template of templates) {
    const top = join(folder, dirname(`${template.split("{")[0]}x`));
    const names = isWithin(top, folder)
      ? listFiles(top, template.split("/").length).map((path) => relative(folder, path))
      : [];
    choices = choices.flatMap((values) => names.flatMap((name) => listFits(join(template), name, values)));
    if (choices.length === 0) suite.refuse(place, `${template} names no file in ${shortPath(folder)}. Check the path.`);
    if (choices.length > MOST_RESPONSES)
      suite.refuse(place, `its files make more than ${MOST_RESPONSES} answers, which is the limit.`);
    if (choices.length === 0 || choices.length > MOST_RESPONSES) return [];
  }
  return choices.map((values) => {
    const read = (_: string, template: string): string => {
      const path = join(
        folder,
        template.replace(RegExp(ARGUMENT, "g"), (_whole, name: string) => values[name] ?? ""),
      );
      suite.filesRead.add(path);
      const content = suite.readText(path) ?? "";
      if (/\{\{\s*input\b/.test(content))
        suite.lose(shortPath(path), "{{input}} in a fixture as plain text: it is filled in.");
      return content;
    };
    const when = Object.entries(values)
      .map(
        ([path, value]) => path.split(".").reduceRight<unknown>((inner, name) => ({ [name]: inner }), value) as Fields,
      )
      .reduce(mergeFields, {});
    return { ...(Object.keys(when).length > 0 && { when }), [key]: body.replace(FILE, read) };
  });
}

function listFiles(folder: string, levels: number): string[] {
  return listVisiblePaths(folder).flatMap((path) =>
    isFile(path) ? [path] : isFolder(path) && levels > 1 ? listFiles(path, levels - 1) : [],
  );
}

/** Lists every way to give the template's arguments values that make `name`. `a-b-c` fits `{x}-{y}` in two ways. */
function listFits(template: string, name: string, values: Values): Values[] {
  const found = ARGUMENT.exec(template);
  if (!found) return template === name ? [values] : [];
  if (!name.startsWith(template.slice(0, found.index))) return [];
  const [whole, key = ""] = found;
  const [rest, after] = [name.slice(found.index), template.slice(found.index + whole.length)];
  const [segment = ""] = rest.split("/");
  return Array.from(segment, (_, index) => segment.slice(0, index + 1))
    .filter((value) => !Object.hasOwn(values, key) || values[key] === value)
    .flatMap((value) => listFits(after, rest.slice(value.length), { ...values, [key]: value }));
}
