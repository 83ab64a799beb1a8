import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { printable } from "../../util/text.ts";
import { MARKS } from "../sections/lead.ts";
import { type Cell, type Section, type Tone, textOf } from "../sections/section.ts";

/** Preact escapes markup. Control and direction characters are spelled out here, for all text on the page. */
export function markup(node: VNode): string {
  return printable(renderToString(node).replaceAll("\t", "    "));
}

export function Part(props: { id: string; title: string; about?: string | null; children: ComponentChildren }): VNode {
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

/** A sentence of ours, in which `this` is code. */
export function Prose({ text, kind }: { text: string; kind?: string }): VNode {
  return <p class={kind}>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{part}</code> : part))}</p>;
}

/** Keeps a p-value on one line. */
export const unbroken = (sentence: string): VNode[] =>
  sentence.split(/\b(p [<=] [\d.]+)/).map((part, index) => <span class={index % 2 ? "value" : undefined}>{part}</span>);

/** A shape as well as a colour. The words beside it say the same to a screen reader. */
export function Badge({ tone }: { tone: Tone | undefined }): VNode {
  return (
    <span class={`badge ${tone ?? "plain"}`} aria-hidden="true">
      {tone ? MARKS[tone] : ""}
    </span>
  );
}

const toneOf = (cell: Cell): string | undefined => (typeof cell === "object" ? cell.tone : undefined);

const MOST_ROWS = 500;

/** Any of the tables that the other formats print. */
export function Table({ section: { headings, rows, right, lines, legend } }: { section: Section }): VNode {
  const classOf = (column: number, cell: Cell): string | undefined =>
    [right.includes(column) && "number", textOf(cell).length > 32 && "long", toneOf(cell)].filter(Boolean).join(" ") ||
    undefined;
  const rest = rows.length - MOST_ROWS;
  return (
    <>
      <div class="scroll">
        <table class="figures">
          {headings && (
            <thead>
              <tr>
                {headings.map((text, column) => (
                  <th scope="col" class={classOf(column, text)}>
                    {text}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.slice(0, MOST_ROWS).map((row) => (
              <tr>
                {row.map((cell, column) => (
                  <td class={classOf(column, cell)}>{textOf(cell)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {lines.map((line) => (
        <Prose text={textOf(line)} kind={toneOf(line)} />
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
