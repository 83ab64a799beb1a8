import { gitUse } from "./git-files.ts";
import type { FileUse } from "./options.ts";
import { baseName, resolvePath } from "./paths.ts";
import { readerUse } from "./readers.ts";
import { type Invocation, isKnown, type Reading } from "./reading.ts";
import type { Channel } from "./scope.ts";
import { writerUse } from "./writers.ts";

export interface Effects {
  /** Files whose text, whole or in part, reaches the screen. */
  reads: string[];
  /** Files created, changed (mode included), moved or removed. */
  writes: string[];
  /**
   * False where the lists are known to be short: a path held in an unknown variable, a search through a folder, a
   * script or interpreter. What other programs do on their own (`npm test`, `make`) is outside this account.
   */
  understood: boolean;
}

const INTERPRETER = /^(python[\d.]*|node|deno|tsx|perl|ruby|php|(ba|z|da|k)?sh|source|\.)$|\.(sh|py|[cm]?js|rb|pl)$/;

/** Where text comes from: a path, another channel, or (null) files that are not named. */
type Source = string | Channel | null;

/** Text flows from files through channels, and a file is read when its text can reach the screen. */
export function collectEffects(reading: Reading, screen: Channel): Effects {
  reading.renew();
  const sources = new Map<Channel, Source[]>();
  const written: (string | null)[] = [];
  for (const step of reading.steps) {
    if (typeof step === "string") {
      written.push(step);
      continue;
    }
    const use = fileUse(step, reading);
    const inflow = sources.get(step.stdout) ?? [];
    sources.set(step.stdout, inflow);
    for (const source of shown(step, use, reading)) inflow.push(source);
    for (const path of use.writes ?? []) {
      const isStream = path === "" || path === "-" || reading.unknownsIn(path)[0]?.nameOf;
      if (!isStream) written.push(place(step, path, reading));
    }
    if (use.writesMore) written.push(null);
  }
  const read = upstream(screen, sources, reading);
  const named = (path: string | null): path is string => path !== null && isKnown(path);
  const list = (paths: (string | null)[]): string[] => [
    ...new Set(paths.filter(named).filter((path) => !/^\/dev\/(?!shm\/)/.test(path))),
  ];
  const understood = reading.understood && read.every(named) && written.every(named);
  return { reads: list(read), writes: list(written), understood };
}

export function fileUse({ words, stdin }: Invocation, reading: Reading): FileUse {
  const [program, ...args] = words;
  if (program === undefined) return { shows: ["-"] };
  const name = baseName(program);
  if (args.includes("--help") || (args.length === 1 && args[0] === "--version")) return {};
  // Only a patch is looked into, and only while the bound on work allows.
  const patches = /patch$/.test(name) || (name === "git" && args.includes("apply"));
  const input = patches && stdin.kind !== "file" && reading.affords(stdin.text.length) ? stdin.text : "";
  if (name === "git") return gitUse(args, input);
  return readerUse(name, args) ?? writerUse(name, args, input) ?? { writesMore: INTERPRETER.test(name) };
}

function place({ cwd }: Invocation, path: string, reading: Reading): string | null {
  return reading.affords(cwd.length) ? resolvePath(cwd, path) : null;
}

function shown(call: Invocation, use: FileUse, reading: Reading): Source[] {
  // `echo "$(cat file)"` shows the file as surely as cat does.
  if (/^(echo|printf)$/.test(baseName(call.words[0] ?? ""))) return quoted(call.words.join(" "), reading);
  const files = (use.shows ?? []).filter(Boolean).map((path): Source => {
    if (path === "-" || path === "/dev/stdin") return call.stdin;
    return reading.unknownsIn(path)[0]?.nameOf ?? place(call, path, reading);
  });
  return use.showsMore ? [...files, null] : files;
}

function quoted(text: string, reading: Reading): Channel[] {
  return reading.unknownsIn(text).flatMap((unknown) => unknown.contentOf ?? []);
}

function upstream(screen: Channel, sources: Map<Channel, Source[]>, reading: Reading): (string | null)[] {
  const paths: (string | null)[] = [];
  const seen = new Set<Channel>();
  const pending: Source[] = [screen];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (next === null || typeof next === "string") paths.push(next);
    else if (next.kind === "file") paths.push(next.text);
    else if (!seen.has(next)) {
      seen.add(next);
      const inflow = next.kind === "document" ? quoted(next.text, reading) : (sources.get(next) ?? []);
      for (const source of inflow.toReversed()) pending.push(source);
    }
  }
  return paths;
}
