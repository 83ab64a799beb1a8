import { posix } from "node:path";
import { MAIN } from "../model/event.ts";
import { effectsOf } from "../shell/index.ts";
import { fingerprint, isSlight, measure, type Seen } from "./fingerprint.ts";
import type { Marked, TextIndex } from "./text-index.ts";
import type { Call, Trace, Turn } from "./trace.ts";

// Where a skill's lines came from, when another skill or a file of the workspace holds the same lines.

/**
 * `own`: the call showed this skill's SKILL.md and no other file. `mixed`: it showed that file among others.
 * `other`: it showed only other files. `unknown`: the call does not say what it showed.
 */
type TextSource = "own" | "mixed" | "other" | "unknown";

/** Early stop asks again on every line of output, so each call is parsed once. */
const parsed = new WeakMap<Call, (string | null)[]>();

/** `skills` are the names of all the run's skills. A host installs each in a folder of its name. */
function findTextSource(call: Call, turn: Turn, name: string, skills: readonly string[]): TextSource {
  // The output of a script is that of the calls which it made.
  const calls = call.action.kind === "script" ? turn.calls.filter(({ nested }) => nested) : [call];
  const sources = calls.flatMap(filesShownBy).map((path): TextSource => {
    if (path === null || /[*?[]/.test(path)) return "unknown";
    if (posix.basename(path) !== "SKILL.md") return "other";
    const folder = posix.basename(posix.dirname(path));
    return folder === name ? "own" : skills.includes(folder) ? "other" : "unknown";
  });
  if (sources.includes("own")) return sources.every((source) => source === "own") ? "own" : "mixed";
  return sources.length > 0 && sources.every((source) => source === "other") ? "other" : "unknown";
}

/** Null stands for files that the call does not name. */
function filesShownBy(call: Call): (string | null)[] {
  const { action } = call;
  if (action.kind !== "shell") return [action.kind === "read" ? action.path : null];
  const known = parsed.get(call);
  if (known) return known;
  const { reads, understood } = effectsOf(action.command, action.cwd);
  const files = understood ? reads : [...reads, null];
  parsed.set(call, files);
  return files;
}

/** What became of one skill or page in a run. */
export interface Exposure {
  kind: Marked["kind"];
  name: string;
  /** `doubtful`: its text reached the model, but may have come from elsewhere. */
  state: "reached" | "doubtful" | "tried";
  /** The turn in which it reached that state. Null if it came with the prompt. */
  turn: Turn | null;
  via: "tool" | "injection" | "read";
  /** The most that one agent saw in the whole run. */
  share: number | null;
  subagent: boolean;
}

const RANK = { tried: 0, doubtful: 1, reached: 2 } as const;

interface Found {
  input: readonly string[];
  output: ReadonlySet<string>;
}

/** Early stop asks again on every line, so each output is searched once. */
const searched = new WeakMap<Call, { textIndex: TextIndex; length: number; found: Found }>();

/** Every skill and page that reached the model, or was tried. What a command's text looks like proves nothing. */
export function findExposures(trace: Trace, textIndex: TextIndex): Exposure[] {
  const exposures = new Map<string, Exposure>();
  const note = (next: Exposure): void => {
    const key = `${next.kind} ${next.name}`;
    const known = exposures.get(key);
    const first = known && RANK[known.state] >= RANK[next.state] ? known : next;
    const shares = [known, next].flatMap((one) => (one?.share ? [one.share] : []));
    exposures.set(key, { ...first, share: first.share === null ? null : Math.max(0, ...shares) });
  };
  const skills = textIndex.documents.filter(({ kind }) => kind === "skill");
  const loaded = (called: string, body: string): Pick<Exposure, "kind" | "name" | "share"> => {
    const name = knownName(called, skills);
    const found = textIndex.finder.find(body);
    const shares = skills.filter((skill) => skill.name === name).map((skill) => seenOf(skill, found).share);
    return { kind: "skill", name, share: Math.max(0, ...shares) || null };
  };

  for (const { agent, skill, body } of trace.injections) {
    note({ ...loaded(skill, body ?? ""), state: "reached", turn: null, via: "injection", subagent: agent !== MAIN });
  }

  const written = new Set<string>();
  const sharedText = new SharedText(skills);
  const seenBy = new Map<string, Set<string>>();
  const over = trace.turns.filter((turn) => turn.endedAt !== null && !turn.dropped);
  for (const turn of over.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))) {
    const where = { turn, subagent: turn.agent !== MAIN };
    const seen = seenBy.get(turn.agent) ?? new Set<string>();
    seenBy.set(turn.agent, seen);
    for (const call of turn.calls) {
      const { action, outcome } = call;
      if (action.kind === "skill") {
        const skill = { ...loaded(action.name, call.output), ...where, via: "tool" } as const;
        note(outcome === "ok" ? { ...skill, state: "reached" } : { ...skill, state: "tried", share: 0 });
      } else if (action.kind === "read" && outcome !== "ok") {
        const name = skills.find((skill) => action.path.endsWith(`/${skill.name}/SKILL.md`))?.name;
        if (name) note({ kind: "skill", name, state: "tried", via: "read", share: 0, ...where });
      }
      const { input, output } = search(call, textIndex);
      for (const piece of input) written.add(piece);
      // What the agent wrote itself, such as a script's first lines, proves nothing when it comes back.
      const found = new Set([...output].filter((piece) => !written.has(piece)));
      if (found.size === 0) continue;
      for (const piece of found) seen.add(piece);
      for (const exposure of sharedText.read(call, turn, found)) note({ ...exposure, via: "read", ...where });
      for (const document of textIndex.documents) {
        const { kind, name, print } = document;
        const { share, enough } = seenOf(document, print.short ? found : seen);
        if (kind === "skill" && print.ambiguous && sharedText.isFromOtherFile(call, turn, name)) continue;
        const isDoubtful = enough && (print.ambiguous || (isSlight(print) && !namesFile(call, kind, name)));
        const state = !enough ? "tried" : isDoubtful ? "doubtful" : "reached";
        if (share > 0 && (enough || !print.ambiguous)) note({ kind, name, state, via: "read", share, ...where });
      }
    }
  }
  return [...exposures.values()];
}

/** Of a call that does not say what it showed, this much of a skill must be in the output to cast doubt. */
const DOUBTFUL_SHARE = 0.5;

/**
 * Notices the load of a skill whose own lines cannot prove it: much of its text reached the model, but other skills or
 * the workspace hold those lines too, or they are too short to tell. The call then has to say where they came from.
 */
class SharedText {
  readonly #skills: readonly Marked[];
  readonly #names: readonly string[];
  /** By agent and skill: the pieces that came from that skill's own file. */
  readonly #fromOwnFile = new Map<string, Set<string>>();

  constructor(skills: readonly Marked[]) {
    this.#skills = skills;
    this.#names = skills.map(({ name }) => name);
  }

  isFromOtherFile(call: Call, turn: Turn, name: string): boolean {
    return findTextSource(call, turn, name, this.#names) === "other";
  }

  read(call: Call, turn: Turn, found: ReadonlySet<string>): Pick<Exposure, "kind" | "name" | "state" | "share">[] {
    const isProved = (skill: Marked): boolean => !skill.print.ambiguous && seenOf(skill, found).enough;
    return this.#skills.flatMap((skill) => {
      const { kind, name, whole, isAround } = skill;
      const shown = measure(whole, found);
      if (shown.share === 0) return [];
      const source = findTextSource(call, turn, name, this.#names);
      if (source === "own") {
        const key = JSON.stringify([turn.agent, name]);
        const pieces = new Set([...(this.#fromOwnFile.get(key) ?? []), ...found]);
        this.#fromOwnFile.set(key, pieces);
        const { share, enough } = measure(whole, whole.short ? found : pieces);
        return enough ? { kind, name, share, state: "reached" } : [];
      }
      if (source === "other" || !shown.enough || this.#skills.some(isProved)) return [];
      const unexplained = source === "mixed" ? found : new Set([...found].filter((piece) => !isAround(piece)));
      const isDoubtful = source === "mixed" || measure(whole, unexplained).share >= DOUBTFUL_SHARE;
      return isDoubtful ? { kind, name, share: shown.share, state: "doubtful" } : [];
    });
  }
}

/** The lines that only this document holds show where the text came from, and all its lines how much of it came. */
function seenOf({ print, whole }: Marked, found: ReadonlySet<string>): Seen {
  const [own, all] = [measure(print, found), measure(whole, found)];
  return { share: Math.min(own.share, all.share), enough: own.enough && all.enough };
}

function namesFile({ input }: Call, kind: Marked["kind"], name: string): boolean {
  return JSON.stringify(input ?? "").includes(kind === "skill" ? "SKILL.md" : name.slice(name.lastIndexOf("/") + 1));
}

/** Hosts call a plugin's skill `plugin:name`. */
function knownName(called: string, skills: readonly Marked[]): string {
  const name = called.trim().replace(/^\//, "");
  const short = name.slice(name.lastIndexOf(":") + 1);
  const known = (wanted: string): string | undefined =>
    skills.find((skill) => skill.name.toLowerCase() === wanted.toLowerCase())?.name;
  return known(name) ?? known(short) ?? name;
}

function search(call: Call, textIndex: TextIndex): Found {
  const cached = searched.get(call);
  if (cached?.textIndex === textIndex && cached.length === call.output.length) return cached.found;
  const found = { input: linesIn(call.input), output: textIndex.finder.find(call.output) };
  searched.set(call, { textIndex, length: call.output.length, found });
  return found;
}

/** Whole lines only: a path may well hold the heading of the page that it names. */
function linesIn(input: unknown): string[] {
  const { pieces, short } = fingerprint(JSON.stringify(input ?? "").replace(/(?<!\\)\\+n|":"|","/g, "\n"));
  return short ? [] : [...pieces.keys()];
}
