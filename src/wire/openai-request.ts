// Reads what the requests of OpenAI's two formats have in common: content parts, the choice of tool, and the model.
import { type Fields, fields, isFields, list, text } from "../util/json.ts";
import { decodeDataUrl } from "./content.ts";

/** Lists the texts of a message or a result, which is a string or a list of parts. */
export function readParts(content: unknown): string[] {
  return (Array.isArray(content) ? list(content) : [content]).map((part) => {
    if (!isFields(part)) return text(part);
    // Codex hands a sub-agent its task as `encrypted_content`, which only OpenAI's own servers encrypt.
    return text(part.text ?? part.encrypted_content) || decodeDataUrl(part.file_data ?? fields(part.file).file_data);
  });
}

export function isToolForced(choice: unknown): boolean {
  if (!isFields(choice)) return choice === "required";
  if (choice.type === "allowed_tools") return (choice.mode ?? fields(choice.allowed_tools).mode) === "required";
  return choice.type !== "auto" && choice.type !== "none";
}

export const isJsonFormat = (format: unknown): boolean => text(fields(format).type).startsWith("json");

/** On Azure, the path may name a deployment in place of the body's model. */
export function findModel(body: Fields, path: string): string {
  return text(body.model) || (/\/deployments\/([^/]+)\//.exec(path)?.[1] ?? "");
}
