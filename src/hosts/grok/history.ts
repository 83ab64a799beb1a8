import { randomUUID } from "node:crypto";
import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, list, parseJson, text } from "../../util/json.ts";

export interface ModelReply {
  /** Its line in the file, from 0. */
  position: number;
  text: string;
  model: string;
  calls: { id: string; tool: string; input: unknown }[];
  /** By call, as the model gets them. */
  outputs: Map<string, string>;
  /** Searches that the provider ran while it wrote the reply. */
  searches: Fields[];
}

/** One agent's `chat_history.jsonl`: all that was said, and no times. */
export class History {
  readonly replies: ModelReply[] = [];
  readonly #agent: string;
  readonly #known = new Set<string>();
  readonly #injected = new Set<string>();
  #searches: Fields[] = [];
  #position = -1;
  /** Grok (1.0.41) writes the file anew when it compacts, and what it kept comes to us a second time. */
  #isRepeating = false;

  constructor(agent: string) {
    this.#agent = agent;
  }

  read(line: Fields): HostEvent[] | null {
    this.#position++;
    switch (line.type) {
      case "system":
        this.#isRepeating = true;
        if (this.replies.length === 0) this.#position = 0;
        return [];
      case "user":
        return line.synthetic_reason ? [] : this.#injections(contentText(line.content));
      case "assistant":
        this.#reply(line);
        return [];
      case "tool_result": {
        const [id, outputs] = [text(line.tool_call_id), this.replies.at(-1)?.outputs];
        if (!outputs?.has(id)) outputs?.set(id, contentText(line.content));
        return [];
      }
      case "backend_tool_call":
        this.#searches.push(fields(line.kind));
        return [];
      default:
        return line.type === "reasoning" ? [] : null;
    }
  }

  #reply(line: Fields): void {
    const all = list(line.tool_calls)
      .map(fields)
      .map((call) => ({ id: text(call.id), tool: text(call.name), input: parseJson(text(call.arguments)) ?? null }));
    // Where the provider has no structured output of its own, the answer comes as this call.
    const answer = all.findLast(({ tool }) => tool === "StructuredOutput");
    const calls = all.filter(({ tool }) => tool !== "StructuredOutput");
    const said = answer ? JSON.stringify(answer.input) : contentText(line.content);
    const searches = this.#searches.splice(0);
    const key = JSON.stringify([said, calls]);
    this.#isRepeating &&= this.#known.has(key);
    if (this.#isRepeating) return;
    this.#known.add(key);
    const model = text(line.model_id);
    this.replies.push({ position: this.#position, text: said, model, calls, outputs: new Map(), searches });
  }

  #injections(prompt: string): HostEvent[] {
    const added = /<\/user_query>\s*<skill_information>(.*)/s.exec(prompt)?.[1] ?? "";
    return [...added.matchAll(/^<skill name="([^"]+)"[^\n]*(?<!\/)>\n(.*?)(?=^<\/skill>|(?!.))/gms)].flatMap(
      ([, skill = "", body = ""]): HostEvent[] => {
        if (this.#injected.has(skill)) return [];
        this.#injected.add(skill);
        return [{ type: "injection", agent: this.#agent, skill, body }];
      },
    );
  }
}

/** Nothing in a session's files (1.0.41) says that it is a sub-agent's, so we give the main one an id that tells. */
const MARK = "5c111742";

export const mainSessionId = (): string => MARK + randomUUID().slice(MARK.length);

/** Under the sessions folder. `updates.jsonl` lags by a line, and is read only for the main agent's retries. */
export const SESSION_FILES = new RegExp(`(/(chat_history|events)|/${MARK}[^/]*/updates)\\.jsonl$`);

export function agentOf(source: string): string {
  const session = source.split("/").at(-2) ?? "";
  return session.startsWith(MARK) ? MAIN : session;
}
