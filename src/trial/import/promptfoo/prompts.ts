// Reads the prompt templates of a promptfoo configuration.
import { basename, resolve } from "node:path";
import { fields, isFields, list, parseJson, text } from "../../../util/json.ts";
import { isFile } from "../../../util/paths.ts";
import { clip } from "../../../util/text.ts";
import { isDataFile } from "../../data-file.ts";
import { getChild, listChildren, type SourceValue } from "../values.ts";
import { type ConfigFiles, isReference } from "./files.ts";
import { catchUnsupported, Unsupported } from "./template.ts";

export interface Prompt {
  template: string;
  /** The names by which a test's `prompts` may select it. */
  labels: string[];
}

export function readPromptTemplates(config: SourceValue, files: ConfigFiles): Prompt[] {
  const part = getChild(config, "prompts");
  // The oldest form maps each file to its label.
  const isMap = isFields(part.value) && !("raw" in part.value || "id" in part.value);
  const given = isMap
    ? Object.entries(fields(part.value)).map(([id, label]) => ({ ...getChild(part, id), value: { id, label } }))
    : listChildren(part);
  return given.flatMap(({ value, place }) => {
    const { raw, id, label, ...others } = fields(value);
    for (const key of Object.keys(others)) files.suite.lose(place([key]), `a prompt's "${clip(key, 60)}".`);
    const labels = [label, id].map(text).filter(Boolean);
    const [source, at] = [text(raw ?? id ?? value), place([])];
    const read = (): Prompt[] => readTemplates(source, at, files).map((template) => ({ template, labels }));
    if (!source.trim())
      files.suite.refuse(at, "a prompt must be text or a file:// path. Put quotes around one that begins with {{.");
    return catchUnsupported(read, (what) => files.suite.lose(at, `the cases of the prompt ${what}`)) ?? [];
  });
}

function readTemplates(given: string, place: string, files: ConfigFiles): string[] {
  const isPath = /^\S+\.\w+$/.test(given) && given.length < 250 && isFile(resolve(files.base, given));
  if (!isReference(given) && !isPath && !/^(exec|langfuse|portkey|helicone):/.test(given))
    return [readUserMessage(parseJson(given), "that is a chat") ?? given];
  return files.paths(given, place).flatMap((path) => {
    if (!isDataFile(path) && !/\.csv$/i.test(path)) {
      const source = files.text(path);
      return (/\.txt$/i.test(path) ? source.split(/^---[ \t]*$/m) : [source]).map((one) => one.trim()).filter(Boolean);
    }
    const message = isDataFile(path) ? readUserMessage(files.data(path)?.value, basename(path)) : null;
    if (message === null) throw new Unsupported(`${basename(path)}, which is not one message.`);
    return [message];
  });
}

/** Returns the text of a chat's one user message, or null if the value is not a chat. */
function readUserMessage(value: unknown, name: string): string | null {
  const messages = list(value).map(fields);
  const [{ role, content } = {}] = messages;
  if (role === undefined) return null;
  if (messages.length === 1 && role === "user" && typeof content === "string") return content;
  throw new Unsupported(`${name}: a run takes one message from the user, and no others.`);
}
