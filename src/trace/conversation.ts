// Reads the chat out of a trace: when the agent handed the conversation back, what it said, and what the user replied.
import type { ConversationLog, Exchange } from "../model/conversation.ts";
import { MAIN, type Question } from "../model/event.ts";
import { clip } from "../util/text.ts";
import { type Call, findAnswerTurn, findLastMainTurn, type Trace, type Turn } from "./trace.ts";

/** Lists the questions that a turn put through its host's question tool. */
function listQuestions({ calls }: Turn): Question[] {
  return calls.flatMap(({ action }) => (action.kind === "question" ? action.questions : []));
}

export function formatQuestions(questions: readonly Question[]): string {
  return questions.map(({ text, options }) => [text, ...options.map((one) => `- ${one}`)].join("\n")).join("\n\n");
}

/** Lists the turns after which the user could speak: those that were answered, and the last. */
export function listHandBacks(trace: Trace): Turn[] {
  const answered = new Set(trace.conversation?.replies.map(({ turn }) => turn));
  const main = trace.turns.filter(({ agent }) => agent === MAIN);
  const last = trace.conversation?.ending ? main.at(-1) : findAnswerTurn(trace);
  return main.filter((turn) => turn === last || answered.has(turn.number));
}

/** Finds the first turn that asked through the question tool, in a run that had no user or on a host that refused it. */
export function findUnheardQuestion({ turns, conversation }: Trace): Turn | null {
  const isUnheard = ({ action, outcome }: Call): boolean =>
    action.kind === "question" && (!conversation || outcome === "failed");
  return turns.find(({ agent, calls }) => agent === MAIN && calls.some(isUnheard)) ?? null;
}

/** Finds the question on which a run ended with nobody to answer it, or one that its host passed on to nobody. */
export function findUnansweredQuestion(trace: Trace): string | null {
  const { conversation, turns } = trace;
  if (conversation?.ending === "done" || !(conversation?.ending || findAnswerTurn(trace))) return null;
  const answered = conversation?.replies.at(-1)?.turn ?? 0;
  const since = turns.filter(({ agent, number }) => agent === MAIN && number > answered);
  const last = since.at(-1);
  const question =
    since.flatMap(listQuestions).at(-1)?.text ?? (last && !last.structured && findClosingQuestion(last.text));
  return question ? clip(question, LONGEST_QUESTION) : null;
}

const LONGEST_QUESTION = 300;
const LIST_ITEM = /^\s*(?:[-*•]|\**\(?\w[.):])\**\s/;

/** Finds a question in the last paragraph of a message, or just before the list of options with which it ends. */
export function findClosingQuestion(message: string): string | null {
  const lines = message
    .slice(-4000)
    .replace(/^```.*?^```/gms, "")
    .trimEnd()
    .split("\n");
  const end = lines.findLastIndex((line) => line.trim() !== "" && !LIST_ITEM.test(line));
  const start = lines.findLastIndex((line, index) => index < end && line.trim() === "");
  const closing = lines
    .slice(start + 1)
    .findLast((line) => /[?؟][*_"”')]*(\s|$)|？/.test(line.replace(/`[^`]*`/g, "")));
  return closing?.trim() ?? null;
}

/** Lists the chat as a user sees it: the main agent's words and questions, and none of its work. */
export function listExchanges({ turns, conversation }: Pick<Trace, "turns" | "conversation">): Exchange[] {
  const exchanges: Exchange[] = [];
  let parts: string[] = [];
  for (const turn of turns.filter(({ agent }) => agent === MAIN)) {
    parts.push(turn.text.trim(), formatQuestions(listQuestions(turn)));
    for (const { text } of conversation?.replies.filter((reply) => reply.turn === turn.number) ?? []) {
      exchanges.push({ said: parts.filter(Boolean).join("\n\n"), reply: text });
      parts = [];
    }
  }
  return parts.length > 0 ? [...exchanges, { said: parts.filter(Boolean).join("\n\n") }] : exchanges;
}

/**
 * Decides how a conversation's run ended. A host reports an end after every turn, so unless that is a fault, the run is
 * over only once the user has ended it.
 */
export function decideConversationEnd({ end }: Trace, { ending }: ConversationLog): Trace["end"] {
  if (end?.fault) return end;
  return ending === "done" || ending === "no-reply-left" || ending === "max-replies" ? { ...end, fault: null } : null;
}

/**
 * Adds the user's side to a trace. A call of the question tool counts as successful once the user has been shown it,
 * even if the run ended there.
 */
export function addConversation(trace: Trace, conversation: ConversationLog): void {
  trace.conversation = conversation;
  const last = conversation.ending && findLastMainTurn(trace);
  if (!last) return;
  for (const call of last.calls) if (call.action.kind === "question") call.outcome ??= "ok";
  if (trace.end) last.endedAt ??= last.startedAt + 1;
}

export function formatChat(chat: readonly Exchange[]): string {
  return chat
    .flatMap(({ said, reply }) => [`Agent: ${said}`, ...(reply === undefined ? [] : [`User: ${reply}`])])
    .join("\n\n");
}
