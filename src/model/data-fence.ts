import { hashOf } from "./json.ts";

export interface DataFence {
  /** The name of the blocks' tag, by which the prompt speaks of them. */
  tag: string;
  block(title: string, body: string): string;
}

/**
 * Sets other people's text apart in a prompt. `contents` is all that the blocks will hold: a text cannot hold its own
 * hash, so nothing in it can close a block. And the same contents give the same prompt.
 */
export function dataFence(contents: unknown): DataFence {
  const tag = `data-${hashOf(contents)}`;
  return { tag, block: (title, body) => `<${tag} is=${JSON.stringify(title)}>\n${body}\n</${tag}>` };
}
