// The state of one simulated shell process: its folder, variables, functions and file descriptors.
import type { SyntaxNode } from "./syntax.ts";

/** Something a descriptor points at. Channels are compared by identity. */
export interface Channel {
  /** A `document` is a heredoc or a here-string. */
  kind: "screen" | "pipe" | "document" | "file";
  /** What it holds so far. For a file, its path. */
  text: string;
  /** For a file that is being written, what each command put in it. Null stands for output that is not known. */
  written?: { pieces: (string | null)[]; appends: boolean };
}

export interface ShellScope {
  cwd: string;
  previousCwd: string | undefined;
  /** Every variable is an array; a plain one has one element. One that is absent here is unknown, not empty. */
  variables: Map<string, string[]>;
  exported: Set<string>;
  /** The outer values of the running function's `local` variables. */
  shadowed: Map<string, string[] | undefined>;
  functions: Map<string, SyntaxNode>;
  /** The parameters from `$1` onwards, if they are known. */
  positional: string[] | undefined;
  descriptors: ReadonlyMap<number, Channel>;
  /** The wrappers, such as `sudo`, that this process was started through, outermost first. */
  via: string[][];
  halted: "exit" | "return" | undefined;
}

export function createScope(cwd: string, descriptors: ReadonlyMap<number, Channel>): ShellScope {
  return {
    cwd,
    previousCwd: undefined,
    variables: new Map([["HOME", ["~"]]]),
    exported: new Set(["HOME"]),
    shadowed: new Map(),
    functions: new Map(),
    positional: undefined,
    descriptors,
    via: [],
    halted: undefined,
  };
}

export function createPipe(): Channel {
  return { kind: "pipe", text: "" };
}

export function getChannel(scope: ShellScope, descriptor: number): Channel {
  return scope.descriptors.get(descriptor) ?? { kind: "file", text: "/dev/null" };
}

export function connect(scope: ShellScope, descriptor: number, channel: Channel): void {
  scope.descriptors = new Map(scope.descriptors).set(descriptor, channel);
}

export function restore(scope: ShellScope, saved: ReadonlyMap<string, string[] | undefined>): void {
  for (const [name, value] of saved) {
    if (value) scope.variables.set(name, value);
    else scope.variables.delete(name);
  }
}
