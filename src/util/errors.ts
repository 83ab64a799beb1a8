// The errors that users are meant to see. Each class has its own exit code.

/** One mistake in what the user gave us. */
export interface Problem {
  /** `trial.yaml:12`, a path or a flag. */
  place: string;
  /** The cause, then the next step. */
  message: string;
}

/** Bad input or usage: exit 2. It carries every mistake that was found, not only the first. */
export class InputError extends Error {
  override name = "InputError";
  readonly problems: readonly Problem[];

  constructor(...problems: Problem[]) {
    super(problems.map(({ place, message }) => `${place}: ${message}`).join("\n"));
    this.problems = problems;
  }
}

/** The input is sound, but the work cannot be done or trusted here (login, sandbox, preflight, disk): exit 3. */
export class BlockedError extends Error {
  override name = "BlockedError";
}

/** The request was understood, and a rule says no (a stale copy, a broken skill, a role's rights): exit 1. */
export class RefusedError extends Error {
  override name = "RefusedError";
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
