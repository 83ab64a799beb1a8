// Reads Gemini CLI's chats, which are its transcripts, one for each agent. A reply is written once it is whole, again
// with its calls, and again when they have run. Their results follow in a user message, as in the next request.
import { type Action, type HostEvent, MAIN, type Tokens } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, text, time } from "../../util/json.ts";
import { buildTokens } from "../../wire/tokens.ts";
import { hasFailed, parseAction, parseErrorOutcome } from "./tools.ts";

const BOOKKEEPING = ["$set", "$patch", "$rewindTo"];

export class TranscriptReader {
  readonly #agents = new Map<string, string>();
  readonly #replies = new Set<string>();
  /** Each call's action, or null once it is answered. A compressed or masked history repeats the calls it keeps. */
  readonly #calls = new Map<string, Action | null>();

  read(line: Fields, source: string): HostEvent[] | null {
    if (text(line.sessionId)) {
      this.#agents.set(source, line.kind === "subagent" ? text(line.sessionId) : MAIN);
      return [];
    }
    const agent = this.#agents.get(source);
    if (!agent) return null;
    switch (line.type) {
      case "gemini":
        return this.#readReply(line, agent);
      case "user":
        return this.#readResults(line, agent);
      case "info":
      case "warning":
      case "error":
        return [];
      default:
        return BOOKKEEPING.some((key) => key in line) ? [] : null;
    }
  }

  #readReply(line: Fields, agent: string): HostEvent[] {
    const [id, at, model] = [text(line.id), time(line.timestamp), text(line.model)];
    // A message that the host writes in the model's name has content but no model. An empty reply has neither.
    if (!model && list(line.content).length > 0) return [];
    const events: HostEvent[] = [];
    const isNew = !this.#replies.has(id);
    this.#replies.add(id);
    if (isNew) {
      events.push({ type: "reply", agent, id, at }, { type: "text", agent, text: contentText(line.content) });
      if (model && agent === MAIN) events.push({ type: "model", name: model });
      events.push({ type: "usage", id, tokens: parseTokens(fields(line.tokens)) });
    }
    const calls = list(line.toolCalls).map(fields);
    for (const call of calls) {
      const [key, tool, input] = [`${agent} ${text(call.id)}`, text(call.name), fields(call.args)];
      if (this.#calls.has(key)) continue;
      const action = parseAction(tool, input, text(call.displayName));
      this.#calls.set(key, action);
      events.push({ type: "call", agent, id: key, tool, input, action, at });
    }
    if (isNew) events.push({ type: "reply-end", agent, at });
    // A sub-agent that has handed in its work gets no further request, so it never sees this turn's output.
    if (calls.some(({ name, status }) => name === "complete_task" && status === "success")) {
      const end = Math.max(...calls.map((call) => time(call.timestamp) ?? 0));
      for (const { id, result, status } of calls) {
        const { response } = fields(fields(list(result)[0]).functionResponse);
        const unrun = status === "scheduled" ? { error: "Unauthorized tool call" } : {};
        const answers = this.#readResult(`${agent} ${text(id)}`, { ...unrun, ...fields(response) }, end);
        events.push(...answers.map((answer) => ({ ...answer, output: "" })));
      }
    }
    return events;
  }

  #readResults(line: Fields, agent: string): HostEvent[] {
    return list(line.content).flatMap((part) => {
      const { id, response } = fields(fields(part).functionResponse);
      return response ? this.#readResult(`${agent} ${text(id)}`, fields(response), time(line.timestamp)) : [];
    });
  }

  #readResult(id: string, response: Fields, at: number | null): Extract<HostEvent, { type: "result" }>[] {
    const known = this.#calls.get(id);
    if (known === null) return [];
    this.#calls.set(id, null);
    const action = known ?? { kind: "other" };
    const output = Object.values(response)
      .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
      .join("\n");
    const ran = hasFailed(action, output) ? "failed" : "ok";
    const outcome = "error" in response ? parseErrorOutcome(action, text(response.error)) : ran;
    const background =
      action.kind === "shell" && /^(<untrusted_context>\n)?Command (moved to|is running in) background/.test(output);
    return [{ type: "result", id, outcome, output, at, background }];
  }
}

function parseTokens({ input, cached, output, thoughts }: Fields): Tokens {
  return buildTokens(input, cached, 0, (count(output) ?? 0) + (count(thoughts) ?? 0));
}
