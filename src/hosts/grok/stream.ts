// Reads turns from the stream alone, for a recording without a session folder. They have no times, outputs are only
// what the stream shows, and whatever comes while a sub-agent is awaited counts as that sub-agent's.
import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, list, text } from "../../util/json.ts";
import { parseAction, parseErrorOutcome } from "./tools.ts";

export class StreamTurns {
  /** The main agent, then each sub-agent that is being awaited. */
  #agents = [MAIN];
  /** A `usage` line follows a reply's text and precedes its calls. */
  #state: "between" | "speaking" | "counted" = "between";
  #replies = 0;
  #agent = MAIN;

  get hasTurns(): boolean {
    return this.#replies > 0;
  }

  noteUsage(): void {
    this.#state = this.#state === "speaking" ? "between" : "counted";
  }

  read(line: Fields): HostEvent[] | null {
    const id = text(line.toolCallId);
    switch (line.type) {
      case "text": {
        const begun = this.#state === "speaking" ? [] : this.#beginReply();
        this.#state = "speaking";
        return [...begun, { type: "text", agent: this.#agent, text: text(line.data) }];
      }
      case "tool_call": {
        const begun = this.#state === "counted" ? this.#beginReply() : [];
        this.#state = "between";
        const [tool, input] = [text(line.toolName), fields(line.rawInput)];
        const action = parseAction(tool, input);
        if (action.kind === "delegate") this.#agents.push(id);
        return [...begun, { type: "call", agent: this.#agent, id, tool, input, action, at: null }];
      }
      case "tool_call_update":
        return line.status === "completed" || line.status === "failed" ? this.#readResult(id, line) : [];
      default:
        return null;
    }
  }

  #beginReply(): HostEvent[] {
    this.#agent = this.#agents.at(-1) ?? MAIN;
    return [
      { type: "reply-end", agent: this.#agent, at: null },
      { type: "reply", agent: this.#agent, id: String(++this.#replies), at: null },
    ];
  }

  #readResult(id: string, line: Fields): HostEvent[] {
    const raw = fields(line.rawOutput);
    const shown = contentText(list(line.content).map((block) => fields(block).content));
    const output = text(raw.output_for_prompt) || shown || Object.values(fields(raw.output)).map(text).join("");
    // A command is `completed` whatever its exit code.
    const isOk = line.status === "completed" && !raw.exit_code;
    const outcome = isOk ? "ok" : line.rawOutput ? "failed" : parseErrorOutcome(output);
    const result: HostEvent = { type: "result", id, outcome, output, at: null };
    if (!this.#agents.includes(id)) return [result];
    this.#agents = this.#agents.filter((agent) => agent !== id);
    return [{ type: "reply-end", agent: id, at: null }, result];
  }
}
