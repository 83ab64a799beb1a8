// Renders one run's timeline in the HTML report.
import type { VNode } from "preact";
import { clip } from "../../util/text.ts";
import type { FileChange, Mark, Timeline, TimelineCall, TimelineTurn } from "../timeline/model.ts";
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

export function TimelineView({ timeline, room }: { timeline: Timeline; room: number }): VNode {
  const { name, record, prompt, expected, marks, turns, diff, stderr, notes } = timeline;
  return (
    <>
      <Rulings all={listRulings(timeline)} room={room} />
      {notes.map((note) => (
        <Prose kind="bound" text={note} />
      ))}
      <ol class="turns">
        {(prompt || expected || marks.length > 0) && (
          <li>
            <h3>Prompt</h3>
            {prompt && <p class="said">{prompt}</p>}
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
                <p class="said">{reply.text}</p>
              </li>
            ))}
          </>
        ))}
      </ol>
      {timeline.user_ending && <p class="legend">{timeline.user_ending}</p>}
      {stderr && (
        <>
          <h3>The host's stderr</h3>
          <pre>{stderr}</pre>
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

function Rulings({ all, room }: { all: readonly Ruling[]; room: number }): VNode | null {
  if (all.length === 0) return null;
  // If there is no room for all the rulings, those that went wrong are kept.
  const kept = new Set(all.toSorted((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad")).slice(0, room / 6));
  return (
    <ul class="rulings">
      {all
        .filter((ruling) => kept.has(ruling))
        .map(({ kind, name, result, tone, reason }) => (
          <li class={kind}>
            <span class={`state ${tone ?? "quiet"}`}>
              <Badge tone={tone} />
              {result}
            </span>
            <div>
              <strong>{name}</strong>
              <p>{reason.length > room * 2 ? clip(reason, room * 2) : reason}</p>
            </div>
          </li>
        ))}
      {kept.size < all.length && <li>And {all.length - kept.size} more.</li>}
    </ul>
  );
}

function Turn({ turn }: { turn: TimelineTurn }): VNode {
  const kinds = [turn.subagent !== null && "sub", turn.marks.length > 0 && "marked"];
  return (
    <li class={kinds.filter(Boolean).join(" ") || undefined}>
      <h3>{formatTurnTitle(turn)}</h3>
      {turn.text && <p class="said">{turn.text}</p>}
      {turn.calls.map((call) => (
        <Call call={call} />
      ))}
      <Marks all={turn.marks} />
    </li>
  );
}

function Call({ call: { tool, input, nested, outcome, output } }: { call: TimelineCall }): VNode {
  const line = (
    <>
      <b>{tool}</b> <code>{input}</code> {outcome !== "ok" && <em class={outcome}>{outcome}</em>}
    </>
  );
  const kind = nested ? "call nested" : "call";
  if (!output) return <p class={kind}>{line}</p>;
  return (
    <details class={kind} open={outcome === "failed" || outcome === "denied"}>
      <summary>{line}</summary>
      <pre>{output}</pre>
    </details>
  );
}

function Marks({ all }: { all: readonly Mark[] }): VNode {
  return (
    <>
      {all.map(({ kind, text }) => (
        <p class={`mark ${kind}`}>
          <b>{MARK_LABELS[kind]}</b> <span>{text}</span>
        </p>
      ))}
    </>
  );
}

function File({ file: { path, change, text } }: { file: FileChange }): VNode {
  const lines = text ? text.split("\n") : [];
  return (
    <details class="file" open={lines.length > 0}>
      <summary>
        <code>{path}</code> <small>{change}</small>
      </summary>
      <pre>
        {lines.map((line) => (
          <span class={classifyDiffLine(line)}>{`${line}\n`}</span>
        ))}
      </pre>
    </details>
  );
}
