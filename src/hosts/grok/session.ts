import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, count, type Fields, fields, text, time } from "../../util/json.ts";
import { Backgrounds } from "../tool-calls.ts";
import { History, type ModelReply } from "./history.ts";
import { actionOf, whyNotRun } from "./tools.ts";

/** One request to the model, and the calls of its reply. */
interface Loop {
  /** When the reply began to come. Null if none did. */
  repliedAt: number | null;
  hasCalls: boolean;
  /** The calls that ran. Those that were refused or malformed are not reported. */
  ran: Map<string, { ok: boolean; at: number | null }>;
  endedAt: number | null;
}

const IGNORED = /^(interjected|(permission|mcp|goal|todo_gate|laziness|yolo)_\w+)$/;

/** One agent's `events.jsonl`: when things happened, and nothing of what was said. */
class Timeline {
  readonly loops: Loop[] = [];
  /** How many lines of the history were there before the prompt. A resumed sub-agent's hold its forerunner's replies. */
  inherited: number | null = null;
  /** Whether the agent has answered its prompt, or given up. */
  isOver = false;
  hasFailed = false;
  /** Whether the last loop made a request. One that stops an agent for repeating itself makes none. */
  #hasAsked = false;

  /** Returns whether the line is of a known kind. */
  read(line: Fields): boolean {
    const at = time(line.ts);
    const last = this.loops.at(-1);
    const open = last?.endedAt === null ? last : undefined;
    switch (line.type) {
      case "turn_started":
        this.inherited ??= count(line.conversation_message_count) ?? 0;
        this.isOver = false;
        break;
      case "loop_started":
        if (open) open.endedAt = at;
        this.loops.push({ repliedAt: null, hasCalls: false, ran: new Map(), endedAt: null });
        this.#hasAsked = false;
        break;
      case "phase_changed":
        this.#hasAsked ||= line.phase === "waiting_for_model";
        break;
      case "first_token":
        // It comes again with each try at a reply, and never for one that has only calls.
        if (open && !open.hasCalls) open.repliedAt = at;
        break;
      case "tool_started":
        if (open) Object.assign(open, { hasCalls: true, repliedAt: open.repliedAt ?? at });
        break;
      case "tool_completed":
        open?.ran.set(text(line.tool_call_id), { ok: line.outcome === "success", at });
        break;
      case "turn_ended":
        // An answer that came in one piece has no first token either.
        if (open && this.#hasAsked && line.outcome === "completed") open.repliedAt ??= at;
        if (open) open.endedAt = at;
        this.isOver = true;
        this.hasFailed ||= line.outcome === "error";
        break;
      default:
        return IGNORED.test(text(line.type));
    }
    return at !== null;
  }
}

const ENDED = /^Background task "([\w-]+)" completed \(exit code: (-?\d+)\)/gm;

interface OpenTurn {
  id: string;
  reply: ModelReply;
  loop: Loop;
  unanswered: Set<string>;
}

/**
 * One agent's turns, from its history and its timeline. Nothing is reported until both files have their part of it, so
 * the order in which the two are read makes no difference.
 */
export class Session {
  readonly #agent: string;
  readonly #history: History;
  readonly #backgrounds = new Backgrounds();
  readonly #timeline = new Timeline();
  /** How many replies and loops have been used. */
  #replies = 0;
  #loops = 0;
  #open: OpenTurn | null = null;

  constructor(agent: string) {
    this.#agent = agent;
    this.#history = new History(agent);
  }

  readHistory(line: Fields): HostEvent[] | null {
    const events = this.#history.read(line);
    return events && [...events, ...this.#exits(line), ...this.#advance()];
  }

  /** It reminds the model of a background command that has ended, in a message of its own or after a result. */
  #exits({ type, content }: Fields): HostEvent[] {
    const ended = type === "assistant" ? [] : [...contentText(content).matchAll(ENDED)];
    return ended.flatMap(([, task = "", code]) => this.#backgrounds.note(task, { ok: code === "0" }));
  }

  readTimeline(line: Fields): HostEvent[] | null {
    return this.#timeline.read(line) ? this.#advance() : null;
  }

  get hasFailed(): boolean {
    return this.#timeline.hasFailed;
  }

  /** Whether the agent is done, and every reply that the timeline tells of has been reported. */
  get isWhole(): boolean {
    const left = this.#timeline.loops.slice(this.#loops);
    const hasAnswered = this.#history.replies[this.#replies - 1]?.calls.length === 0;
    const isOwed = ({ hasCalls, repliedAt }: Loop): boolean => hasCalls || (repliedAt !== null && !hasAnswered);
    return this.#timeline.isOver && this.#open === null && !left.some(isOwed);
  }

  #advance(): HostEvent[] {
    const events: HostEvent[] = [];
    for (;;) {
      if (!this.#open) {
        this.#open = this.#pair();
        if (!this.#open) return events;
        events.push(...this.#begin(this.#open));
      }
      const { loop, unanswered } = this.#open;
      events.push(...this.#results(this.#open));
      // Once the history has moved on, a missing output will not come, and stays as a gap in the trace.
      const isWaiting = unanswered.size > 0 && this.#history.replies.length === this.#replies;
      if (loop.endedAt === null || isWaiting) return events;
      events.push({ type: "reply-end", agent: this.#agent, at: loop.endedAt });
      this.#open = null;
    }
  }

  /** The next reply with its loop. The files share no id for it, so they are matched by order. */
  #pair(): OpenTurn | null {
    const { loops, inherited } = this.#timeline;
    const { replies } = this.#history;
    if (inherited === null) return null;
    while ((replies[this.#replies]?.position ?? inherited) < inherited) this.#replies++;
    const reply = replies[this.#replies];
    if (!reply) return null;
    // A loop whose request failed has no reply.
    const fits = ({ hasCalls, repliedAt, endedAt }: Loop): boolean =>
      hasCalls || (reply.calls.length === 0 && repliedAt !== null && endedAt !== null);
    const index = loops.findIndex((candidate, at) => at >= this.#loops && fits(candidate));
    const found = loops[index];
    if (!found) return null;
    // An empty reply has no first token, and must not take the loop of the next.
    const isOwn = found.hasCalls === reply.calls.length > 0;
    this.#loops = isOwn ? index + 1 : index;
    const loop = isOwn ? found : { ...found, endedAt: found.repliedAt };
    return { id: String(++this.#replies), reply, loop, unanswered: new Set(reply.calls.map(({ id }) => id)) };
  }

  #begin({ id, reply, loop }: OpenTurn): HostEvent[] {
    const [agent, at] = [this.#agent, loop.repliedAt];
    const events: HostEvent[] = [
      { type: "reply", agent, id, at },
      { type: "text", agent, text: reply.text },
    ];
    if (agent === MAIN && reply.model) events.push({ type: "model", name: reply.model });
    for (const [index, input] of reply.searches.entries()) {
      const search = this.#callId(id, `search ${index}`);
      events.push(
        { type: "call", agent, id: search, tool: text(input.tool_type), input, action: { kind: "search" }, at },
        { type: "result", id: search, outcome: "ok", output: "", at },
      );
    }
    for (const { id: call, tool, input } of reply.calls) {
      const action = actionOf(tool, fields(input));
      events.push({ type: "call", agent, id: this.#callId(id, call), tool, input, action, at });
    }
    return events;
  }

  #results({ id, reply, loop, unanswered }: OpenTurn): HostEvent[] {
    return [...unanswered].flatMap((call): HostEvent[] => {
      const [output, ran] = [reply.outputs.get(call), loop.ran.get(call)];
      if (output === undefined || (!ran && loop.endedAt === null)) return [];
      unanswered.delete(call);
      const outcome = ran ? (ran.ok ? "ok" : "failed") : whyNotRun(output);
      const [key, task] = [this.#callId(id, call), /^<task-id>(.+)<\/task-id>\n<task-type>bash</.exec(output)?.[1]];
      return [
        { type: "result", id: key, outcome, output, at: ran?.at ?? loop.endedAt, background: task !== undefined },
        ...(task ? this.#backgrounds.note(task, { call: key }) : []),
      ];
    });
  }

  /** Some providers use the same ids in every reply. */
  #callId(reply: string, call: string): string {
    return `${this.#agent} ${reply} ${call}`;
  }
}
