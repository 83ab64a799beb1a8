import { fields } from "../../model/json.ts";
import { SKILL_DIR, usesIn } from "../../skill/template.ts";
import type { Examined } from "../model.ts";
import { type Document, entryOf } from "./document.ts";
import { note } from "./findings.ts";

/** Only an ambient skill is filled in. Braces in a code sample are some other tool's, unless the name is ours. */
export function judgeTemplate(skill: Examined, document: Document): void {
  const { body, bodyLine } = document;
  if (!body.includes("{{") || fields(entryOf(document, "metadata")?.value).mode === "ambient") return;
  const use = usesIn(prose(body))[0] ?? usesIn(body).find(({ name }) => name === SKILL_DIR);
  if (!use) return;
  note(skill, {
    rule: "template",
    message: `The body has {{${use.name}}}, but only an ambient skill is filled in: the model gets these braces as they are.`,
    line: bodyLine + use.line,
    fix: "Write the value itself, or set metadata.mode to ambient. If the braces are meant, put them in backticks.",
  });
}

/** The same lines, less their code: fenced, indented or in backticks. */
function prose(body: string): string {
  let fence = "";
  const lines = body.split("\n").map((line) => {
    const [, mark = "", rest = ""] = /^[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
    if (fence || mark) {
      if (!fence) fence = mark;
      else if (mark.startsWith(fence) && !rest.trim()) fence = "";
      return "";
    }
    return /^( {4}|\t)(?!\s*([-*+]|\d+[.)]) )/.test(line) ? "" : line.replace(/(?<!`)(`+)(?!`).*?\1/g, "");
  });
  return lines.join("\n");
}
