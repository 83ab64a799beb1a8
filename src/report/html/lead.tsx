// The parts that open the HTML report: the answers, the ladder, the warnings and the gates.
import type { VNode } from "preact";
import { quoteGateTitle } from "../../analysis/gates.ts";
import { RUNGS } from "../../analysis/ladder/index.ts";
import { formatPlanned } from "../../analysis/registration.ts";
import type { Summary } from "../../analysis/summary.ts";
import { formatRunName } from "../../model/record.ts";
import { shellQuote } from "../../util/text.ts";
import { listAllHeadlines } from "../sections/headline.ts";
import { describeErrors } from "../sections/index.ts";
import {
  buildGatesSection,
  buildHeading,
  buildLadderSection,
  hasMeasuredRung,
  listAdvice,
  MOST_ROWS,
  qualifyAdvice,
  TONES,
} from "../sections/lead.ts";
import { getCellText } from "../sections/section.ts";
import { type Filters, nameScope, RunsLink } from "./filters.tsx";
import { listOutcomesAgainst, RUNG_OUTCOMES, UNFINISHED } from "./outcomes.ts";
import { Aside, Badge, keepPUnbroken, PagePart, Prose } from "./parts.tsx";
import type { Selection } from "./selection.ts";

const QUESTIONS = {
  listed: "Does the model see it?",
  loaded: "Is it opened in time?",
  followed: "Is it done as it says?",
  helped: "Do more tasks pass?",
};

export function LadderPart(summary: Summary, filters: Filters, selection: Selection): VNode | null {
  const [section] = buildLadderSection(summary);
  if (!section) return null;
  const climbing = summary.ladders.filter(hasMeasuredRung);
  return (
    <PagePart id="ladder" title="The ladder" about={buildHeading(summary).moment}>
      <table class="ladder">
        <thead>
          <tr>
            <td />
            {RUNGS.map((rung) => (
              <th scope="col">
                {rung}
                <small>{QUESTIONS[rung]}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {climbing.slice(0, MOST_ROWS).map((one) => (
            <tr>
              <th scope="row">
                {one.arm} <small>on {one.host}</small>
              </th>
              {RUNGS.map((name) => {
                const { state, text } = one[name];
                const isFirst = one.first_failing === name;
                const outcomes = RUNG_OUTCOMES[name];
                return (
                  <td class={isFirst ? "first" : state}>
                    <p class="question">
                      {name} <small>{QUESTIONS[name]}</small>
                    </p>
                    <div>
                      <Badge tone={TONES[state]} />
                      <span>
                        {state !== "unmeasured" && <span class="spoken">{state}: </span>}
                        {text === "-" ? "not measured" : text}
                        {isFirst && <small>first to fail</small>}
                        {state === "fails" && (
                          <RunsLink filters={filters} query={{ host: one.host, arm: one.arm, outcomes }} />
                        )}
                      </span>
                    </div>
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {section.legend.map((line) => (
        <Prose kind="legend" text={line} />
      ))}
      {NextSteps(summary, selection)}
    </PagePart>
  );
}

function NextSteps(summary: Summary, selection: Selection): VNode | null {
  const steps = listAdvice(summary.ladders, summary.hosts);
  const entries = steps.map(({ who, state, advice, run }) => ({
    lead: who,
    tone: TONES[state],
    text: advice,
    link: run && <RunLink name={run} selection={selection} />,
  }));
  const closing = qualifyAdvice(steps, summary).map((text) => ({ text }));
  return <Aside kind="advice" title="Next steps" entries={[...entries, ...closing]} />;
}

/** Links to a run's timeline. Where the page has none, it gives the command that prints the run. */
function RunLink({ name, selection }: { name: string; selection: Selection }): VNode {
  const run = selection.cells
    .flatMap((cell) => (name.startsWith(`${cell.case}.`) ? cell.made : []))
    .find(({ record, shown }) => shown === "timeline" && formatRunName(record) === name);
  return run ? (
    <a href={`#run-${run.record.id}`} class="step">
      Open the run {name}
    </a>
  ) : (
    <code>skilltrial show RESULTS {shellQuote(name)}</code>
  );
}

export function Answers(summary: Summary): VNode | null {
  const entries = listAllHeadlines(summary).map(({ sentence, detail, tone }) => ({
    lead: sentence,
    tone,
    text: detail,
  }));
  return <Aside kind="answers" title="In short" entries={entries} />;
}

export function Warnings(summary: Summary): VNode | null {
  const entries = [...describeErrors(summary), ...summary.notes].map((text) => ({ text }));
  return <Aside kind="warnings" title="Keep in mind" entries={entries} />;
}

export function GatesPart(summary: Summary, filters: Filters): VNode | null {
  const [section] = buildGatesSection(summary);
  if (!section) return null;
  return (
    <PagePart id="gates" title="Gates" about="A gate must hold on each host.">
      <ul class="gates">
        {summary.gates.map(({ state, detail, planned, ...gate }) => (
          <li>
            <span class={`state ${TONES[state]}`}>
              <Badge tone={TONES[state]} />
              {state}
            </span>
            <strong>
              {quoteGateTitle(gate)} {gate.host && <small>on {gate.host}</small>}{" "}
              {planned !== null && <small>({formatPlanned({ planned })})</small>}
            </strong>
            <span class="quiet">
              {keepPUnbroken(detail)}
              {state !== "passed" && (
                <RunsLink
                  filters={filters}
                  query={{
                    ...gate,
                    cases: nameScope(gate),
                    outcomes: state === "incomplete" ? UNFINISHED : listOutcomesAgainst(gate),
                  }}
                />
              )}
            </span>
          </li>
        ))}
      </ul>
      {[...section.lines, ...section.legend].map((line) => (
        <Prose kind="legend" text={getCellText(line)} />
      ))}
    </PagePart>
  );
}
