// The panel of one cell's runs. CSS shows the panel that the address points at, so it opens with script off too.
import type { VNode } from "preact";
import { formatRunName, type RunRecord } from "../../model/record.ts";
import { clip, plural, shellQuote } from "../../util/text.ts";
import { clipTimeline, USUAL_ROOM } from "../timeline/clip.ts";
import type { Timeline } from "../timeline/model.ts";
import { renderMarkup } from "./parts.tsx";
import type { GridCell, GridRun } from "./selection.ts";
import { TimelineView } from "./timeline.tsx";

const COUNTED = { pass: "passed", trigger: "fired", clean: "clean", loaded: "loaded" } as const;

export type TimelineReader = (record: RunRecord) => Timeline;

interface PanelProps {
  cell: GridCell;
  rehearsal: boolean;
  timelineOf: TimelineReader | null;
  /** The bytes that one timeline may take. */
  allowance: number;
}

export function Panel({ cell, rehearsal, timelineOf, allowance }: PanelProps): VNode {
  const { id, made, missing } = cell;
  const listed = made.filter(({ shown }) => shown !== null);
  const [first] = listed.filter(({ shown }) => shown === "timeline").sort((a, b) => a.rank - b.rank);
  const withoutTimeline = made.find(({ shown }) => shown !== "timeline");
  return (
    <section class="panel" id={id} tabindex={-1} aria-label={`Runs of ${clip(cell.case, 80)}`}>
      <header>
        <div>
          <h2>{clip(cell.case, 200)}</h2>
          <p>
            {rehearsal && <b class="tag">Rehearsal</b>} {cell.arm} on {cell.host} · {cell.passes}/{cell.runs}{" "}
            {COUNTED[cell.measure]}
            {missing > 0 && ` · ${missing} not run`}
          </p>
        </div>
        <a href="#_" class="close">
          Close
        </a>
      </header>
      {listed.map((run) =>
        run.shown === "timeline" && timelineOf ? (
          <details class="run" id={`run-${run.record.id}`} open={run === first}>
            <summary>
              <RunLine run={run} cell={cell} />
            </summary>
            <div
              class="timeline"
              dangerouslySetInnerHTML={{ __html: renderToFit(timelineOf(run.record), allowance) }}
            />
          </details>
        ) : (
          <p class="run">
            <RunLine run={run} cell={cell} />
          </p>
        ),
      )}
      {withoutTimeline && (
        <p class="legend">
          {listed.length < made.length && `${plural(made.length - listed.length, "run")} not listed. `}
          For a timeline that is not here:{" "}
          <code>skilltrial show RESULTS {shellQuote(formatRunName(withoutTimeline.record))}</code>
        </p>
      )}
    </section>
  );
}

function RunLine({ run: { record, outcome }, cell }: { run: GridRun; cell: GridCell }): VNode {
  const { error, status, trigger, reason, checks } = record;
  const check = checks.find(({ pass }) => pass === false) ?? checks.find(({ pass }) => pass === null);
  const unchecked = trigger ?? (outcome === "passed" ? "loaded" : outcome === "unloaded" ? "not loaded" : outcome);
  const word = error ? "error" : status === "timeout" ? "timed out" : cell.measure === "pass" ? outcome : unchecked;
  const loading = cell.measure === "pass" && trigger ? `${trigger}: ${reason}` : reason;
  return (
    <>
      <i class={outcome} />
      <b>
        {record.repeat}. {word}
      </b>
      <span>{clip(error?.message ?? (check ? `${check.name}: ${check.detail}` : (loading ?? "")), 120)}</span>
    </>
  );
}

const LEAST_ROOM = 75;

/** Renders a timeline, clipping it harder until it fits, so that a few long runs cannot make the page heavy. */
function renderToFit(timeline: Timeline, allowance: number): string {
  for (let room = USUAL_ROOM; ; room /= 2) {
    const [clipped, isLast] = [clipTimeline(timeline, room), room <= LEAST_ROOM];
    // Rendering is the slow part, and markup is seldom shorter than the JSON.
    if (!isLast && Buffer.byteLength(JSON.stringify(clipped.turns)) > allowance) continue;
    const html = renderMarkup(<TimelineView timeline={clipped} room={room} />);
    if (isLast || Buffer.byteLength(html) <= allowance) return html;
  }
}
