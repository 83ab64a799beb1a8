// The panel of one cell's runs. CSS shows the panel that the address points at, so it opens with script off too.
import type { VNode } from "preact";
import { formatRunName } from "../../model/record.ts";
import { clip, plural, shellQuote } from "../../util/text.ts";
import type { Filters } from "./filters.tsx";
import { ASIDES } from "./outcomes.ts";
import type { GridCell, GridRun } from "./selection.ts";
import { stripCodes } from "./text.tsx";

const COUNTED = { pass: "passed", trigger: "fired", clean: "clean", loaded: "loaded" } as const;

/** A panel links to the first arm, and to this many on each side of its own. */
const NEAR_ARMS = 4;

interface PanelProps {
  cell: GridCell;
  /** The cells of the same case and host, this one included. */
  arms: readonly GridCell[];
  rehearsal: boolean;
  /** The markup of the timelines, by run id. */
  timelines: ReadonlyMap<string, string>;
  filters: Filters;
}

export function Panel({ cell, arms, rehearsal, timelines, filters }: PanelProps): VNode {
  const { id, made, missing } = cell;
  const listed = made.filter(({ shown }) => shown !== null);
  const [first] = listed.filter(({ shown }) => shown === "timeline").sort((a, b) => a.rank - b.rank);
  const withoutTimeline = made.find(({ shown }) => shown !== "timeline");
  return (
    <section
      class="panel"
      id={id}
      tabindex={-1}
      aria-label={`Runs of ${clip(cell.case, 80)}`}
      data-case={arms[0]?.id}
      data-arm={cell.arm}
      data-baseline={!cell.has_skill || undefined}
    >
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
      {arms.length > 1 && <OtherArms cell={cell} arms={arms} />}
      {listed.map((run) => {
        const [html, outcomes] = [timelines.get(run.record.id), filters.encode("outcome", run.outcomes)];
        return html ? (
          <details class="run" id={`run-${run.record.id}`} open={run === first} data-outcome={outcomes}>
            <summary>
              <RunLine run={run} cell={cell} />
            </summary>
            <div class="timeline" dangerouslySetInnerHTML={{ __html: html }} />
          </details>
        ) : (
          <p class="run">
            <RunLine run={run} cell={cell} />
          </p>
        );
      })}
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

function OtherArms({ cell, arms }: Pick<PanelProps, "cell" | "arms">): VNode {
  const place = arms.indexOf(cell);
  const near = arms.filter((_, index) => index === 0 || Math.abs(index - place) <= NEAR_ARMS);
  const hasTimeline = ({ made }: GridCell): boolean => made.some(({ shown }) => shown === "timeline");
  return (
    <nav class="arms" aria-label="The same case in each arm">
      {near.map(({ id, arm, passes, runs }) => (
        <a href={`#${id}`} aria-current={id === cell.id ? "true" : undefined}>
          {arm} <small>{runs > 0 ? `${passes}/${runs}` : "–"}</small>
        </a>
      ))}
      {hasTimeline(cell) && arms.some((other) => other !== cell && hasTimeline(other)) && (
        <a href="#beside" class="beside">
          Side by side
        </a>
      )}
    </nav>
  );
}

/** The frame in which the page's script sets two runs side by side. */
export function ComparePanel({ rehearsal }: { rehearsal: boolean }): VNode {
  return (
    <section class="panel compare" id="beside" tabindex={-1} aria-label="Two runs side by side">
      <header>
        <div>
          <h2>Side by side</h2>
          <p>
            {rehearsal && <b class="tag">Rehearsal</b>} <output />
          </p>
        </div>
        <a href="#_" class="close">
          Close
        </a>
        <div class="sides">
          <select aria-label="The run on the left" />
          <select aria-label="The run on the right" />
        </div>
      </header>
      <div class="timeline" />
    </section>
  );
}

function RunLine({ run: { record, outcome, outcomes }, cell }: { run: GridRun; cell: GridCell }): VNode {
  const { error, status, trigger, reason, checks } = record;
  const check = checks.find(({ pass }) => pass === false) ?? checks.find(({ pass }) => pass === null);
  const unchecked = trigger ?? (outcome === "passed" ? "loaded" : outcome === "unloaded" ? "not loaded" : outcome);
  const word = error ? "error" : status === "timeout" ? "timed out" : cell.measure === "pass" ? outcome : unchecked;
  const loading = cell.measure === "pass" && trigger ? `${trigger}: ${reason}` : reason;
  const asides = Object.entries(ASIDES).filter(([value, label]) => outcomes.includes(value) && label !== word);
  const why = error?.message ?? (check ? `${check.name}: ${check.detail}` : (loading ?? ""));
  return (
    <>
      <i class={outcome} />
      <b>
        {record.repeat}. {word}
      </b>
      {asides.map(([, label]) => (
        <em>{label}</em>
      ))}
      <span class={error || check ? "words" : undefined}>{clip(stripCodes(why), 120)}</span>
    </>
  );
}
