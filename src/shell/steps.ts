// Lists the programs that a script starts and the files that it writes, in order, for a caller that tracks files.

import { baseName, resolvePath } from "./arguments.ts";
import { walkScript } from "./compound-command.ts";
import { findFileUse } from "./effects.ts";
import type { Channel } from "./scope.ts";
import { isKnown } from "./walker.ts";

/** A program that the script starts. A part of a text whose value is not known stays as written, such as `$DIR`. */
export interface StartedProgram {
  kind: "start";
  words: string[];
  /** The programs it was started through, outermost first. */
  via: string[];
  cwd: string;
  /** What the program reads from a heredoc or a pipe, or null if that is not known. */
  input: string | null;
  inputFile: string | null;
}

interface WrittenFile {
  kind: "write";
  path: string;
  /** The text that is written, or null if the script does not show it. */
  text: string | null;
  appends: boolean;
}

/** These programs change a file, but write no content to it. */
const KEEPS_CONTENT = /^(chmod|chown|touch|mkdir|rm|git)$/;

export function listScriptSteps(script: string, cwd?: string): (StartedProgram | WrittenFile)[] {
  const { walker } = walkScript(script, cwd);
  walker.resetWork();
  const show = (text: string): string => walker.show(text);
  const readInput = ({ kind, text }: Channel): string | null =>
    kind === "document" || (kind === "pipe" && isKnown(text)) ? show(text) : null;
  const outputs = new Set<Channel>();
  return walker.steps.flatMap((step): (StartedProgram | WrittenFile)[] => {
    if (typeof step === "string" || step.words.length === 0) return [];
    const { words, via, stdin, stdout } = step;
    const [name, input] = [baseName(words[0] ?? ""), readInput(stdin)];
    const writes = (KEEPS_CONTENT.test(name) ? [] : (findFileUse(step, walker).writes ?? [])).map(
      (path): WrittenFile => {
        const text = name === "tee" ? input : null;
        return { kind: "write", path: show(resolvePath(step.cwd, path)), text, appends: words.includes("-a") };
      },
    );
    if (stdout.written && !outputs.has(stdout)) {
      outputs.add(stdout);
      const { pieces, appends } = stdout.written;
      const isShown = !pieces.includes(null) && (name !== "cat" || input !== null);
      writes.push({ kind: "write", path: show(stdout.text), text: isShown ? show(pieces.join("")) : null, appends });
    }
    const started: StartedProgram = {
      kind: "start",
      words: words.map(show),
      via: via.map(([program = ""]) => baseName(show(program))),
      cwd: show(step.cwd),
      input,
      inputFile: stdin.kind === "file" ? show(stdin.text) : null,
    };
    return [started, ...writes];
  });
}
