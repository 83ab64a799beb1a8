// Writes the log, annotations, outputs and summary of the step. GitHub's runner obeys commands in a step's stdout, so
// no other part of the action may print.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { escapeControls } from "../util/text.ts";

/** GitHub drops a step's whole summary if it is larger than 1 MiB. */
const MAX_SUMMARY_BYTES = 1_000_000;

/** A runner obeys `::` at the start of a line, after any space, and the older `##[` anywhere in one. */
const escapeCommands = (text: string): string =>
  escapeControls(text)
    .replaceAll("##[", "##\\[")
    .replace(/^([\s\p{Cf}]*):(?=\p{Cf}*:)/gmu, "$1\\:");

export function log(text: string): void {
  process.stdout.write(`${escapeCommands(text.trimEnd())}\n`);
}

interface AnnotationProperties {
  title?: string;
  /** The path is relative to the repository's root. */
  file?: string;
  line?: number;
}

export function annotate(
  level: "error" | "warning" | "notice",
  message: string,
  given: AnnotationProperties = {},
): void {
  const properties = Object.entries({ title: "skilltrial", ...given })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
    .map(escapeControls);
  process.stdout.write(
    `::${level} ${properties.join(",")}::${escapeCommands(message).replace(/[%\n]/g, encodeURIComponent)}\n`,
  );
}

export function setOutput(name: string, value: string | number): void {
  const delimiter = randomUUID();
  if (process.env.GITHUB_OUTPUT)
    appendFileSync(process.env.GITHUB_OUTPUT, `${name}<<${delimiter}\n${value}\n${delimiter}\n`);
}

/** Takes blocks of Markdown, the most important first. A block that does not fit is left out whole. */
export function writeSummary(blocks: readonly string[]): void {
  let bytesLeft = MAX_SUMMARY_BYTES;
  const kept = blocks.filter((block) => {
    const size = Buffer.byteLength(block) + 2;
    if (size > bytesLeft) return false;
    bytesLeft -= size;
    return true;
  });
  if (kept.length < blocks.length) kept.push("Some of this summary is left out for its size. The log has all of it.");
  if (process.env.GITHUB_STEP_SUMMARY) appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${kept.join("\n\n")}\n`);
}
