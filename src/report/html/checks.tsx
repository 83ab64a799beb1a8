// The HTML report's table of every check and observation, even those that no run has reached.
import type { ComponentChildren, VNode } from "preact";
import type { Summary } from "../../analysis/summary.ts";
import type { Trial } from "../../model/trial.ts";
import { escapeControls } from "../../util/text.ts";
import { buildSection, listColumnsFrom } from "../sections/section.ts";
import { type Filters, RunsLink } from "./filters.tsx";
import { PagePart, Table } from "./parts.tsx";

const MOST_FIGURES = 6000;

export function ChecksPart(props: { summary: Summary; trial: Trial; filters: Filters }): VNode | null {
  const { trial, filters } = props;
  const { rows, cells } = props.summary;
  const planned = new Set(cells.map((cell) => cell.case));
  const dimensions = new Map<string, string>();
  for (const { id, checks } of trial.cases)
    for (const { name, dimension } of checks)
      if (!dimensions.has(name) && planned.has(id)) dimensions.set(name, dimension);
  const tallies = rows.map(({ checks: own }) => new Map(own.map((one) => [one.name, one])));
  const figure = (hits = 0, runs = 0, unknown = 0): string =>
    (runs > 0 ? `${hits}/${runs}` : "–") + (unknown > 0 ? ` (${unknown} unknown)` : "");
  const headings = ["name", "kind", ...rows.map(({ arm, host }) => `${arm}\n${host}`)];
  const [table] = buildSection({
    title: "Checks",
    headings,
    rows: [
      ...[...dimensions].map(([name, dimension]) => [
        escapeControls(name),
        dimension,
        ...tallies.map((own) => figure(own.get(name)?.passed, own.get(name)?.measured, own.get(name)?.unknown)),
      ]),
      ...(trial.observe ?? []).map(({ name }) => [
        escapeControls(name),
        "observed",
        ...rows.map(({ followed }) => {
          const own = followed.find((one) => one.name === name);
          return figure(own?.hits, own?.runs, own?.unknown);
        }),
      ]),
    ],
    right: listColumnsFrom(2, headings),
    most: Math.min(500, Math.ceil(MOST_FIGURES / headings.length)),
  });
  if (!table) return null;
  const names = [...dimensions.keys()];
  const link = (text: string, line: number, column: number): ComponentChildren => {
    const [row, own] = [rows[column - 2], tallies[column - 2]?.get(names[line] ?? "")];
    if (!row || !own || own.passed === own.measured) return text;
    return (
      <RunsLink filters={filters} query={{ host: row.host, arm: row.arm, outcomes: [`check:${own.name}`] }}>
        {text}
      </RunsLink>
    );
  };
  return (
    <PagePart id="checks" title="Checks" about="The runs in which each held. An observation never affects a pass.">
      <Table section={table} link={link} />
    </PagePart>
  );
}
