// The body of the HTML report: its masthead, its navigation and its parts in order.
import type { VNode } from "preact";
import type { Summary } from "../../analysis/summary.ts";
import type { Results } from "../../results/read.ts";
import { VERSION } from "../../util/package.ts";
import { buildSections } from "../sections/index.ts";
import {
  buildComparisonsSection,
  buildGatesSection,
  buildHeading,
  buildLadderSection,
  REHEARSAL,
  TONES,
} from "../sections/lead.ts";
import { buildRatesSection } from "../sections/rates.ts";
import { buildSkillsSection } from "../sections/skills.ts";
import { ChecksPart } from "./checks.tsx";
import { ComparisonsPart } from "./comparisons.tsx";
import { CostPart } from "./cost.tsx";
import { type Filters, RunsLink } from "./filters.tsx";
import { CasesPart } from "./grid.tsx";
import { Answers, GatesPart, LadderPart, Warnings } from "./lead.tsx";
import { UNFINISHED } from "./outcomes.ts";
import { Badge, Folded, PagePart, Table } from "./parts.tsx";
import { RatesPart } from "./rates.tsx";
import type { Selection } from "./selection.ts";
import { SkillsPart } from "./skills.tsx";

const GATED = {
  passed: "All gates hold",
  failed: "A gate failed",
  inconclusive: "A gate is inconclusive",
  incomplete: "Incomplete",
};

export function renderBody(results: Results, summary: Summary, selection: Selection, filters: Filters): VNode {
  const { manifest, records } = results;
  const { title, scope } = buildHeading(summary);
  const state = summary.complete ? summary.gated : "incomplete";
  const drawn = [buildSkillsSection, buildLadderSection, buildGatesSection, buildComparisonsSection, buildRatesSection]
    .flatMap((make) => make(summary))
    .map((one) => one.title);
  const { lead, details } = buildSections(summary);
  const parts = {
    skills: SkillsPart(summary, filters),
    ladder: LadderPart(summary, filters, selection),
    warnings: Warnings(summary),
    gates: GatesPart(summary, filters),
    comparisons: ComparisonsPart(summary, filters),
    rates: RatesPart(summary, filters),
    others: lead
      .filter((one) => !drawn.includes(one.title))
      .map((one, index) => (
        <PagePart id={`table-${index + 1}`} title={one.title}>
          <Table section={one} />
        </PagePart>
      )),
    cost: CostPart(summary),
    cases: CasesPart({ selection, filters, manifest, runs: records.length }),
    checks: ChecksPart({ summary, trial: manifest.trial, filters }),
    details: details.length > 0 && (
      <PagePart id="details" title="Details">
        {details.map((one) => (
          <Folded title={one.title}>
            <Table section={one} />
          </Folded>
        ))}
      </PagePart>
    ),
  };
  const linked = Object.entries(parts).filter(([name, part]) => part && name !== "warnings" && name !== "others");
  const day = manifest.batches.at(-1)?.started?.slice(0, 10);
  return (
    <>
      {summary.rehearsal && <aside class="rehearsal">{REHEARSAL}</aside>}
      <main>
        <header class="masthead">
          <p class="eyebrow">skilltrial report{day && ` · ${day}`}</p>
          <h1>{title}</h1>
          {state && (
            <p class={`state verdict ${TONES[state]}`}>
              <Badge tone={TONES[state]} />
              {state === "incomplete" ? (
                <RunsLink filters={filters} query={{ host: null, arm: null, outcomes: UNFINISHED }}>
                  {GATED[state]}
                </RunsLink>
              ) : (
                <a href="#gates">{GATED[state]}</a>
              )}
              {state === "passed" && summary.gates.some(({ unasked }) => unasked > 0) && ", on the cases that were run"}
            </p>
          )}
          <p class="scope">{scope}</p>
          <nav aria-label="Sections">
            {linked.map(([name]) => (
              <a href={`#${name}`}>{name}</a>
            ))}
            <button type="button" id="theme" hidden />
          </nav>
        </header>
        {Answers(summary)}
        {Object.values(parts)}
        <footer>
          Written by skilltrial {VERSION}, seed {manifest.trial.seed}. Errors and unknowns are in no rate.
        </footer>
      </main>
    </>
  );
}
