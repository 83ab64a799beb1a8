// The state of one walk through a script: the commands found so far, its unknown text, and the work left to spend.
import type { Channel, ShellScope } from "./scope.ts";
import { isQuickToParse, parse, type SyntaxNode } from "./syntax.ts";

const MAX_DEPTH = 200;
const MAX_SHOWN = 120;
/** Work is counted in characters handled. A node, word or variable counts as `ITEM` of them. */
const MAX_WORK = 4_000_000;
export const ITEM = 64;

// Unknown text is a numbered mark between two Unicode noncharacters. Being part of the string, it survives
// concatenation, variables and the second parse of a `bash -c` argument.
const OPEN = "\uFDD0";
const MARK = /\uFDD0(\d+)\uFDD1/g;

export function isKnown(text: string): boolean {
  return !text.includes(OPEN);
}

/** Text that only running the script would reveal. */
export interface Unknown {
  written: string;
  /** The channel whose content it is. */
  contentOf?: Channel;
  /** The channel whose file name it is, as in `<(...)`. */
  nameOf?: Channel;
}

export interface Invocation {
  /** The words are empty for `$(<file)`. */
  words: string[];
  via: string[][];
  cwd: string;
  stdin: Channel;
  stdout: Channel;
}

export class Walker {
  /** Calls, and the paths that redirections open for writing, in order. */
  readonly steps: (Invocation | string)[] = [];
  understood = true;
  private readonly unknowns: Unknown[] = [];
  private readonly visit: (node: SyntaxNode, scope: ShellScope, walker: Walker) => void;
  private work = 0;
  private depth = 0;

  /** The visitor is passed in because words contain scripts and scripts contain words: imports would form a cycle. */
  constructor(visit: (node: SyntaxNode, scope: ShellScope, walker: Walker) => void) {
    this.visit = visit;
  }

  /** Resets the count of work, for a second pass over what was found. */
  resetWork(): void {
    this.work = 0;
  }

  affords(work: number): boolean {
    this.work += work;
    return this.work <= MAX_WORK;
  }

  /** Throws once the limit on work is passed, which ends the walk with what it has found. */
  spend(work: number): void {
    if (!this.affords(work)) throw new RangeError("The script is too large to read.");
  }

  walk(node: SyntaxNode | undefined, scope: ShellScope): void {
    if (!node || scope.halted) return;
    this.spend(ITEM);
    if (++this.depth > MAX_DEPTH) throw new RangeError("The script is nested too deeply to read.");
    this.visit(node, scope, this);
    this.depth--;
  }

  walkText(script: string, scope: ShellScope): void {
    if (!isQuickToParse(script)) throw new RangeError("The script is too large to parse.");
    this.spend(script.length);
    this.walk(parse(script), scope);
  }

  fork(scope: ShellScope): ShellScope {
    this.spend(8 * (scope.variables.size + scope.exported.size + scope.functions.size + scope.shadowed.size));
    return {
      ...scope,
      variables: new Map(scope.variables),
      exported: new Set(scope.exported),
      shadowed: new Map(scope.shadowed),
      functions: new Map(scope.functions),
    };
  }

  /** Returns a mark that stands for unknown text. */
  mark(unknown: Unknown): string {
    // The text is clipped, because a variable can repeat one mark many times over.
    const written = unknown.written.length > MAX_SHOWN ? `${unknown.written.slice(0, MAX_SHOWN)}...` : unknown.written;
    return `${OPEN}${this.unknowns.push({ ...unknown, written }) - 1}\uFDD1`;
  }

  listUnknowns(text: string): Unknown[] {
    return [...text.matchAll(MARK)].flatMap((match) => this.unknowns[Number(match[1])] ?? []);
  }

  /** Returns the text with each unknown part as the script wrote it. */
  show(text: string): string {
    return text.replace(MARK, (_, id: string) => this.unknowns[Number(id)]?.written.replace(MARK, "...") ?? "");
  }

  /** Returns what a command would read from this channel. */
  readChannel(channel: Channel): string {
    this.spend(channel.text.length);
    const known = channel.kind === "pipe" || channel.kind === "document";
    return known ? channel.text : this.mark({ written: "...", contentOf: channel });
  }

  /** Adds a command's output to a channel. Without `text`, the output is unknown. */
  print(channel: Channel, text?: string): void {
    if (channel.kind !== "pipe") return;
    this.spend(text?.length ?? 0);
    channel.text += text ?? this.mark({ written: "..." });
  }
}
