import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, type Fields, fields, text } from "../../model/json.ts";
import { Backgrounds } from "../shell.ts";
import { actionOf, whyNotRun } from "./actions.ts";
import { History, type ModelReply } from "./history.ts";
import { type Loop, Timeline } from "./timeline.ts";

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
