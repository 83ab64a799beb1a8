// Part of the bridge. In a conversation, it takes the answers to the question tool from standard input.
import { createInterface } from "node:readline";
import type { Fields } from "../../util/json.ts";

/** The ACP notification that carries an answer. OpenCode reads the same input, and ignores it. */
export const ANSWER_METHOD = "_run/answer";

/** The client that OpenCode gives a plugin has no method for questions, so its plain HTTP client is used. */
export interface PluginInput {
  client: { _client: { post(request: { url: string; body: Fields }): Promise<unknown> } };
}

export function passAnswersOn({ client }: PluginInput): void {
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (!line.startsWith(`{"method":"${ANSWER_METHOD}"`)) return;
    const { params } = JSON.parse(line);
    void client._client.post({ url: `/question/${params.id}/reply`, body: { answers: params.answers } });
  });
}
