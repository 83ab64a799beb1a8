// Renders one run's timeline in the HTML report. The text filter searches the elements of the class `words`. Two runs are
// set side by side by their elements with a `data-step`, and such a pair differs if its `data-result` does.
// `data-load` marks the steps by which a skill or one of its pages reached the model.
import type { VNode } from "preact";
import { hashJson } from "../../util/json.ts";
import { clip } from "../../util/text.ts";
import type { Explanation, FileChange, Mark, Timeline, TimelineCall, TimelineTurn } from "../timeline/model.ts";
import {
  classifyDiffLine,
  describeUsage,
  formatReplyTitle,
  formatTurnTitle,
  listRulings,
  MARK_LABELS,
  type Ruling,
} from "../timeline/words.ts";
import { Badge, Prose } from "./parts.tsx";
import { ChangedLine, Code, Fold, isLong, stripCodes } from "./text.tsx";

/** What the grid knows of a run, and its timeline does not. */
export interface RunFacts {
  hasSkill: boolean;
  outcomes: readonly string[];
}

interface TimelineProps {
  timeline: Timeline;
  facts: RunFacts;
  /** If it is given, the rulings are clipped as `clipTimeline` clips the rest. */
  room?: number | undefined;
}

const digest = (...parts: string[]): string => hashJson(parts).slice(0, 8);

export function TimelineView({ timeline, facts, room = Number.POSITIVE_INFINITY }: TimelineProps): VNode {
  const { name, record, prompt, expected, marks, turns, diff, stderr, notes } = timeline;
  return (
    <>
      <Rulings all={listShownRulings(timeline, facts)} room={room} />
      {notes.map((note) => (
        <Prose kind="bound" text={note} />
      ))}
      <ol class="turns">
        {(prompt || expected || marks.length > 0) && (
          <li class={record.replies ? "reply" : undefined}>
            <h3>Prompt</h3>
            {prompt && <Said text={prompt} step="Prompt" />}
            {expected && <p class="legend">{expected}</p>}
            <Marks all={marks} />
          </li>
        )}
        {turns.map((turn) => (
          <>
            <Turn turn={turn} />
            {turn.replies.map((reply) => (
              <li class="reply">
                <h3>{formatReplyTitle(reply)}</h3>
                <Said text={reply.text} step="User" />
              </li>
            ))}
          </>
        ))}
      </ol>
      {timeline.user_ending && <p class="legend">{timeline.user_ending}</p>}
      {stderr && (
        <>
          <h3>The host's stderr</h3>
          <Output text={stderr} />
        </>
      )}
      {diff && <h3>Diff {diff.length === 0 && <small>no file changed</small>}</h3>}
      {diff?.map((file) => (
        <File file={file} />
      ))}
      <p class="legend">
        {describeUsage(record).join(" · ")}
        <br />
        <a href={`#run-${record.id}`}>{name}</a> · {record.id}
      </p>
    </>
  );
}

/** Adds what the ladder counts and no verdict says. A baseline is expected to miss, so its miss is not marked red. */
function listShownRulings(timeline: Timeline, { hasSkill, outcomes }: RunFacts): Ruling[] {
  const { record } = timeline;
  const all = listRulings(timeline).map((ruling): Ruling => {
    if (ruling.kind !== "trigger" || hasSkill || !record.should_trigger || ruling.tone !== "bad") return ruling;
    return { ...ruling, tone: undefined, reason: `${ruling.reason}; this arm lacks the skill, so that is no failure` };
  });
  const add = (name: string, result: string, tone: Ruling["tone"], reason: string): number =>
    all.unshift({ kind: "status", name, result, tone, reason, explanations: [] });
  const unmatched = record.unmatched?.filter(({ forbidden }) => !forbidden) ?? [];
  if (unmatched.length > 0) add("mocks", "no answer", "unsure", unmatched.map(({ call }) => call).join("\n"));
  if (record.blocked?.length) add("network", "blocked", "unsure", record.blocked.join(", "));
  if (outcomes.includes("not-loaded"))
    add(
      "skill",
      "not loaded",
      outcomes.includes("wrong-load") ? "bad" : undefined,
      "its text did not reach the model in this run",
    );
  return all;
}

function Rulings({ all, room }: { all: readonly Ruling[]; room: number }): VNode | null {
  if (all.length === 0) return null;
  // If there is no room for all the rulings, those that went wrong are kept.
  const kept = new Set(all.toSorted((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad")).slice(0, room / 6));
  return (
    <ul class="rulings">
      {all
        .filter((ruling) => kept.has(ruling))
        .map(({ kind, name, result, tone, reason, explanations }) => {
          const text = stripCodes(reason.length > room * 2 ? clip(reason, room * 2) : reason);
          const words = kind !== "trigger" && (tone === "bad" || tone === "unsure") ? "words" : undefined;
          const blocks = explanations.slice(0, room / 25);
          return (
            <li class={kind} data-step={digest(kind, name)} data-result={result}>
              <span class={`state ${tone ?? "quiet"}`}>
                <Badge tone={tone} />
                {result}
              </span>
              <div>
                <strong class={words}>{name}</strong>
                <Fold text={text}>
                  <p class={words}>{text}</p>
                </Fold>
                {blocks.map((one) => (
                  <Explained explanation={one} />
                ))}
                {blocks.length < explanations.length && <small>And {explanations.length - blocks.length} more.</small>}
              </div>
            </li>
          );
        })}
      {kept.size < all.length && <li>And {all.length - kept.size} more.</li>}
    </ul>
  );
}

function Explained({ explanation: { kind, title, text, nested } }: { explanation: Explanation }): VNode {
  const isQuoted = kind === "test" || kind === "line";
  return (
    <div class={nested ? "explanation nested" : "explanation"}>
      <b class={isQuoted ? "words" : undefined}>{stripCodes(title)}</b>
      {text &&
        (isQuoted ? (
          <Output text={text} isCode={kind === "line"} />
        ) : (
          <Fold text={text}>
            {kind === "wanted" ? (
              <Prose text={text} />
            ) : (
              <p class={kind === "question" ? "words" : undefined}>{stripCodes(text)}</p>
            )}
          </Fold>
        ))}
    </div>
  );
}

/** `step` labels the text where two runs are side by side. A text with none is left out there. */
function Said({ text, step }: { text: string; step?: string | undefined }): VNode {
  return (
    <div data-step={step} data-label={step} data-result={step && digest(text)}>
      <Fold text={text}>
        <p class="said words">{text}</p>
      </Fold>
    </div>
  );
}

function Output({ text, isCode = false }: { text: string; isCode?: boolean }): VNode {
  return (
    <Fold text={text}>
      <pre class="words">{isCode ? <Code text={text} /> : stripCodes(text)}</pre>
    </Fold>
  );
}

const isLoad = ({ kind }: Mark): boolean => kind === "load" || kind === "page";

function Turn({ turn }: { turn: TimelineTurn }): VNode | null {
  const { subagent, text, calls, marks, replies, is_answer } = turn;
  const isEmpty = !text && calls.length + marks.length === 0;
  // What a sub-agent says last is the output of the call that started it.
  if (isEmpty && subagent !== null) return null;
  // Some hosts load a skill with an ordinary command. It is known to be that one only if the turn has no other.
  const isOnlyLoading =
    calls.filter(({ kind }) => kind !== "script").length === 1 && marks.length > 0 && marks.every(isLoad);
  const kinds = ["turn", subagent !== null && "sub", marks.length > 0 && "marked"];
  return (
    <li class={kinds.filter(Boolean).join(" ")}>
      <h3>{formatTurnTitle(turn)}</h3>
      {isEmpty && <p class="legend">No text and no call.</p>}
      {text && <Said text={text} step={is_answer ? "Answer" : replies.length > 0 ? "Agent" : undefined} />}
      {calls.map((call) => (
        <Call call={call} isLoading={isOnlyLoading || call.kind === "skill"} />
      ))}
      <Marks all={marks} />
    </li>
  );
}

/** An input of more lines than this is shown inside its call, and not in the call's heading. */
const HEADING_LINES = 4;

function Call({ call, isLoading }: { call: TimelineCall; isLoading: boolean }): VNode {
  const { tool, input, nested, mocked, outcome, output } = call;
  const isInside = isLong(input, HEADING_LINES);
  const isMockLine = nested && tool === "mock";
  const isMock = isMockLine || mocked === true;
  const line = (
    <>
      {isMock && <b class="mocked">mock</b>} {!isMockLine && <b class="words">{tool}</b>}{" "}
      <code class="words">
        <Code text={isInside ? clip(input, 120) : input} />
      </code>{" "}
      {outcome !== "ok" && <em class={outcome}>{outcome}</em>}
    </>
  );
  const kind = ["call", nested && "nested", isMock && "mock"].filter(Boolean).join(" ");
  const own = {
    class: kind,
    "data-step": digest(tool, input),
    "data-result": outcome,
    "data-load": isLoading || undefined,
  };
  if (!output && !isInside) return <p {...own}>{line}</p>;
  return (
    <details {...own} open={isMock || outcome === "failed" || outcome === "denied"}>
      <summary>{line}</summary>
      {isInside && (
        <div class="input">
          <Output text={input} isCode />
        </div>
      )}
      {output && <Output text={output} />}
    </details>
  );
}

function Marks({ all }: { all: readonly Mark[] }): VNode {
  return (
    <>
      {all.map((mark) => (
        <p
          class={`mark ${mark.kind}`}
          data-step={mark.kind === "edit" || mark.kind === "moment" ? undefined : digest(mark.kind, mark.text)}
          data-load={isLoad(mark) || undefined}
        >
          <b>{MARK_LABELS[mark.kind]}</b> <span>{mark.text}</span>
        </p>
      ))}
    </>
  );
}

/** A diff is folded only if it has more lines than this. */
const DIFF_LINES = 40;

function File({ file: { path, change, text } }: { file: FileChange }): VNode {
  const lines = text ? text.split("\n") : [];
  return (
    <details class="file" open={lines.length > 0} data-step={digest(path)} data-result={digest(change, text)}>
      <summary>
        <code class="words">
          <Code text={path} />
        </code>{" "}
        <small>{change}</small>
      </summary>
      <Fold text={text} most={DIFF_LINES}>
        <pre class="words">
          {lines.map((line) => {
            const kind = classifyDiffLine(line);
            const isChanged = kind === "added" || kind === "removed";
            return (
              <span class={kind}>
                {isChanged ? <ChangedLine text={line} /> : <Code text={line} />}
                {"\n"}
              </span>
            );
          })}
        </pre>
      </Fold>
    </details>
  );
}
