// Marks the parts of a prompt that a model must treat as data, and not as instructions.
import { hashJson } from "./json.ts";

/**
 * Wraps other people's text in tagged blocks, so that a prompt can tell the model that it is only data. `contents` is
 * everything that the blocks will hold, and the tag is its hash. A text cannot contain its own hash, so it cannot close
 * its block, and equal contents still give equal prompts.
 */
export function createDataFence(contents: unknown): { tag: string; block(title: string, body: string): string } {
  const tag = `data-${hashJson(contents)}`;
  return { tag, block: (title, body) => `<${tag} is=${JSON.stringify(title)}>\n${body}\n</${tag}>` };
}
