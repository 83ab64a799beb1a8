// Renders the HTML report's timelines within the bytes that they share. A timeline is cut only if it does not fit.
import type { RunRecord } from "../../model/record.ts";
import { clipMiddle, plural, shellQuote } from "../../util/text.ts";
import { clipTimeline } from "../timeline/clip.ts";
import type { Timeline } from "../timeline/model.ts";
import type { Selection } from "./selection.ts";
import { renderMarkup } from "./text.tsx";
import { type RunFacts, TimelineView } from "./timeline.tsx";

export type TimelineReader = (record: RunRecord) => Timeline;

/** How many of a run's changed files have a diff. */
export const MOST_FILES = 200;
/** The most bytes of one timeline. A longer one would be slow to open. */
const MOST_BYTES = 2_000_000;
/** How many characters of long timelines may wait in memory for the bytes that the short ones leave. */
const MOST_WAITING = 50_000_000;
/** The rooms that `clipTimeline` is given in turn. */
const ROOMS = [76_800, 19_200, 4800, 2400, 1200, 600, 300, 150, 75];

/** Returns the markup of each selected run's timeline, by the run's id. */
export function fitTimelines({ cells, timelines, bytes }: Selection, read: TimelineReader): Map<string, string> {
  const rendered = new Map<string, string>();
  const waiting: { timeline: Timeline; id: string; size: number; facts: RunFacts }[] = [];
  const share = Math.min(MOST_BYTES, bytes / timelines);
  let [left, held] = [bytes, 0];
  const keep = (id: string, html: string): void => {
    rendered.set(id, html);
    left -= Buffer.byteLength(html);
  };
  for (const { made, has_skill: hasSkill } of cells)
    for (const { record, outcomes } of made.filter(({ shown }) => shown === "timeline")) {
      const [timeline, facts] = [dropLastFiles(read(record)), { hasSkill, outcomes }];
      const whole = renderWithin(share, timeline, facts);
      const size = whole ? 0 : measure(timeline);
      if (whole || held + size > MOST_WAITING) keep(record.id, whole ?? renderShortened(share, timeline, facts));
      else {
        waiting.push({ timeline, id: record.id, size, facts });
        held += size;
      }
    }
  // The shortest go first, so that what each leaves is shared by the longer ones.
  for (const [index, { timeline, id, facts }] of waiting.sort((a, b) => a.size - b.size).entries()) {
    const allowance = Math.min(MOST_BYTES, left / (waiting.length - index));
    keep(id, renderWithin(allowance, timeline, facts) ?? renderShortened(allowance, timeline, facts));
  }
  return rendered;
}

/** Estimates the length of a timeline as JSON. Its texts are counted and not copied, since they can be very long. */
function measure({ prompt, turns, diff, stderr, explanations }: Timeline): number {
  let characters = 0;
  const structure = JSON.stringify([prompt, turns, diff, stderr, explanations], (_, value: unknown) => {
    if (typeof value !== "string") return value;
    characters += value.length;
    return "";
  });
  return structure.length + characters;
}

const formatShow = ({ name }: Timeline): string => `\`skilltrial show RESULTS ${shellQuote(name)} --full\``;

function dropLastFiles(timeline: Timeline): Timeline {
  const { diff, notes } = timeline;
  if (!diff || diff.length <= MOST_FILES) return timeline;
  const note = `This page leaves out the last ${plural(diff.length - MOST_FILES, "changed file")}. ${formatShow(timeline)} has all.`;
  return { ...timeline, diff: diff.slice(0, MOST_FILES), notes: [...notes, note] };
}

function renderWithin(allowance: number, timeline: Timeline, facts: RunFacts, room?: number): string | null {
  // Rendering is the slow part, and markup is seldom shorter than half of the JSON.
  if (measure(timeline) > allowance * 2) return null;
  const html = renderMarkup(<TimelineView timeline={timeline} facts={facts} room={room} />);
  return Buffer.byteLength(html) <= allowance ? html : null;
}

/** Cuts the calls and their output first, and only then what the checks read and what explains them. */
function renderShortened(allowance: number, whole: Timeline, facts: RunFacts): string {
  const note = `This run is too long for the page, and each cut is marked. ${formatShow(whole)} has all.`;
  const timeline = { ...whole, notes: [...whole.notes, note] };
  const shorten = (room: number, spared: number): Timeline => ({
    ...clipTimeline(timeline, room, spared),
    explanations: (whole.explanations ?? []).map((one) => ({
      ...one,
      text: clipMiddle(one.text, Math.max(room * 4, spared)),
    })),
  });
  const rooms = ROOMS.filter((room) => room < allowance);
  const deciding = measure({ ...whole, turns: [], stderr: whole.answer });
  // If those texts would not fit by themselves, the shorter ones among them are still spared.
  const limits = deciding < allowance ? [allowance, allowance / 8, 0] : [allowance / 8, 0];
  for (const spared of limits)
    for (const room of rooms) {
      const html = renderWithin(allowance, shorten(room, spared), facts, spared ? undefined : room);
      if (html) return html;
    }
  const least = Math.min(...ROOMS);
  return renderMarkup(<TimelineView timeline={shorten(least, 0)} facts={facts} room={least} />);
}
