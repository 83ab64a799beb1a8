// The HTML report's grids of cases, with a tile for each cell and a mark for each run, and their filters.
import type { VNode } from "preact";
import { VERDICTS } from "../../model/record.ts";
import type { Case } from "../../model/trial.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { clip, plural, withCommas } from "../../util/text.ts";
import { listShortfalls } from "../sections/triggers.ts";
import { PagePart, Prose } from "./parts.tsx";
import type { GridCell, GridOutcome, Selection } from "./selection.ts";

const ASKED = { trigger: "should load", clean: "should not", loaded: "may load" } as const;

const KEY: Record<GridOutcome | "missing", string> = {
  passed: "passed, fired or clean",
  failed: "failed",
  unloaded: "not loaded, and not expected to be",
  unknown: "unknown",
  error: "error",
  missing: "not run",
};

const MOST_MARKS = 10;
const MANY_CELLS = 400;

interface GridProps {
  selection: Selection;
  cases: ReadonlyMap<string, Case>;
  runs: number;
}

export function CasesPart({ selection, cases, runs }: GridProps): VNode | null {
  const { cells } = selection;
  if (cells.length === 0) return null;
  const marks = new Set(cells.flatMap(listMarks));
  const outcomes = new Set(cells.flatMap(listOutcomes));
  // A baseline's positive run may have been stopped at its moment, or have read a copy of the skill after it.
  const isTimed = cells.some(({ made }) => made.some((run) => run.outcome === "unloaded" && run.record.trigger));
  const key = isTimed ? { ...KEY, unloaded: "not loaded in time, and not expected to be" } : KEY;
  const choices = {
    host: distinct(cells.map(({ host }) => host)),
    arm: distinct(cells.map(({ arm }) => arm)),
    tag: distinct(cells.flatMap((cell) => cases.get(cell.case)?.tags ?? [])).sort(),
    outcome: distinct([...Object.keys(KEY), "timeout", ...VERDICTS]).filter((one) => outcomes.has(one)),
  };
  return (
    <PagePart id="cases" title="Cases" about="A mark for each run. Open a cell to read its runs, turn by turn.">
      {describeOmissions(selection, runs).map((line) => (
        <Prose kind="bound" text={line} />
      ))}
      <form class="filters" aria-label="Filter the cases" hidden>
        {Object.entries(choices).map(([name, values]) => (
          <label hidden={values.length < (name === "tag" ? 1 : 2)}>
            {name}
            <select name={name}>
              <option value="">all</option>
              {values.map((value) => (
                <option value={value}>
                  {name === "outcome" && value === "unloaded" ? "no load expected" : clip(value, 40)}
                </option>
              ))}
            </select>
          </label>
        ))}
        <label class="search">
          text
          <input type="search" name="text" placeholder="A case, command, file or reason" autocomplete="off" />
        </label>
        <button type="reset">Clear</button>
        <output aria-live="polite" />
      </form>
      <div
        class={`grids ${choices.arm.length <= 3 && choices.host.length > 1 ? "paired" : ""} ${cells.length > MANY_CELLS ? "many" : ""}`}
      >
        {[...groupBy(cells, ({ host }) => host).values()].map((own) => (
          <Grid cells={own} cases={cases} />
        ))}
      </div>
      <ul class="key">
        {Object.entries(key).map(
          ([mark, meaning]) =>
            marks.has(mark) && (
              <li>
                <i class={mark} /> {meaning}
              </li>
            ),
        )}
      </ul>
    </PagePart>
  );
}

function describeOmissions({ cases, timelines }: Selection, runs: number): string[] {
  return [
    cases.shown < cases.all &&
      `The grids hold ${withCommas(cases.shown)} of ${plural(cases.all, "case")}, those with most failures first. Every figure above counts them all, and \`skilltrial report --format csv\` has every cell.`,
    timelines > 0 &&
      timelines < runs &&
      `This page holds timelines for ${timelines} of ${plural(runs, "run")}, each cell's failures first. \`skilltrial show\` prints any other.`,
  ].filter((line) => line !== false);
}

function listMarks({ made, missing }: GridCell): string[] {
  return [...made.map(({ outcome }) => outcome), ...(missing > 0 ? ["missing"] : [])];
}

/** The values by which the outcome filter finds a cell. */
function listOutcomes(cell: GridCell): string[] {
  const verdicts = VERDICTS.filter((verdict) => cell.verdicts[verdict] > 0);
  return distinct([...listMarks(cell), ...(cell.timeouts > 0 ? ["timeout"] : []), ...verdicts]);
}

function Grid({ cells, cases }: { cells: readonly [GridCell, ...GridCell[]]; cases: GridProps["cases"] }): VNode {
  const [{ host }] = cells;
  const arms = distinct(cells.map(({ arm }) => arm));
  return (
    <div class="scroll" data-host={host}>
      <table class="grid">
        <caption>{host}</caption>
        <thead>
          <tr>
            <th scope="col">case</th>
            {arms.map((arm) => (
              <th scope="col" data-arm={arm}>
                {clip(arm, 32)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...groupBy(cells, (cell) => cell.case).values()].map((own) => (
            <tr data-tags={(cases.get(own[0].case)?.tags ?? []).map((tag) => `${tag}\n`).join("")}>
              <th scope="row">
                {clip(own[0].case, 80)}
                {own[0].measure !== "pass" && <small>{ASKED[own[0].measure]}</small>}
              </th>
              {arms.map((arm) => {
                const cell = own.find((one) => one.arm === arm);
                return <td data-arm={arm}>{cell && <Tile cell={cell} />}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Tile({ cell }: { cell: GridCell }): VNode {
  const { passes, runs, made, planned, missing, verdicts } = cell;
  const failed = made.filter(({ outcome }) => outcome === "failed").length;
  const shade = failed > 0 ? (failed * 2 > runs ? "most" : "some") : runs > 0 && passes === runs ? "all" : "none";
  // A baseline is expected to miss, so its misses are not listed.
  const listed = cell.has_skill ? verdicts : { ...verdicts, missed: 0 };
  const asides = listShortfalls({ ...cell, verdicts: listed, undecided: 0 }).join(", ");
  // Past a few runs, one mark stands for each outcome that occurred.
  const marks =
    planned > MOST_MARKS
      ? distinct(listMarks(cell))
      : [...made.map(({ outcome }) => outcome), ...Array.from({ length: missing }, () => "missing")];
  return (
    <a href={`#${cell.id}`} class={shade} data-outcomes={listOutcomes(cell).join(" ")}>
      <b>{runs > 0 ? `${passes}/${runs}` : "–"}</b>
      <span class="marks">
        {marks.map((mark) => (
          <i class={mark} />
        ))}
      </span>
      {asides && <small>{asides}</small>}
    </a>
  );
}
