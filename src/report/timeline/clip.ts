// Shortens a timeline until it is short enough to read. Each cut says how much it left out.
import { sum } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import type { Timeline, TimelineTurn } from "./model.ts";

/** How many characters of one call's output are kept. Every other bound is derived from this one. */
const USUAL_ROOM = 1200;

/** Checks read the prompt, the answer, the replies and the diff. Such a text stays whole up to `spared` characters. */
export function clipTimeline(whole: Timeline, room = USUAL_ROOM, spared = 0): Timeline {
  const most = (share: number): number => Math.max(2, Math.floor(room / share));
  const cut = (text: string, times = 1): string => cutMiddle(text, room * times, most(120) * times);
  const spare = (text: string, times: number): string => (text.length <= spared ? text : cut(text, times));
  const turns = keepTurns(whole.turns, most(10));
  const [calls, files] = [most(40), most(40)];
  const left = {
    turn: whole.turns.length - turns.length,
    call: sum(turns.map((turn) => Math.max(0, turn.calls.length - calls))),
    "changed file": (whole.diff?.length ?? 0) - files,
  };
  const lacking = Object.entries(left).flatMap(([noun, count]) => (count > 0 ? [plural(count, noun)] : []));
  const note = `Left out for length: ${lacking.join(", ")}. \`skilltrial show --full\` has all.`;
  return {
    ...whole,
    prompt: whole.prompt && spare(whole.prompt, 2),
    turns: turns.map((turn) => ({
      ...turn,
      text: turn.is_answer || turn.replies.length > 0 ? spare(turn.text, 4) : cut(turn.text),
      replies: turn.replies.map((reply) => ({ ...reply, text: spare(reply.text, 2) })),
      calls: turn.calls.slice(0, calls).map((call) => ({ ...call, input: cut(call.input), output: cut(call.output) })),
    })),
    answer: whole.answer && spare(whole.answer, 4),
    diff: whole.diff?.slice(0, files).map((file) => ({ ...file, text: spare(file.text, 6) })) ?? null,
    stderr: whole.stderr && cut(whole.stderr, 2),
    notes: lacking.length > 0 ? [...whole.notes, note] : whole.notes,
  };
}

/** The first and last turns, and every one that a verdict rests on or that the user replied to. */
function keepTurns(turns: readonly TimelineTurn[], most: number): TimelineTurn[] {
  return turns.filter(
    ({ marks, replies }, index) =>
      marks.length + replies.length > 0 || index < most / 2 || index >= turns.length - most / 2,
  );
}

/** Keeps a text's start and its end, since a command's last lines say how it went. */
function cutMiddle(text: string, characters: number, lines: number): string {
  if (text.length <= characters && text.split("\n").length <= lines + 1) return text;
  const [first, last] = [Math.ceil(lines * 0.6), Math.max(1, Math.floor(lines * 0.4))];
  const head = text
    .slice(0, characters * 0.6)
    .split("\n", first)
    .join("\n")
    .replace(/[\ud800-\udbff]$/, "");
  const tail = text
    .slice(-characters * 0.4)
    .split("\n")
    .slice(-last)
    .join("\n")
    .replace(/^[\udc00-\udfff]/, "");
  const gap = text.slice(head.length, text.length - tail.length);
  const gone = gap.split("\n").length - 2;
  const note = `… ${gone > 0 ? plural(gone, "line") : plural(gap.length, "character")} left out …`;
  return gap.length > note.length ? `${head}\n${note}\n${gap.endsWith("\n") ? "" : "…"}${tail}` : text;
}
