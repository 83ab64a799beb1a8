// Reads turns from the stream alone, for a recording without chats. A reply's results come together at its end, so
// whatever follows a result is the next reply. Outputs are what a person would see, and lack a file's text.
import { type Action, type HostEvent, MAIN } from "../../model/event.ts";
import { type Fields, fields, text, time } from "../../util/json.ts";
import { parseAction, parseErrorOutcome } from "./tools.ts";

/** The prefix of the id of each session that skilltrial starts. It tells the reader that the chats were kept. */
export const SESSION_PREFIX = "5c111a1e-";

export class StreamTurns {
  #replies = 0;
  #isOpen = false;
  readonly #actions = new Map<string, Action>();
  #hasChats = false;

  read(line: Fields): HostEvent[] | null {
    if (line.type === "init") {
      this.#hasChats = text(line.session_id).startsWith(SESSION_PREFIX);
      return [];
    }
    const events = this.#readTurn(line);
    return events && this.#hasChats ? [] : events;
  }

  #readTurn(line: Fields): HostEvent[] | null {
    const [id, at] = [text(line.tool_id), time(line.timestamp)];
    switch (line.type) {
      case "message":
        return line.role === "user"
          ? []
          : [this.#continueReply(at), { type: "text", agent: MAIN, text: text(line.content) }];
      case "tool_use": {
        const [tool, input] = [text(line.tool_name), fields(line.parameters)];
        const action = parseAction(tool, input);
        this.#actions.set(id, action);
        return [this.#continueReply(at), { type: "call", agent: MAIN, id, tool, input, action, at }];
      }
      case "tool_result": {
        this.#isOpen = false;
        const error = text(fields(line.error).message);
        const action = this.#actions.get(id) ?? { kind: "other" };
        const outcome = line.status === "success" ? "ok" : parseErrorOutcome(action, error);
        return [
          { type: "reply-end", agent: MAIN, at },
          { type: "result", id, outcome, output: error || text(line.output), at },
        ];
      }
      default:
        return null;
    }
  }

  #continueReply(at: number | null): HostEvent {
    if (!this.#isOpen) this.#replies++;
    this.#isOpen = true;
    return { type: "reply", agent: MAIN, id: String(this.#replies), at };
  }
}
