// Reads one case's folder. prompt.md overrides case.yaml, and graders/*.md follow the graders that case.yaml lists.
import { basename, join } from "node:path";
import { z } from "zod";
import { parseSkillFile } from "../../../skill/skill-file.ts";
import { fields } from "../../../util/json.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { oneOrMore, path, repeats, seconds, variable, words } from "../../../util/schema-values.ts";
import { parseYaml } from "../../yaml.ts";
import { listVisiblePaths } from "../locate.ts";
import type { Suite } from "../suite.ts";
import { anything, getChild, listChildren, optionalWords, type SourceValue } from "../values.ts";
import { CASE_FILE, PROMPT_FILE } from "./layout.ts";

const top = z.strictObject({
  schema_version: anything,
  name: words.optional(),
  description: anything,
  expected_outcome: anything,
  tags: optionalWords,
  plugins: oneOrMore(path).optional(),
  runs: repeats.optional(),
});

const execution = z.strictObject({
  prompt: words.optional(),
  model: words.optional(),
  max_turns: anything,
  timeout_seconds: seconds.optional(),
  allowed_tools: anything,
  disallowed_tools: anything,
  append_system_prompt: words.optional(),
  env: z.record(variable, z.string()).optional(),
});

const context = z.strictObject({
  scaffold_script: path.optional(),
  history_file: path.optional(),
  add_dirs: oneOrMore(path).optional(),
});

const flat = top.extend(execution.shape).extend(context.shape);
const nested = top.extend({ execution: anything, context: anything, graders: anything });

type Settings = z.infer<typeof flat>;

export interface GraderFile extends SourceValue {
  name: string;
  body: string;
}

export interface CaseFiles {
  id: string;
  folder: string;
  settings: Settings;
  /** Returns the place of a setting or, with no key, of the case. */
  place(key?: keyof Settings): string;
  graders: GraderFile[];
}

/** Returns null after a mistake. */
export function readCase(folder: string, suite: Suite): CaseFiles | null {
  const [casePath, promptPath] = [join(folder, CASE_FILE), join(folder, PROMPT_FILE)];
  const data = isFile(casePath) ? suite.parseFile(casePath) : undefined;
  const page = isFile(promptPath) ? readPage(promptPath, suite) : undefined;
  if (data === null || page === null) return null;
  const name = [page, data].map((part) => fields(part?.value).name).find((one) => typeof one === "string");
  const id = suite.reserveId(name ?? basename(folder));

  const layers = [
    [nested, data],
    [execution, data && getChild(data, "execution")],
    [context, data && getChild(data, "context")],
    [flat, page],
  ] as const;
  const given = layers.flatMap(([schema, part]) => (part?.value ? [{ part, own: suite.read(schema, part, id) }] : []));
  const settings: Settings = Object.assign({}, ...given.map(({ own }) => own), page?.body && { prompt: page.body });
  const first = `${shortPath(page ? promptPath : casePath)}:1`;
  const place = (key?: string): string =>
    (key && given.findLast(({ own }) => own && key in own)?.part.place([key])) || first;

  const listed = (data ? listChildren(getChild(data, "graders")) : []).map(
    (part): GraderFile => ({ ...part, name: String(fields(part.value).name ?? "grader"), body: "" }),
  );
  const visible = listVisiblePaths(join(folder, "graders"));
  const paths = visible.filter((one) => one.endsWith(".md") && isFile(one));
  for (const other of visible.filter((one) => !paths.includes(one)))
    suite.lose(shortPath(other), "what lies among the graders and is no NAME.md file.", id);
  const pages = paths.flatMap((one) => {
    const grader = readPage(one, suite);
    return grader ? [{ ...grader, name: basename(one, ".md") }] : [];
  });
  if (given.some(({ own }) => own === null)) return null;
  if (!settings.prompt)
    return suite.refuse(first, `the case has no prompt. Write it in ${PROMPT_FILE}, or as "execution.prompt".`);
  if (listed.length + paths.length === 0)
    return suite.refuse(first, `the case has no grader. Add graders/NAME.md, or "graders" in ${CASE_FILE}.`);
  return { id, folder, settings, place, graders: [...listed, ...pages] };
}

export function readPage(file: string, suite: Suite): (SourceValue & { body: string }) | null {
  const name = shortPath(file);
  const source = suite.readText(file);
  if (source === null) return null;
  const { header, body } = parseSkillFile(source);
  if (body === source && /^\s*---[ \t]*\n[\w-]+:/.test(source))
    return suite.refuse(`${name}:1`, "its frontmatter is never closed. Add a line of --- after it.");
  // Blank lines replace those above the frontmatter, so that line numbers match the file's.
  const above = source.slice(0, source.indexOf(header)).replace(/[^\n]/g, "");
  const part = suite.parse(() => parseYaml(above + header, name));
  return part && { value: part.value ?? {}, place: part.place, body: body.trim() };
}
