// The templates of ambient skills, and of prompts that have `vars`.

export type Vars = Readonly<Record<string, string>>;

/** Ours to fill in: where the skill's other files are. */
export const SKILL_DIR = "skill.dir";

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`;
export const VARIABLE_NAME = new RegExp(`^${NAME}$`, "u");
/** `${{ x }}` is GitHub Actions', and whatever is more than a name is some other language's. */
const MARK = new RegExp(String.raw`\\\{\{|(?<![$\{])\{\{[ \t]*(${NAME})[ \t]*\}\}`, "gu");

export interface Use {
  name: string;
  /** From 0. */
  line: number;
}

export function usesIn(template: string): Use[] {
  return template
    .split("\n")
    .flatMap((text, line) => [...text.matchAll(MARK)].flatMap(([, name]) => (name ? [{ name, line }] : [])));
}

/** In one pass, so that a value is never taken for a template. `\{{` gives `{{`. */
export function fill(template: string, vars: Vars): string {
  return template.replace(MARK, (mark, name?: string) => {
    if (name === undefined) return "{{";
    return Object.hasOwn(vars, name) ? (vars[name] ?? "") : mark;
  });
}
