// The part that opens the HTML report of a collection: a row for each skill, and a bar for each theft.
import type { ComponentChildren, VNode } from "preact";
import type { Summary } from "../../analysis/summary.ts";
import { plural } from "../../util/text.ts";
import { MOST_ROWS } from "../sections/lead.ts";
import { buildSkillsSection, describeTheft, describeUntested } from "../sections/skills.ts";
import { type Filters, nameSkillCases, RunsLink } from "./filters.tsx";
import { RUNG_OUTCOMES } from "./outcomes.ts";
import { Folded, PagePart, Prose, Table } from "./parts.tsx";

export function SkillsPart(summary: Summary, filters: Filters): VNode | null {
  // The page has room for every skill, as `--by skill` has.
  const [section] = buildSkillsSection(summary, true);
  if (!section) return null;
  const link = (text: string, line: number, column: number): ComponentChildren => {
    const row = summary.by_skill[line];
    if (!row?.first_failing || section.headings?.[column] !== "fails at") return text;
    const query = { ...row, cases: nameSkillCases(row.skill), outcomes: RUNG_OUTCOMES[row.first_failing] };
    return (
      <RunsLink filters={filters} query={query}>
        {text}
      </RunsLink>
    );
  };
  const sentences = summary.thefts.map(describeTheft(summary));
  return (
    <PagePart id="skills" title={section.title}>
      <Table section={{ ...section, lines: describeUntested(summary, Number.POSITIVE_INFINITY) }} link={link} />
      {sentences.length > 0 && (
        <>
          <Thefts summary={summary} filters={filters} />
          <Folded title="Every theft, with its cases">
            {sentences.map((text) => (
              <Prose text={text} />
            ))}
          </Folded>
        </>
      )}
    </PagePart>
  );
}

function Thefts({ summary: { thefts }, filters }: { summary: Summary; filters: Filters }): VNode {
  const worst = thefts.toSorted((a, b) => b.runs / b.of_runs - a.runs / a.of_runs).slice(0, MOST_ROWS);
  return (
    <figure class="thefts">
      <figcaption>
        Prompts that went to another skill{worst.length < thefts.length && `: the worst ${MOST_ROWS}`}
      </figcaption>
      {worst.map(({ host, arm, skill, taken_by, runs, of_runs }) => (
        <div>
          <p>
            <b>{taken_by}</b> took prompts meant for <b>{skill}</b>{" "}
            <small>
              {arm} on {host}
            </small>
          </p>
          <svg width="100%" height="8" aria-hidden="true">
            <rect width="100%" height="8" rx="4" />
            <rect class="taken" width={`${Math.round((100 * runs) / of_runs)}%`} height="8" rx="4" />
          </svg>
          <RunsLink
            filters={filters}
            query={{ host, arm, cases: nameSkillCases(skill), outcomes: [`taken:${taken_by}`] }}
          >
            {runs} of {plural(of_runs, "run")}
          </RunsLink>
        </div>
      ))}
    </figure>
  );
}
