import { type HostEvent, STDERR, STREAM } from "../../model/event.ts";
import type { LineReader } from "../../trace/builder.ts";
import { count, type Fields, fields, parseJson, text } from "../../util/json.ts";
import { Chats } from "./chat.ts";
import { faultOf, noted } from "./faults.ts";
import { StreamTurns } from "./stream.ts";

const NOT_COUNTED = { input: 0, cached: 0, cacheWrite: 0, output: 0 };

/** The chat holds a reply's text whole. Its pieces in the stream could split a secret in two. */
export function condense(line: string, source: string): string {
  if (source === STDERR) return noted(line, Date.now());
  const isMessage = source === STREAM && line.startsWith('{"type":"message"');
  return isMessage ? JSON.stringify({ ...fields(parseJson(line)), content: undefined }) : line;
}

/** The stream has no sub-agents, and not what the model was given. So turns come from the chats, where there are any. */
export function reader(): LineReader {
  const [chats, turns, run] = [new Chats(), new StreamTurns(), new Run()];
  return (line, source) => {
    if (source === STDERR) return run.stderr(line);
    return source === STREAM ? (run.stream(line) ?? turns.read(line)) : chats.read(line, source);
  };
}

/** How the run went. Why it failed is told half in the stream and half on stderr, and either may be read first. */
class Run {
  #failure: string | null = null;
  #lastError = "";
  #status: number | null = null;

  stream(line: Fields): HostEvent[] | null {
    switch (line.type) {
      case "error":
        this.#lastError = text(line.message);
        // It breaks off the reply in which it finds a loop, and that reply's tokens are then in none of its counts.
        return /^Loop detected/.test(this.#lastError) ? [{ type: "usage", id: "loop", tokens: NOT_COUNTED }] : [];
      case "result":
        if (line.status === "success") return [totalOf(fields(line.stats)), { type: "end", fault: null }];
        this.#failure = text(fields(line.error).message) || this.#lastError || "Gemini CLI gave no reason.";
        return [totalOf(fields(line.stats)), ...this.#failed()];
      default:
        return null;
    }
  }

  stderr(line: Fields): HostEvent[] | null {
    if (text(line.notice)) return [{ type: "notice", fault: faultOf(text(line.notice), null), at: count(line.at) }];
    if (!count(line.status)) return null;
    this.#status = count(line.status);
    return this.#failed();
  }

  #failed(): HostEvent[] {
    return this.#failure === null ? [] : [{ type: "end", fault: faultOf(this.#failure, this.#status) }];
  }
}

/** It includes sub-agents and the router. Thoughts show only in the sum. */
function totalOf(stats: Fields): HostEvent {
  const of = (key: string): number => count(stats[key]) ?? 0;
  const input = of("input_tokens");
  const output = Math.max(of("output_tokens"), of("total_tokens") - input);
  return { type: "total", tokens: { input, cached: of("cached"), cacheWrite: 0, output }, cost: null };
}
