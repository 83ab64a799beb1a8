// The HTML report's grids of cases, with a tile for each cell and a mark for each run.
import type { VNode } from "preact";
import type { Manifest } from "../../results/manifest.ts";
import { findInvocation } from "../../trial/job.ts";
import { takesCase } from "../../trial/vars.ts";
import { distinct, groupBy } from "../../util/lists.ts";
import { plural, withCommas } from "../../util/text.ts";
import { listShortfalls } from "../sections/triggers.ts";
import { FilterForm, type Filters } from "./filters.tsx";
import { ASIDES } from "./outcomes.ts";
import { PagePart, Prose } from "./parts.tsx";
import type { GridCell, GridOutcome, Selection } from "./selection.ts";

const ASKED = { trigger: "should load", clean: "should not load", loaded: "may load" } as const;

const KEY: Record<GridOutcome | "missing", string> = {
  passed: "passed, fired or clean",
  failed: "failed",
  unloaded: "not loaded, and not expected to be",
  unknown: "unknown",
  error: "error",
  missing: "not run",
};

const MOST_MARKS = 10;
const MANY_ARMS = 8;
const MANY_CELLS = 400;

interface GridProps {
  selection: Selection;
  filters: Filters;
  manifest: Manifest;
  runs: number;
}

export function CasesPart({ selection, filters, manifest, runs }: GridProps): VNode | null {
  const { cells } = selection;
  if (cells.length === 0) return null;
  const marks = new Set(cells.flatMap(listMarks));
  // A baseline's positive run may have been stopped at its moment, or have read a copy of the skill after it.
  const isTimed = cells.some(({ made }) => made.some((run) => run.outcome === "unloaded" && run.record.trigger));
  const key = isTimed ? { ...KEY, unloaded: "not loaded in time, and not expected to be" } : KEY;
  const { choices } = filters;
  return (
    <PagePart id="cases" title="Cases" about="A mark for each run. Open a cell to read its runs, turn by turn.">
      {describeOmissions(selection, runs).map((line) => (
        <Prose kind="bound" text={line} />
      ))}
      <FilterForm filters={filters} />
      <div
        class={`grids ${choices.arm.length <= 3 && choices.host.length > 1 ? "paired" : ""} ${cells.length > MANY_CELLS ? "many" : ""}`}
      >
        {[...groupBy(cells, ({ host }) => host).values()].flatMap(splitByArms).map((own) => (
          <Grid cells={own} filters={filters} manifest={manifest} />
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

type Cells = readonly [GridCell, ...GridCell[]];

/** Where each case has many arms of its own, as in an ablation, one grid would be nearly empty, so each gets a grid. */
function splitByArms(cells: Cells): Cells[] {
  const arms = distinct(cells.map(({ arm }) => arm)).length;
  return arms > MANY_ARMS && arms === cells.length ? [...groupBy(cells, (cell) => cell.case).values()] : [cells];
}

function describeOmissions({ cases, timelines }: Selection, runs: number): string[] {
  return [
    cases.shown < cases.all &&
      `The grids hold ${withCommas(cases.shown)} of ${plural(cases.all, "case")}, those with the most failures. Every figure above counts them all, and \`skilltrial report --format csv\` has every cell.`,
    timelines > 0 &&
      timelines < runs &&
      `This page holds timelines for ${timelines} of ${plural(runs, "run")}, each cell's failures first. \`skilltrial show\` prints any other.`,
  ].filter((line) => line !== false);
}

function listMarks({ made, missing }: GridCell): string[] {
  return [...made.map(({ outcome }) => outcome), ...(missing > 0 ? ["missing"] : [])];
}

/** Says why an arm has no cell for a case. */
function explainBlank({ trial, unasked = [] }: Manifest, { host, case: id }: GridCell, name: string): string {
  if (unasked.some((one) => one.host === host && one.arm === name && one.cases.includes(id))) return "not asked for";
  const [arm, one] = [trial.arms.find((own) => own.name === name), trial.cases.find((own) => own.id === id)];
  if (!arm || !one) return "not in the trial";
  if (!takesCase(arm, one))
    return arm.skills.length === 0 && one.checks.length === 0 ? "no check to compare" : "not this arm's case";
  return findInvocation(one, arm, trial) ? "calls the skill by name" : "not asked for";
}

function Grid(props: { cells: Cells } & Pick<GridProps, "filters" | "manifest">): VNode {
  const { cells, filters, manifest } = props;
  const [{ host }] = cells;
  const arms = distinct(cells.map(({ arm }) => arm));
  const skills = new Map(manifest.trial.cases.map(({ id, skill }) => [id, skill?.name]));
  const hasSkills = distinct([...skills.values()]).length > 1;
  const nameSkill = (id: string): string => (hasSkills && skills.get(id) ? `"${skills.get(id)}" ` : "");
  return (
    <div class="scroll" data-host={filters.encode("host", [host])}>
      <table class="grid">
        <caption>{host}</caption>
        <thead>
          <tr>
            <th scope="col">case</th>
            {arms.map((arm) => (
              <th scope="col" data-arm={filters.encode("arm", [arm])}>
                {arm}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {[...groupBy(cells, (cell) => cell.case).values()].map((own) => (
            <tr
              data-tag={filters.encode("tag", filters.classify(own[0].case).tag)}
              data-cases={filters.encode("cases", filters.classify(own[0].case).cases)}
            >
              <th scope="row">
                <bdi>{own[0].case}</bdi>
                {own[0].measure !== "pass" && <small>{nameSkill(own[0].case) + ASKED[own[0].measure]}</small>}
              </th>
              {arms.map((arm) => {
                const cell = own.find((one) => one.arm === arm);
                return (
                  <td data-arm={filters.encode("arm", [arm])}>
                    {cell ? (
                      <Tile cell={cell} filters={filters} />
                    ) : (
                      <small class="blank">Skipped: {explainBlank(manifest, own[0], arm)}</small>
                    )}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Tile({ cell, filters }: { cell: GridCell; filters: Filters }): VNode {
  const { passes, runs, made, planned, missing, verdicts } = cell;
  const failed = made.filter(({ outcome }) => outcome === "failed").length;
  const shade = failed > 0 ? (failed * 2 > runs ? "most" : "some") : runs > 0 && passes === runs ? "all" : "none";
  // A baseline is expected to miss, so its misses are not listed.
  const listed = cell.has_skill ? verdicts : { ...verdicts, missed: 0 };
  const counted = Object.entries(ASIDES).flatMap(([value, label]) => {
    const count = made.filter(({ outcomes }) => outcomes.includes(value)).length;
    return count > 0 ? `${count} ${label}` : [];
  });
  const asides = [...counted, ...listShortfalls({ ...cell, verdicts: listed, undecided: 0 })].join(", ");
  // Past a few runs, one mark stands for each outcome that occurred.
  const marks =
    planned > MOST_MARKS
      ? distinct(listMarks(cell))
      : [...made.map(({ outcome }) => outcome), ...Array.from({ length: missing }, () => "missing")];
  return (
    <a href={`#${cell.id}`} class={shade} data-outcome={filters.encode("outcome", cell.outcomes)}>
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
