// What the CLI prints, and its exit codes. A command's result goes to stdout, and everything else to stderr.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { BatchResult, GateState } from "../index.ts";
import { BlockedError, errorCode, errorMessage, InputError, type Problem, RefusedError } from "../util/errors.ts";
import { formatJsonFile } from "../util/json.ts";
import { shortPath } from "../util/paths.ts";
import { escapeControls, shellQuote } from "../util/text.ts";

export const EXIT = { ok: 0, failed: 1, input: 2, incomplete: 3, inconclusive: 4, interrupted: 130 } as const;

/** `gated` is null for a trial that has no gates. */
export function getGateExitCode(gated: GateState | null): number {
  return gated === null || gated === "passed" ? EXIT.ok : EXIT[gated];
}

/** Whether stdout takes colour. */
export function hasColour(): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : process.stdout.isTTY === true && TERM !== "dumb");
}

/** The columns of the terminal on stdout, or those that COLUMNS gives. A pipe has no limit. */
export function getWidth(): number | undefined {
  const columns = (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS);
  return Number.isInteger(columns) && columns > 0 ? Math.max(columns, 20) : undefined;
}

/** How a result is to be rendered for stdout. */
export function getScreen(): { colour: boolean; width: number | undefined } {
  return { colour: hasColour(), width: getWidth() };
}

/** Prints a command's result to stdout, or to the file that `--out` names. */
export function printResult(text: string, file?: string): void {
  if (file) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } else process.stdout.write(text);
}

/** Prints a line to stderr, without the control characters that a terminal would obey. */
export function printMessage(line: string): void {
  process.stderr.write(`${escapeControls(line)}\n`);
}

export function formatJson(value: unknown): string {
  // JSON.stringify leaves these control characters as they are, and a terminal obeys some of them.
  return formatJsonFile(value).replace(
    /[\x7f-\x9f]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Says where report.html is, or why it could not be written. */
export function printReportPath(result: Pick<BatchResult, "folder" | "report" | "report_error">): void {
  if (result.report) printMessage(`Report: ${shortPath(result.report)}`);
  else if (result.report_error) {
    const next = `skilltrial report ${shellQuote(shortPath(result.folder))} --out FILE.html`;
    printMessage(`report.html could not be written: ${result.report_error}`);
    printMessage(`No result is lost. To make it elsewhere: ${next}`);
  }
}

/** Prints the error that ended a command, and sets the exit code for its kind. */
export function reportError(error: unknown): void {
  const isExpected = error instanceof InputError || error instanceof BlockedError || error instanceof RefusedError;
  const advice = errorCode(error)
    ? "Check that the path exists and that you may use it."
    : "This is a bug in skilltrial. Please report it, with the output of the same command under SKILLTRIAL_DEBUG=1.";
  printMessage(isExpected ? error.message : `${errorMessage(error)}\n${advice}`);
  if (process.env.SKILLTRIAL_DEBUG && error instanceof Error) printMessage(error.stack ?? "");
  const code = error instanceof InputError ? EXIT.input : error instanceof RefusedError ? EXIT.failed : EXIT.incomplete;
  printJsonError(code, errorMessage(error), error instanceof InputError ? error.problems : []);
  process.exitCode = code;
}

/** Prints a failure as a document, if `--json` was given. It reads argv itself, since parsing may be what failed. */
export function printJsonError(exit_code: number, message: string, problems: readonly Problem[] = []): void {
  // Arguments after `--` belong to another program.
  if (process.argv.find((arg) => arg === "--json" || arg === "--") === "--json")
    printResult(formatJson({ error: { exit_code, message, problems } }));
}
