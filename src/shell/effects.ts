// Works out which files a script shows and writes, by following text from files through channels to the screen.

import { baseName, type FileUse, resolvePath } from "./arguments.ts";
import { findGitUse } from "./git-files.ts";
import { findReaderUse } from "./readers.ts";
import type { Channel } from "./scope.ts";
import { type Invocation, isKnown, type Walker } from "./walker.ts";
import { findWriterUse } from "./writers.ts";

export interface Effects {
  /** Files whose text, whole or in part, reaches the screen. */
  reads: string[];
  /** Files created, changed (mode included), moved or removed. */
  writes: string[];
  /**
   * False if the lists are known to be incomplete, as for a path in an unknown variable, a search through a folder, a
   * script or an interpreter. What other programs do on their own (`npm test`, `make`) is never counted.
   */
  understood: boolean;
}

const INTERPRETER = /^(python[\d.]*|node|deno|tsx|perl|ruby|php|(ba|z|da|k)?sh|source|\.)$|\.(sh|py|[cm]?js|rb|pl)$/;

/** Where text comes from: a path, another channel, or null for files that the script does not name. */
type Source = string | Channel | null;

export function collectEffects(walker: Walker, screen: Channel): Effects {
  walker.resetWork();
  const sources = new Map<Channel, Source[]>();
  const written: (string | null)[] = [];
  for (const step of walker.steps) {
    if (typeof step === "string") {
      written.push(step);
      continue;
    }
    const use = findFileUse(step, walker);
    const inflow = sources.get(step.stdout) ?? [];
    sources.set(step.stdout, inflow);
    for (const source of listShownSources(step, use, walker)) inflow.push(source);
    for (const path of use.writes ?? []) {
      const isStream = path === "" || path === "-" || walker.listUnknowns(path)[0]?.nameOf;
      if (!isStream) written.push(resolveInCwd(step, path, walker));
    }
    if (use.writesMore) written.push(null);
  }
  const read = traceSources(screen, sources, walker);
  const isNamed = (path: string | null): path is string => path !== null && isKnown(path);
  const listFiles = (paths: (string | null)[]): string[] => [
    ...new Set(paths.filter(isNamed).filter((path) => !/^\/dev\/(?!shm\/)/.test(path))),
  ];
  const understood = walker.understood && read.every(isNamed) && written.every(isNamed);
  return { reads: listFiles(read), writes: listFiles(written), understood };
}

export function findFileUse({ words, stdin }: Invocation, walker: Walker): FileUse {
  const [program, ...args] = words;
  if (program === undefined) return { shows: ["-"] };
  const name = baseName(program);
  if (args.includes("--help") || (args.length === 1 && args[0] === "--version")) return {};
  // Only a patch's standard input is read, and only while the limit on work allows.
  const patches = /patch$/.test(name) || (name === "git" && args.includes("apply"));
  const input = patches && stdin.kind !== "file" && walker.affords(stdin.text.length) ? stdin.text : "";
  if (name === "git") return findGitUse(args, input);
  return findReaderUse(name, args) ?? findWriterUse(name, args, input) ?? { writesMore: INTERPRETER.test(name) };
}

function resolveInCwd({ cwd }: Invocation, path: string, walker: Walker): string | null {
  return walker.affords(cwd.length) ? resolvePath(cwd, path) : null;
}

function listShownSources(call: Invocation, use: FileUse, walker: Walker): Source[] {
  // `echo "$(cat file)"` shows the file as surely as cat does.
  if (/^(echo|printf)$/.test(baseName(call.words[0] ?? ""))) return listQuotedChannels(call.words.join(" "), walker);
  const files = (use.shows ?? []).filter(Boolean).map((path): Source => {
    if (path === "-" || path === "/dev/stdin") return call.stdin;
    return walker.listUnknowns(path)[0]?.nameOf ?? resolveInCwd(call, path, walker);
  });
  return use.showsMore ? [...files, null] : files;
}

function listQuotedChannels(text: string, walker: Walker): Channel[] {
  return walker.listUnknowns(text).flatMap((unknown) => unknown.contentOf ?? []);
}

function traceSources(screen: Channel, sources: Map<Channel, Source[]>, walker: Walker): (string | null)[] {
  const paths: (string | null)[] = [];
  const seen = new Set<Channel>();
  const pending: Source[] = [screen];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (next === null || typeof next === "string") paths.push(next);
    else if (next.kind === "file") paths.push(next.text);
    else if (!seen.has(next)) {
      seen.add(next);
      const inflow = next.kind === "document" ? listQuotedChannels(next.text, walker) : (sources.get(next) ?? []);
      for (const source of inflow.toReversed()) pending.push(source);
    }
  }
  return paths;
}
