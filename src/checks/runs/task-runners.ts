// Reads what a task runner would run: the scripts of a package.json, and the rules of a Makefile.
import { fields, parseJson, text } from "../../util/json.ts";

/** The scripts that npm and similar package managers run for a subcommand, besides the script of the same name. */
const LIFECYCLE: Record<string, string[]> = {
  t: ["test"],
  i: ["install", "prepare"],
  ci: ["install", "prepare"],
  install: ["prepare"],
  pack: ["prepare"],
  publish: ["prepublishOnly", "pack", "prepare"],
};

export const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;

/** The scripts of a package.json, by name. */
export function readScripts(manifest: string): Map<string, string> {
  const scripts = Object.entries(fields(fields(parseJson(manifest)).scripts));
  return new Map(scripts.map(([name, script]) => [name, text(script)]));
}

/** The names of the scripts that a package manager runs for `name`, in order, whether or not they exist. */
export function listScriptNames(name: string): string[] {
  const others = Object.hasOwn(LIFECYCLE, name) ? (LIFECYCLE[name] ?? []) : [];
  return [name, ...others].flatMap((one) => [`pre${one}`, one, `post${one}`]);
}

/**
 * Returns the recipes that `make` or `just` may run for these words: those of the targets among them, and of all that
 * they depend on. If no word is a known target, it returns the first rule's recipes, or the whole file if a word may be
 * a target that is defined elsewhere.
 */
export function readRecipes(makefile: string, words: readonly string[]): string {
  const source = makefile.replaceAll("\\\n", " ");
  const variables = new Map(
    [...source.matchAll(/^(?:export +)?(\w+) *[:?]*= *(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
  const expand = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (written, name: string) => variables.get(name) ?? written);
  const rules = [...source.matchAll(/^([^\s#:=][^\n:=]*)::?(?!:?=)(.*)((?:\n(?:[ \t#].*|if.*|else.*|endif|$))*)/gm)]
    .map(([, targets = "", needs = "", recipe = ""]) => ({
      targets: expand(targets).trim().split(/\s+/),
      // The rest of the first line holds prerequisites, and a recipe after a semicolon.
      text: expand(`${needs}${recipe}`),
      needs: expand(`${needs} ${recipe.match(/^.*(MAKE|\bmake|\bjust).*$/gm)?.join(" ") ?? ""}`).split(/[\s;]+/),
    }))
    .filter(({ targets }) => !targets[0]?.match(/^\.[A-Z]/));
  const named = words.filter((word) => rules.some(({ targets }) => targets.includes(word)));
  if (named.length === 0 && words.some((word) => /^[a-z][^=]*$/i.test(word))) return expand(source);
  const wanted = new Set(named.length > 0 ? named : rules[0]?.targets);
  // A set's iterator also visits what is added while it runs.
  for (const target of wanted)
    for (const rule of rules) if (rule.targets.includes(target)) for (const need of rule.needs) wanted.add(need);
  const chosen = rules.filter(({ targets }) => targets.some((target) => wanted.has(target) || target.includes("%")));
  return chosen.map((rule) => rule.text).join("\n");
}
