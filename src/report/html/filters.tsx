// The HTML report's filters: their choices, their form, and the links that lead from a figure to its runs.
import type { ComponentChildren, VNode } from "preact";
import type { Summary } from "../../analysis/summary.ts";
import type { Scope } from "../../model/measure.ts";
import type { Case, Trial } from "../../model/trial.ts";
import { allows } from "../../trial/hypotheses.ts";
import { distinct } from "../../util/lists.ts";
import { escapeControls, joinSome } from "../../util/text.ts";
import { OUTCOME_KINDS, OUTCOME_LABELS } from "./outcomes.ts";
import type { GridCell } from "./selection.ts";

type FilterName = "host" | "arm" | "tag" | "cases" | "outcome";

/** The runs that a figure is about. Of `outcomes`, the first that any of those runs had is asked for. */
export interface RunQuery {
  host: string | null;
  arm: string | null;
  cases?: string | null;
  outcomes: readonly string[];
}

export interface Filters {
  choices: Record<FilterName, string[]>;
  /** Gives the places of some values in a filter's list. An element holds those, since a value may be long. */
  encode(name: FilterName, values: readonly string[]): string;
  /** The `tag` and `cases` choices that a case belongs to. */
  classify(id: string): { tag: string[]; cases: string[] };
  formatQuery(query: RunQuery): string;
}

export const nameSkillCases = (skill: string): string => `of ${skill}`;

/** Names the cases of a gate or a comparison. Null if it is about them all. */
export function nameScope({ cases, tags }: Pick<Scope, "cases" | "tags">): string | null {
  const names = [...(cases ?? []), ...(tags ?? []).map((tag) => `tag ${tag}`)];
  return names.length > 0 ? joinSome(names, 20) : null;
}

export function buildFilters(cells: readonly GridCell[], trial: Trial, summary: Summary): Filters {
  const byId = new Map(trial.cases.map((one) => [one.id, one]));
  const hasSkills = distinct(trial.cases.map(({ skill }) => skill?.name)).length > 1;
  const scopes = [...summary.gates, ...summary.comparisons].filter(({ cases, tags }) => cases || tags);
  const listSets = ({ id, tags, skill }: Case): string[] =>
    distinct([
      hasSkills && skill ? nameSkillCases(skill.name) : null,
      ...scopes.filter((scope) => allows(scope.cases, id) && allows(scope.tags, ...tags)).map(nameScope),
    ]);
  const classify: Filters["classify"] = (id) => {
    const one = byId.get(id);
    return { tag: one?.tags ?? [], cases: one ? listSets(one) : [] };
  };
  const classes = distinct(cells.map((cell) => cell.case)).map(classify);
  const seen = new Set(cells.flatMap(({ outcomes }) => outcomes));
  const choices = {
    host: distinct(cells.map(({ host }) => host)),
    arm: distinct(cells.map(({ arm }) => arm)),
    tag: distinct(classes.flatMap(({ tag }) => tag)).sort(),
    cases: distinct(classes.flatMap(({ cases }) => cases)).sort(),
    outcome: [
      ...Object.keys(OUTCOME_LABELS).filter((value) => seen.has(value)),
      ...Object.keys(OUTCOME_KINDS).flatMap((kind) => [...seen].filter((value) => value.startsWith(`${kind}:`))),
    ],
  };
  const places = new Map(
    Object.entries(choices).flatMap(([name, values]) => values.map((value, index) => [`${name} ${value}`, index + 1])),
  );
  const found = new Set(
    cells.flatMap(({ host, arm, outcomes }) =>
      outcomes.flatMap((outcome) =>
        [
          [host, arm],
          [null, arm],
          [null, null],
        ].map((row) => JSON.stringify([...row, outcome])),
      ),
    ),
  );
  return {
    choices,
    classify,
    encode: (name, values) => values.map((value) => places.get(`${name} ${value}`)).join(" "),
    formatQuery: ({ host, arm, cases, outcomes }) => {
      const outcome = outcomes.find((one) => found.has(JSON.stringify([host, arm, one])));
      const given = Object.entries({ host, arm, cases, outcome }).flatMap(([name, value]) =>
        value ? [[name, escapeControls(value)]] : [],
      );
      return String(new URLSearchParams(given));
    },
  };
}

/** With script off, the link leads to the grids with no filter. */
export function RunsLink(props: { filters: Filters; query: RunQuery; children?: ComponentChildren }): VNode {
  return (
    <a href="#cases" class="runs" data-filter={props.filters.formatQuery(props.query)}>
      {props.children ?? "See the runs"}
    </a>
  );
}

export function FilterForm({ filters: { choices } }: { filters: Filters }): VNode {
  return (
    <form class="filters" aria-label="Filter the cases" autocomplete="off" hidden>
      {Object.entries(choices).map(([name, values]) => (
        <label hidden={values.length < (name === "tag" || name === "cases" ? 1 : 2)}>
          {name}
          <select name={name}>
            <option value="">all</option>
            {values.map((value) => (
              <option value={escapeControls(value)}>{name === "outcome" ? labelOutcome(value) : value}</option>
            ))}
          </select>
        </label>
      ))}
      <label class="search">
        text
        <input type="search" name="text" placeholder="A case, command, file or reason" />
      </label>
      <button type="reset">Clear</button>
      <output aria-live="polite" />
    </form>
  );
}

function labelOutcome(value: string): string {
  const [, kind, name] = /^(\w+):(.*)/s.exec(value) ?? [];
  return kind ? `${OUTCOME_KINDS[kind]}: ${name}` : (OUTCOME_LABELS[value] ?? value);
}
