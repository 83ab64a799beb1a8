// All that the action tells the runner. It reads the step's output for commands, so nothing else may print.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { printable } from "../model/text.ts";

/** GitHub drops the whole summary of a step past 1 MiB. */
const MOST_SUMMARY_BYTES = 1_000_000;

/** A runner obeys `::` at the start of a line, after any space, and the older `##[` anywhere in one. */
const inert = (text: string): string =>
  printable(text)
    .replaceAll("##[", "##\\[")
    .replace(/^([\s\p{Cf}]*):(?=\p{Cf}*:)/gmu, "$1\\:");

export function log(text: string): void {
  process.stdout.write(`${inert(text.trimEnd())}\n`);
}

interface Where {
  title?: string;
  /** Relative to the repository. */
  file?: string;
  line?: number;
}

export function annotate(level: "error" | "warning" | "notice", message: string, where: Where = {}): void {
  const properties = Object.entries({ title: "skilltrial", ...where })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
    .map(printable);
  process.stdout.write(`::${level} ${properties.join(",")}::${inert(message).replace(/[%\n]/g, encodeURIComponent)}\n`);
}

export function setOutput(name: string, value: string | number): void {
  const end = randomUUID();
  if (process.env.GITHUB_OUTPUT) appendFileSync(process.env.GITHUB_OUTPUT, `${name}<<${end}\n${value}\n${end}\n`);
}

/** Takes blocks of Markdown, the weightiest first, and leaves out whole those that do not fit. */
export function writeSummary(blocks: readonly string[]): void {
  let room = MOST_SUMMARY_BYTES;
  const kept = blocks.filter((block) => {
    const size = Buffer.byteLength(block) + 2;
    if (size > room) return false;
    room -= size;
    return true;
  });
  if (kept.length < blocks.length) kept.push("Some of this summary is left out for its size. The log has all of it.");
  if (process.env.GITHUB_STEP_SUMMARY) appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${kept.join("\n\n")}\n`);
}
