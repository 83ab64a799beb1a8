// The programs that a script starts and the files that it writes, in order, for a caller that knows what files hold.
import { fileUse } from "./effects.ts";
import { baseName, resolvePath } from "./paths.ts";
import { isKnown } from "./reading.ts";
import type { Channel } from "./scope.ts";
import { readScript } from "./walk.ts";

/** In each of its texts, a part whose value is not known stays as written, such as `$DIR`. */
export interface Started {
  kind: "start";
  words: string[];
  /** The programs it was started through, outermost first. */
  via: string[];
  cwd: string;
  /** What it reads from a heredoc or a pipe. Null where that is not known. */
  input: string | null;
  inputFile: string | null;
}

interface Written {
  kind: "write";
  path: string;
  /** Null where the script does not show it. */
  text: string | null;
  appends: boolean;
}

/** These change a file, but put nothing in it. */
const KEEPS_CONTENT = /^(chmod|chown|touch|mkdir|rm|git)$/;

export function stepsOf(script: string, cwd?: string): (Started | Written)[] {
  const { reading } = readScript(script, cwd);
  reading.renew();
  const show = (text: string): string => reading.show(text);
  const contentOf = ({ kind, text }: Channel): string | null =>
    kind === "document" || (kind === "pipe" && isKnown(text)) ? show(text) : null;
  const outputs = new Set<Channel>();
  return reading.steps.flatMap((step): (Started | Written)[] => {
    if (typeof step === "string" || step.words.length === 0) return [];
    const { words, via, stdin, stdout } = step;
    const [name, input] = [baseName(words[0] ?? ""), contentOf(stdin)];
    const writes = (KEEPS_CONTENT.test(name) ? [] : (fileUse(step, reading).writes ?? [])).map((path): Written => {
      const text = name === "tee" ? input : null;
      return { kind: "write", path: show(resolvePath(step.cwd, path)), text, appends: words.includes("-a") };
    });
    if (stdout.written && !outputs.has(stdout)) {
      outputs.add(stdout);
      const { pieces, appends } = stdout.written;
      const isShown = !pieces.includes(null) && (name !== "cat" || input !== null);
      writes.push({ kind: "write", path: show(stdout.text), text: isShown ? show(pieces.join("")) : null, appends });
    }
    const started: Started = {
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
