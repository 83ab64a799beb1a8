import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Reported } from "../batch/html-report.ts";
import { BlockedError, errorCode, errorMessage, InputError, type Problem, RefusedError } from "../model/errors.ts";
import { jsonText } from "../model/json.ts";
import { shortPath } from "../model/paths.ts";
import { printable, shellWord } from "../model/text.ts";
import type { GateState } from "../report/gates.ts";

export const EXIT = { ok: 0, failed: 1, input: 2, incomplete: 3, inconclusive: 4, interrupted: 130 } as const;

export function exitFor(gated: GateState | null): number {
  return gated === null || gated === "passed" ? EXIT.ok : EXIT[gated];
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb");
}

/** Answers go to stdout, or to the file that --out names. */
export function answer(text: string, file?: string): void {
  if (file) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } else process.stdout.write(text);
}

export function json(value: unknown): string {
  // JSON.stringify leaves these control characters as they are, and a terminal obeys some of them.
  return jsonText(value).replace(/[\x7f-\x9f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** All else goes to stderr. */
export function say(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function sayReport(result: Reported & { folder: string }): void {
  if (result.report) say(`Report: ${shortPath(result.report)}`);
  else if (result.report_error) {
    const next = `skilltrial report ${shellWord(shortPath(result.folder))} --out FILE.html`;
    say(`report.html could not be written: ${result.report_error}\nNo result is lost. To make it elsewhere: ${next}`);
  }
}

export function fail(error: unknown): void {
  const isOurs = error instanceof InputError || error instanceof BlockedError || error instanceof RefusedError;
  const advice = errorCode(error)
    ? "Check that the path exists and that you may use it."
    : "This is a bug in skilltrial. Please report it, with the output of the same command under SKILLTRIAL_DEBUG=1.";
  say(isOurs ? error.message : `${errorMessage(error)}\n${advice}`);
  if (process.env.SKILLTRIAL_DEBUG && error instanceof Error) say(error.stack ?? "");
  const code = error instanceof InputError ? EXIT.input : error instanceof RefusedError ? EXIT.failed : EXIT.incomplete;
  answerFailure(code, errorMessage(error), error instanceof InputError ? error.problems : []);
  process.exitCode = code;
}

/** With --json, a failure is a document too. The flags may not have been parsed, so they are read as typed. */
export function answerFailure(exit_code: number, message: string, problems: readonly Problem[] = []): void {
  // What follows `--` is another program's.
  if (process.argv.find((arg) => arg === "--json" || arg === "--") === "--json")
    answer(json({ error: { exit_code, message, problems } }));
}
