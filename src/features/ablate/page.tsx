// Renders the result of an ablation as one offline HTML page, which links to the reports of its two stages.
import { relative } from "node:path";
import type { VNode } from "preact";
import { formatEffect, isInformative } from "../../analysis/format.ts";
import { renderDocument } from "../../report/html/document.tsx";
import { Axis, buildDifferenceScale, formatPosition, type Scale, Whisker } from "../../report/html/intervals.tsx";
import { Aside, Badge, PagePart, Prose } from "../../report/html/parts.tsx";
import { renderMarkup } from "../../report/html/text.tsx";
import { REPORT } from "../../results/manifest.ts";
import { sum } from "../../util/lists.ts";
import { VERSION } from "../../util/package.ts";
import { plural, withCommas } from "../../util/text.ts";
import type { Ablated, AblatedPart, TrimmedTest } from "./result.ts";
import { STAGES, TRIMMED, WHOLE } from "./stages.ts";
import {
  describeAnswer,
  describeSpend,
  describeTrimmed,
  formatPartInterval,
  formatVerdict,
  listPartNotes,
  REHEARSAL,
} from "./words.ts";

const TONES = { needed: "good", harmful: "bad", "not-shown": undefined } as const;

const OUTCOMES = {
  "no-loss-seen": { label: "No loss was seen", tone: "good" },
  worse: { label: "It did worse", tone: "bad" },
  incomplete: { label: "Its test is incomplete", tone: "unsure" },
} as const;

export function renderAblationPage(ablated: Ablated): string {
  const { skill, rehearsal, unmeasured, warnings, stops } = ablated;
  const cautions = [...stops.map(({ message }) => message), ...warnings];
  const body = (
    <>
      {rehearsal && <aside class="rehearsal">{REHEARSAL}</aside>}
      <main>
        <header class="masthead">
          <p class="eyebrow">skilltrial ablation</p>
          <h1>{skill}</h1>
          <p class="scope">Which parts of this skill matter?</p>
          <nav aria-label="The runs">
            <a href={`${STAGES.subsets}/${REPORT}#cases`}>Runs on subsets</a>
            {ablated.test && <a href={`${STAGES.test}/${REPORT}`}>Runs of the test</a>}
            <button type="button" id="theme" hidden />
          </nav>
        </header>
        <Aside kind="answers" title="In short" entries={[{ lead: describeAnswer(ablated), text: unmeasured ?? "" }]} />
        <Aside kind="warnings" title="Keep in mind" entries={cautions.map((text) => ({ text }))} />
        {!unmeasured && <Parts ablated={ablated} />}
        <Trimmed ablated={ablated} />
        <footer>
          Written by skilltrial {VERSION}. {describeSpend(ablated)} A part's tokens are estimated from its size.
        </footer>
      </main>
    </>
  );
  const title = `Ablation of ${skill}`;
  return renderDocument({ title, rehearsal, styles: ["ablation"], scripts: [], body: renderMarkup(body) });
}

const getDrawnInterval = ({ interval }: AblatedPart): AblatedPart["interval"] =>
  interval && isInformative(interval) ? interval : null;

function Parts({ ablated }: { ablated: Ablated }): VNode {
  const { parts, trimmed } = ablated;
  const scale = buildDifferenceScale(
    parts.flatMap((part) => [part.effect ?? 0, ...(getDrawnInterval(part) ?? [])]),
    "points",
  );
  const most = Math.max(1, ...parts.map(({ tokens }) => tokens));
  return (
    <PagePart id="parts" title="The parts" about="Each run had a random half of them.">
      <figure class="differences parts">
        <div class="scale">
          <p>Part and verdict</p>
          <p class="size">Size</p>
          <div>
            <p>Effect on passes, with its 95% interval</p>
            <Axis scale={scale} />
          </div>
        </div>
        {parts.map((part) => (
          <PartRow part={part} scale={scale} most={most} isCut={trimmed !== null && !part.kept} />
        ))}
      </figure>
      <Prose kind="legend" text={listPartNotes(ablated).join(" ")} />
    </PagePart>
  );
}

/** `most` is the tokens of the largest part. */
function PartRow({
  part,
  scale,
  most,
  isCut,
}: {
  part: AblatedPart;
  scale: Scale;
  most: number;
  isCut: boolean;
}): VNode {
  const { name, kind, tokens, effect, verdict } = part;
  const tone = TONES[verdict];
  const size = effect === null ? "–" : formatEffect(effect, "points");
  return (
    <div>
      <div class="finding">
        <Badge tone={tone} />
        <div>
          <strong>{name}</strong> <small>{kind}</small>
          <p>
            <span class={tone}>{formatVerdict(part)}</span>
            {isCut && " · cut"}
          </p>
        </div>
      </div>
      <Bar share={tokens / most} text={`${withCommas(tokens)} tokens`} />
      <Whisker
        scale={scale}
        value={effect}
        interval={getDrawnInterval(part)}
        kind={tone ? `solid ${tone}` : "hollow"}
        label={`Effect of ${name}: ${effect === null ? "not measured" : size}`}
      />
      <span class="value">
        <b>{size}</b> <small>{formatPartInterval(part)}</small>
      </span>
    </div>
  );
}

function Bar({ share, text }: { share: number; text: string }): VNode {
  return (
    <div class="bar">
      {text}
      <svg width="100%" height="6" aria-hidden="true">
        <rect width="100%" height="6" rx="3" />
        <rect class="filled" width={formatPosition(share)} height="6" rx="3" />
      </svg>
    </div>
  );
}

function Trimmed({ ablated }: { ablated: Ablated }): VNode | null {
  const { folder, parts, test, applied, blocked, trimmed } = ablated;
  const lines = describeTrimmed(ablated, (path) => `\`${relative(folder, path)}\`, beside this page`);
  if (lines.length === 0) return null;
  const next = applied
    ? "It has been written over the skill. The whole skill is kept in `original`."
    : blocked
      ? `\`--apply\` would not write it over the skill, because ${blocked}.`
      : "To write it over the skill, repeat the command with `--apply` and this folder as `--out`. That costs nothing.";
  return (
    <PagePart
      id="trimmed"
      title="The trimmed skill"
      about={test && "It was compared with the whole skill on fresh runs."}
    >
      {test && <TestFigures test={test} parts={parts} />}
      {[...lines, ...(trimmed ? [next] : [])].map((line) => (
        <Prose text={line} />
      ))}
    </PagePart>
  );
}

function TestFigures({ test, parts }: { test: TrimmedTest; parts: readonly AblatedPart[] }): VNode {
  const { label, tone } = OUTCOMES[test.outcome];
  const countTokens = (own: readonly AblatedPart[]): number => sum(own.map(({ tokens }) => tokens));
  const sides = [
    { arm: WHOLE, tally: test.whole, own: parts },
    { arm: TRIMMED, tally: test.trimmed, own: parts.filter(({ kept }) => kept) },
  ];
  return (
    <>
      <p class={`state verdict ${tone}`}>
        <Badge tone={tone} />
        {label}
      </p>
      <table class="sides">
        <thead>
          <tr>
            <th scope="col">Skill</th>
            <th scope="col">Size of its parts</th>
            <th scope="col">Passed</th>
          </tr>
        </thead>
        <tbody>
          {sides.map(({ arm, tally: { hits, runs }, own }) => (
            <tr>
              <th scope="row">
                {arm} <small>{plural(own.length, "part")}</small>
              </th>
              <td>
                <Bar
                  share={countTokens(own) / Math.max(1, countTokens(parts))}
                  text={`${withCommas(countTokens(own))} tokens`}
                />
              </td>
              <td class="passes">
                <Bar share={hits / Math.max(1, runs)} text={`${hits} of ${plural(runs, "run")}`} />
                {hits < runs && (
                  <a href={`${STAGES.test}/${REPORT}#cases?arm=${arm}&outcome=failed`}>See the failed runs</a>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
