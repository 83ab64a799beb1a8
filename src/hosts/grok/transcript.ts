// Reads one agent's turns from its session folder, by joining its history to its timeline. Nothing is reported until
// both files have their part of it, so the order in which the two are read makes no difference.
import { randomUUID } from "node:crypto";
import { type HostEvent, MAIN } from "../../model/event.ts";
import { contentText, count, type Fields, fields, list, parseJson, text, time } from "../../util/json.ts";
import { BackgroundCommands } from "../tool-calls.ts";
import { parseAction, parseErrorOutcome } from "./tools.ts";

/** The prefix of the main session's id. Nothing else in a session's files (1.0.41) tells it from a sub-agent's. */
const MAIN_PREFIX = "5c111742";

export const createSessionId = (): string => MAIN_PREFIX + randomUUID().slice(MAIN_PREFIX.length);

/** The session files to read. `updates.jsonl` lags by a line, so it is read only for the main agent's retries. */
export const SESSION_FILES = new RegExp(`(/(chat_history|events)|/${MAIN_PREFIX}[^/]*/updates)\\.jsonl$`);

export function identifyAgent(source: string): string {
  const session = source.split("/").at(-2) ?? "";
  return session.startsWith(MAIN_PREFIX) ? MAIN : session;
}

const ENDED = /^Background task "([\w-]+)" completed \(exit code: (-?\d+)\)/gm;

interface OpenTurn {
  id: string;
  reply: ModelReply;
  loop: Loop;
  unanswered: Set<string>;
}

export class TranscriptReader {
  readonly #agent: string;
  readonly #history: History;
  readonly #backgrounds = new BackgroundCommands();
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
    return events && [...events, ...this.#findExits(line), ...this.#advance()];
  }

  /** Grok tells the model that a background command has ended, in a message of its own or after a result. */
  #findExits({ type, content }: Fields): HostEvent[] {
    const ended = type === "assistant" ? [] : [...contentText(content).matchAll(ENDED)];
    return ended.flatMap(([, task = "", code]) => this.#backgrounds.note(task, { ok: code === "0" }));
  }

  readTimeline(line: Fields): HostEvent[] | null {
    return this.#timeline.read(line) ? this.#advance() : null;
  }

  get hasFailed(): boolean {
    return this.#timeline.hasFailed;
  }

  /** Whether the agent is done, and every reply in the timeline has been reported. */
  get isWhole(): boolean {
    const left = this.#timeline.loops.slice(this.#loops);
    const hasAnswered = this.#history.replies[this.#replies - 1]?.calls.length === 0;
    const isUnreported = ({ hasCalls, repliedAt }: Loop): boolean => hasCalls || (repliedAt !== null && !hasAnswered);
    return this.#timeline.isOver && this.#open === null && !left.some(isUnreported);
  }

  #advance(): HostEvent[] {
    const events: HostEvent[] = [];
    for (;;) {
      if (!this.#open) {
        this.#open = this.#pairNext();
        if (!this.#open) return events;
        events.push(...this.#beginTurn(this.#open));
      }
      const { loop, unanswered } = this.#open;
      events.push(...this.#collectResults(this.#open));
      // Once the history has moved on, a missing output will not come, and stays as a gap in the trace.
      const isWaiting = unanswered.size > 0 && this.#history.replies.length === this.#replies;
      if (loop.endedAt === null || isWaiting) return events;
      events.push({ type: "reply-end", agent: this.#agent, at: loop.endedAt });
      this.#open = null;
    }
  }

  /** Pairs the next reply with its loop. The two files share no id for a reply, so they are matched by order. */
  #pairNext(): OpenTurn | null {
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

  #beginTurn({ id, reply, loop }: OpenTurn): HostEvent[] {
    const [agent, at] = [this.#agent, loop.repliedAt];
    const events: HostEvent[] = [
      { type: "reply", agent, id, at },
      { type: "text", agent, text: reply.text },
    ];
    if (agent === MAIN && reply.model) events.push({ type: "model", name: reply.model });
    for (const [index, input] of reply.searches.entries()) {
      const search = this.#buildCallId(id, `search ${index}`);
      events.push(
        { type: "call", agent, id: search, tool: text(input.tool_type), input, action: { kind: "search" }, at },
        { type: "result", id: search, outcome: "ok", output: "", at },
      );
    }
    for (const { id: call, tool, input } of reply.calls) {
      const action = parseAction(tool, fields(input));
      events.push({ type: "call", agent, id: this.#buildCallId(id, call), tool, input, action, at });
    }
    return events;
  }

  #collectResults({ id, reply, loop, unanswered }: OpenTurn): HostEvent[] {
    return [...unanswered].flatMap((call): HostEvent[] => {
      const [output, ran] = [reply.outputs.get(call), loop.ran.get(call)];
      if (output === undefined || (!ran && loop.endedAt === null)) return [];
      unanswered.delete(call);
      const outcome = ran ? (ran.ok ? "ok" : "failed") : parseErrorOutcome(output);
      const [key, task] = [
        this.#buildCallId(id, call),
        /^<task-id>(.+)<\/task-id>\n<task-type>bash</.exec(output)?.[1],
      ];
      return [
        { type: "result", id: key, outcome, output, at: ran?.at ?? loop.endedAt, background: task !== undefined },
        ...(task ? this.#backgrounds.note(task, { call: key }) : []),
      ];
    });
  }

  /** Makes a call's id unique, since some providers use the same ids in every reply. */
  #buildCallId(reply: string, call: string): string {
    return `${this.#agent} ${reply} ${call}`;
  }
}

/** One request to the model, and the calls of its reply. */
interface Loop {
  /** When the reply began to arrive, or null if none did. */
  repliedAt: number | null;
  hasCalls: boolean;
  /** The calls that ran. Those that were refused or malformed are not reported. */
  ran: Map<string, { ok: boolean; at: number | null }>;
  endedAt: number | null;
}

const IGNORED = /^(interjected|(permission|mcp|goal|todo_gate|laziness|yolo)_\w+)$/;

/** Reads one agent's `events.jsonl`, which says when things happened but not what was said. */
class Timeline {
  readonly loops: Loop[] = [];
  /** How many lines the history had before the prompt. For a resumed sub-agent, those hold earlier replies. */
  inherited: number | null = null;
  /** Whether the agent has answered its prompt, or given up. */
  isOver = false;
  hasFailed = false;
  /** Whether the last loop made a request. A loop that stops an agent for repeating itself makes none. */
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
        // This line comes again with each retry of a reply, and never for a reply that has only calls.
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

interface ModelReply {
  /** The number of the reply's line in the file, from 0. */
  position: number;
  text: string;
  model: string;
  calls: { id: string; tool: string; input: unknown }[];
  /** Each call's output as the model gets it, by the call's id. */
  outputs: Map<string, string>;
  /** Searches that the provider ran while it wrote the reply. */
  searches: Fields[];
}

/** Reads one agent's `chat_history.jsonl`, which holds all that was said but no times. */
export class History {
  readonly replies: ModelReply[] = [];
  readonly #agent: string;
  readonly #known = new Set<string>();
  readonly #injected = new Set<string>();
  #searches: Fields[] = [];
  #position = -1;
  /** Grok (1.0.41) rewrites the file when it compacts, so the replies that it kept are read a second time. */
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
        return line.synthetic_reason ? [] : this.#findInjections(contentText(line.content));
      case "assistant":
        this.#readReply(line);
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

  #readReply(line: Fields): void {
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

  #findInjections(prompt: string): HostEvent[] {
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
