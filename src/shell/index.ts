// What a shell command does, from its text alone. Nothing here runs a command, looks at a file or throws.
import { collectEffects, type Effects } from "./effects.ts";
import { commandMatches, spellingsOf, type Whereabouts } from "./match.ts";
import type { Invocation, Reading } from "./reading.ts";
import { readScript } from "./walk.ts";

export { certainPart, type Ending, statusesShown } from "./certain.ts";
export { interpreterCall } from "./interpreters.ts";
export { type Started, stepsOf } from "./steps.ts";
export type { Effects };

interface ShellCommand {
  /** Unquoted and expanded. A part whose value the text does not give stays as written, such as `$TOKEN`. */
  words: string[];
  /** The programs it was started through, outermost first: `sudo`, `npx`, `bash`. */
  via: string[];
}

export interface ParsedScript {
  commands: ShellCommand[];
  /** False after a parse error, a command whose name cannot be known, or a script too large to follow. */
  understood: boolean;
}

/** Every simple command that the script may run, in order. Both sides of a condition are listed. */
export function commandsOf(script: string): ParsedScript {
  const { reading } = readScript(script);
  const commands = callsOf(reading).map(({ words, via }) => ({
    words: words.map((word) => reading.show(word)),
    via: via.map(([program = ""]) => reading.show(program)),
  }));
  return { commands, understood: reading.understood };
}

/**
 * Whether the script runs the command in `pattern`, or all of them if it has several. The pattern's operands must
 * lead the command's; its flags may stand anywhere. Null where nothing matches but something unknown might.
 */
export function runsCommand(script: string, pattern: string, where?: Whereabouts): boolean | null {
  const wanted = new Set(callsOf(readScript(pattern).reading).map(({ words, via }) => via[0] ?? words));
  const { reading } = readScript(script, where?.cwd);
  // Wrappers are commands too, and one may be shared by many calls.
  const given = new Map<string[], string>();
  for (const { words, via, cwd } of callsOf(reading)) for (const form of [...via, words]) given.set(form, cwd);

  let verdict: boolean | null = wanted.size > 0;
  for (const words of wanted) {
    const results = spellingsOf(words).flatMap((one) =>
      [...given].map(([form, cwd]) => commandMatches(one, form, { ...where, cwd })),
    );
    if (results.includes(true)) continue;
    if (reading.understood && !results.includes(null)) return false;
    verdict = null;
  }
  return verdict;
}

/** The files that the script shows and changes if each step succeeds. Paths are relative unless `cwd` says otherwise. */
export function effectsOf(script: string, cwd?: string): Effects {
  const { reading, screen } = readScript(script, cwd);
  return collectEffects(reading, screen);
}

function callsOf(reading: Reading): Invocation[] {
  return reading.steps.filter((step): step is Invocation => typeof step !== "string" && step.words.length > 0);
}
