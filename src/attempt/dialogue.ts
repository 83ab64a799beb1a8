// Plays the user's side of a conversation while its host runs: gives the replies, asks the simulated user, and logs both.

import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { HostChannel, UserChannel } from "../hosts/conversation.ts";
import type { ConversationLog, Exchange, JobConversation, UserAnswer } from "../model/conversation.ts";
import type { Question } from "../model/event.ts";
import type { AttemptEnding } from "../model/job.ts";
import { formatQuestions, listExchanges } from "../trace/conversation.ts";
import { sumSpends } from "../trace/cost.ts";
import { findLastMainTurn, type Trace } from "../trace/trace.ts";
import { errorMessage } from "../util/errors.ts";
import { isFields, parseJson } from "../util/json.ts";
import { hasBackground, isIdle } from "./idle-watch.ts";
import { ContentLengthHeaders } from "./lines.ts";

const EXIT_WAIT_MS = 1000;
const IDLE_POLL_MS = 250;

/** Stands for a reply that came too late, because a task in the background had woken the agent by then. */
const OUTDATED = Symbol("outdated");
/** Null if the conversation is over. */
type Reply = string | null | typeof OUTDATED;

/** What a dialogue needs of the run that it is part of. */
export interface DialogueRun {
  /** Resolves to the trace once it holds the agent's last response, or to null if the run is over. */
  review(): Promise<Trace | null>;
  askUser(chat: Exchange[]): Promise<UserAnswer>;
  stop(ending: AttemptEnding, detail?: string): void;
  /** Ends the run for a failure of our own. */
  fail(error: unknown): void;
}

export class Dialogue {
  readonly log: ConversationLog = { replies: [], ending: null };
  readonly #conversation: JobConversation;
  readonly #run: DialogueRun;
  readonly #stdin: Writable;
  readonly #host: HostChannel;
  readonly #headers = new ContentLengthHeaders();
  /** The user answers one thing at a time, though one turn may make several calls that ask. */
  #answering: Promise<unknown> = Promise.resolve();

  constructor(
    conversation: JobConversation,
    converse: (user: UserChannel) => HostChannel,
    stdin: Writable,
    run: DialogueRun,
  ) {
    this.#conversation = conversation;
    this.#run = run;
    this.#stdin = stdin;
    this.#host = converse({
      send: (message) => {
        // Some hosts also end a line at the two separators that JSON leaves as they are.
        const json = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
        if (stdin.writable)
          stdin.write(
            this.#host.hasHeaders ? `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}` : `${json}\n`,
          );
      },
      ask: async (questions) => {
        const reply = await this.#answer(questions);
        return typeof reply === "string" ? reply : new Promise(() => {});
      },
    });
  }

  async begin(prompt: string): Promise<void> {
    try {
      for (let message: string | null = prompt; message !== null; message = await this.#answerTurn())
        await this.#host.say(message);
    } catch (error) {
      // A failed request is best explained by its response, so the run is stopped only once that has been recorded.
      if (await this.#run.review()) this.#run.stop("fault", errorMessage(error));
    }
  }

  /** Resolves once no request to the simulated user is pending, so that the log has all that they used. */
  async finish(): Promise<void> {
    await this.#answering;
  }

  /** Turns a chunk of the host's standard output into one that has a message on each line. */
  toLines(chunk: Buffer): Buffer {
    return this.#host.hasHeaders ? this.#headers.remove(chunk) : chunk;
  }

  /** Passes a line of the host's standard output to its adapter, and returns what the evidence keeps of it. */
  read(line: string): string | null {
    const value = parseJson(line);
    if (!isFields(value)) return line;
    const kept = this.#host.read(value);
    return kept === value ? line : kept && JSON.stringify(kept);
  }

  /** Resolves to the next message, or to null if the conversation is over. */
  async #answerTurn(): Promise<string | null> {
    for (;;) {
      const reply = await this.#answer(null);
      if (reply !== OUTDATED) return reply;
      // The host reports the end of a turn a moment after its last response, so the agent must be idle twice.
      for (let idle = 0; idle < 2; ) {
        await sleep(IDLE_POLL_MS);
        const trace = await this.#run.review();
        if (!trace) return null;
        idle = trace.unansweredNotice || findLastMainTurn(trace)?.calls.length === 0 ? idle + 1 : 0;
      }
    }
  }

  /** `questions` is null at the end of a turn. */
  #answer(questions: Question[] | null): Promise<Reply> {
    const answer = this.#answering
      .then(() => this.#reply(questions))
      .catch((error) => {
        this.#run.fail(error);
        return null;
      });
    this.#answering = answer;
    return answer;
  }

  async #reply(questions: Question[] | null): Promise<Reply> {
    const [log, run] = [this.log, this.#run];
    const trace = await run.review();
    if (!trace) return null;
    if (!questions && (trace.unansweredNotice || trace.end?.fault)) {
      run.stop("fault");
      return null;
    }
    // A task in the background may wake the agent after the user has left.
    if (log.ending) {
      run.stop("answered");
      return null;
    }
    const turn = findLastMainTurn(trace)?.number ?? 0;
    const move = await this.#findMove(trace, questions);
    if (!questions && this.#conversation.user) {
      const now = await run.review();
      if (now && (findLastMainTurn(now)?.number ?? 0) > turn) return OUTDATED;
    }
    if ("reply" in move) {
      log.replies.push({ turn, text: move.reply, via: questions ? "question-tool" : "message" });
      return move.reply;
    }
    Object.assign(log, move);
    if (move.ending === "stopped") run.stop("interrupted");
    else if (move.ending === "failed") run.stop("harness", move.detail);
    else if (questions || move.ending === "cannot-tell") run.stop("answered");
    else void this.#closeInput();
    return null;
  }

  /**
   * Closes the host's input, and gives it a moment to write its totals and exit. Some hosts keep running while one of
   * their MCP servers does, and are then stopped.
   */
  async #closeInput(): Promise<void> {
    this.#stdin.end();
    for (;;) {
      await sleep(EXIT_WAIT_MS, undefined, { ref: false });
      const trace = await this.#run.review();
      if (!trace) return;
      // What still runs in the background may yet wake the agent.
      if (isIdle(trace) && !hasBackground(trace)) this.#run.stop("answered");
    }
  }

  async #findMove(
    trace: Trace,
    questions: Question[] | null,
  ): Promise<{ reply: string } | Pick<ConversationLog, "ending" | "detail">> {
    const [{ replies, user }, log] = [this.#conversation, this.log];
    const reply = replies[log.replies.length];
    if (reply !== undefined) return { reply };
    if (!user) return { ending: "no-reply-left" };
    if (log.replies.length >= replies.length + user.max_replies) return { ending: "max-replies" };
    const chat = listExchanges(trace);
    const last = (chat.at(-1)?.reply === undefined && chat.pop()?.said) || "";
    // The trace's chat lacks a sub-agent's question, and the second of two calls in one turn.
    const asked = formatQuestions(questions ?? []);
    chat.push({ said: last.includes(asked) ? last : `${last}\n\n${asked}`.trim() });
    const { spent, ...move } = await this.#run.askUser(chat);
    if (spent) log.spent = sumSpends([log.spent ?? [], spent].flat());
    return move;
  }
}
