import { sum } from "../../util/lists.ts";
import { plural } from "../../util/text.ts";
import type { Timeline, TimelineTurn } from "./model.ts";

/** The characters that are kept of one call's output. Every other bound follows from it. */
export const USUAL_ROOM = 1200;

/** A timeline that is short enough to read. Each cut says what it took. */
export function clipTimeline(whole: Timeline, room = USUAL_ROOM): Timeline {
  const most = (share: number): number => Math.max(2, Math.floor(room / share));
  const cut = (text: string, times = 1): string => excerpt(text, room * times, most(120) * times);
  const turns = keptTurns(whole.turns, most(10));
  const [calls, files] = [most(40), most(40)];
  const left = {
    turn: whole.turns.length - turns.length,
    call: sum(turns.map((turn) => Math.max(0, turn.calls.length - calls))),
    "changed file": (whole.diff?.length ?? 0) - files,
  };
  const lacking = Object.entries(left).flatMap(([noun, count]) => (count > 0 ? [plural(count, noun)] : []));
  return {
    ...whole,
    prompt: whole.prompt && cut(whole.prompt, 2),
    turns: turns.map((turn) => ({
      ...turn,
      text: cut(turn.text, turn.is_answer ? 4 : 1),
      calls: turn.calls.slice(0, calls).map((call) => ({ ...call, input: cut(call.input), output: cut(call.output) })),
    })),
    answer: whole.answer && cut(whole.answer, 4),
    diff: whole.diff?.slice(0, files).map((file) => ({ ...file, text: cut(file.text, 6) })) ?? null,
    stderr: whole.stderr && cut(whole.stderr, 2),
    notes: [
      ...whole.notes,
      ...(lacking.length > 0
        ? [`Left out for length: ${lacking.join(", ")}. \`skilltrial show --full\` has all.`]
        : []),
    ],
  };
}

/** The first and last turns, and every one that a verdict rests on. */
function keptTurns(turns: readonly TimelineTurn[], most: number): TimelineTurn[] {
  return turns.filter(({ marks }, index) => marks.length > 0 || index < most / 2 || index >= turns.length - most / 2);
}

/** Its start and its end, since a command says last how it went. */
function excerpt(text: string, characters: number, lines: number): string {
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
