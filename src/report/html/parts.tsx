// The components that the parts of the HTML report share: headings, prose, badges, tables and folded blocks.
import type { ComponentChildren, VNode } from "preact";
import { MARKS } from "../sections/lead.ts";
import { getCellText, type Section, type TableCell, type Tone } from "../sections/section.ts";
import { stripCodes } from "./text.tsx";

export function PagePart(props: {
  id: string;
  title: string;
  about?: string | null;
  children: ComponentChildren;
}): VNode {
  return (
    <section id={props.id} class="part" aria-labelledby={`${props.id}-title`}>
      <header>
        <h2 id={`${props.id}-title`}>{props.title}</h2>
        {props.about && <Prose text={props.about} />}
      </header>
      {props.children}
    </section>
  );
}

/** A paragraph of our own text, in which backticks mark code. */
export function Prose({ text, kind }: { text: string; kind?: string }): VNode {
  return (
    <p class={kind}>
      {stripCodes(text)
        .split(/`([^`]+)`/)
        .map((part, index) => (index % 2 ? <code>{part}</code> : part))}
    </p>
  );
}

interface AsideProps {
  kind: "answers" | "advice" | "warnings";
  title: string;
  entries: { lead?: string; tone?: Tone | undefined; text?: string | undefined; link?: ComponentChildren }[];
}

/** A tinted box of paragraphs, each with an optional bold opening. Advice lies inside a part, and the rest between parts. */
export function Aside({ kind, title, entries }: AsideProps): VNode | null {
  if (entries.length === 0) return null;
  return (
    <div class={`aside ${kind}`}>
      <h3 aria-level={kind === "advice" ? undefined : 2}>{title}</h3>
      <div>
        {entries.map(({ lead, tone, text, link }) => (
          <div>
            {lead && (
              <strong>
                {tone && <Badge tone={tone} />}
                <span>{stripCodes(lead)}</span>
              </strong>
            )}
            {text && <Prose text={text} />}
            {link}
          </div>
        ))}
      </div>
    </div>
  );
}

/** Keeps a p-value on one line. */
export const keepPUnbroken = (sentence: string): VNode[] =>
  sentence.split(/\b(p [<=] [\d.]+)/).map((part, index) => <span class={index % 2 ? "value" : undefined}>{part}</span>);

/** A badge has a shape as well as a colour. Screen readers skip it, since the words beside it say the same. */
export function Badge({ tone }: { tone: Tone | undefined }): VNode {
  return (
    <span class={`badge ${tone ?? "plain"}`} aria-hidden="true">
      {tone ? MARKS[tone] : ""}
    </span>
  );
}

const getTone = (cell: TableCell): string | undefined => (typeof cell === "object" ? cell.tone : undefined);

const MOST_ROWS = 500;

interface TableProps {
  section: Section;
  /** Turns a cell's text into a link, or returns it as it is. */
  link?: (text: string, row: number, column: number) => ComponentChildren;
}

/** Renders any of the sections that the other formats print. */
export function Table({ section: { headings, rows, right, lines, legend }, link = (text) => text }: TableProps): VNode {
  const chooseClass = (column: number, cell: TableCell): string | undefined =>
    [right.includes(column) && "number", getCellText(cell).length > 32 && "long", getTone(cell)]
      .filter(Boolean)
      .join(" ") || undefined;
  const rest = rows.length - MOST_ROWS;
  return (
    <>
      <div class="scroll" tabindex={0}>
        <table class="figures">
          {headings && (
            <thead>
              <tr>
                {headings.map((text, column) => (
                  <th scope="col" class={chooseClass(column, text)}>
                    {text}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.slice(0, MOST_ROWS).map((row, index) => (
              <tr>
                {row.map((cell, column) => (
                  <td class={chooseClass(column, cell)}>{link(stripCodes(getCellText(cell)), index, column)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lines.map((line) => (
        <Prose text={getCellText(line)} kind={getTone(line)} />
      ))}
      {rest > 0 && <Prose kind="legend" text={`And ${rest} more: see \`skilltrial report --format json\`.`} />}
      {legend.length > 0 && <Prose kind="legend" text={legend.join(" ")} />}
    </>
  );
}

export function Folded({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <details class="folded">
      <summary>{title}</summary>
      {children}
    </details>
  );
}
