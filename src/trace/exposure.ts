// Finds which skills and pages reached the model, and when. The proof is a skill tool's result, or the document's own
// text in a call's output or elsewhere in a request. A command that only looks as if it reads the file proves nothing.
import { posix } from "node:path";
import { MAIN } from "../model/event.ts";
import { findEffects } from "../shell/index.ts";
import { cachedFor, distinct, groupByValue } from "../util/lists.ts";
import { type Coverage, fingerprintText, isTooShortToProve, measureCoverage } from "./fingerprint.ts";
import type { IndexedDocument, TextIndex } from "./text-index.ts";
import type { AddedText, Call, Trace, Turn } from "./trace.ts";

/** How far one skill or page got towards the model in a run. */
export interface Exposure {
  kind: IndexedDocument["kind"];
  name: string;
  /** `doubtful`: its text reached the model, but maybe from elsewhere. `tried`: it failed, or too little was shown. */
  state: "reached" | "doubtful" | "tried";
  /** The turn in which it reached that state. Null if it came with the prompt. */
  turn: Turn | null;
  via: "tool" | "injection" | "read";
  /** The largest share of it that any one agent saw in the whole run. */
  share: number | null;
  subagent: boolean;
}

const RANK = { tried: 0, doubtful: 1, reached: 2 } as const;

/** Early stop asks again on every line of output, so each call's search and parsed command are cached. */
const searched = new WeakMap<Call, { textIndex: TextIndex; length: number; input: string[]; output: Set<string> }>();
const searchedTexts = new WeakMap<AddedText, { textIndex: TextIndex; found: Set<string> }>();
const parsed = new WeakMap<Call, { reads: string[]; understood: boolean }>();

/** Finds every skill and page that reached the model, or that the agent tried to load. */
export function findExposures(trace: Trace, textIndex: TextIndex): Exposure[] {
  const exposures = new Map<string, Exposure>();
  const record = (next: Exposure): void => {
    const key = `${next.kind} ${next.name}`;
    const known = exposures.get(key);
    const first = known && RANK[known.state] >= RANK[next.state] ? known : next;
    const shares = [known, next].flatMap((one) => (one?.share ? [one.share] : []));
    exposures.set(key, { ...first, share: first.share === null ? null : Math.max(0, ...shares) });
  };
  const skills = textIndex.documents.filter(({ kind }) => kind === "skill");
  const describeLoad = (called: string, body: string): Pick<Exposure, "kind" | "name" | "share"> => {
    const name = resolveSkillName(called, skills);
    const found = textIndex.finder.find(body);
    const shares = skills.filter((skill) => skill.name === name).map((skill) => measureDocument(skill, found).share);
    return { kind: "skill", name, share: Math.max(0, ...shares) || null };
  };

  const added = groupByValue(trace.addedTexts ?? [], ({ after }) => after);
  const joinAddedAfter = (turn: Turn | null): string => (added.get(turn) ?? []).map(({ text }) => text).join("\n");

  for (const { agent, skill, body } of trace.injections) {
    record({
      ...describeLoad(skill, body ?? joinAddedAfter(null)),
      state: "reached",
      turn: null,
      via: "injection",
      subagent: agent !== MAIN,
    });
  }

  const written = new Set<string>();
  const sharedText = new SharedTextTracker(skills);
  const seenBy = new Map<string, Set<string>>();
  const recordAddedAfter = (turn: Turn | null): void => {
    for (const one of added.get(turn) ?? []) {
      for (const { kind, name, share } of findInAddedText(one, textIndex, written)) {
        const via = turn?.number === 0 && isBeingCalled(name, turn, trace, skills) ? "tool" : "injection";
        record({ kind, name, share, state: "reached", turn, via, subagent: one.agent !== MAIN });
      }
    }
  };
  recordAddedAfter(null);
  const finished = distinct([...trace.turns.filter((turn) => turn.endedAt !== null && !turn.dropped), ...added.keys()]);
  for (const turn of finished.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))) {
    const where = { turn, subagent: turn.agent !== MAIN };
    const seen = seenBy.get(turn.agent) ?? new Set<string>();
    seenBy.set(turn.agent, seen);
    for (const call of turn.dropped ? [] : turn.calls) {
      const { action, outcome } = call;
      if (action.kind === "skill") {
        // Some hosts answer the call in a few words, and send the body as a message.
        const body = `${call.output}\n${joinAddedAfter(turn)}`;
        const skill = { ...describeLoad(action.name, body), ...where, via: "tool" } as const;
        record(outcome === "ok" ? { ...skill, state: "reached" } : { ...skill, state: "tried", share: 0 });
      } else if (action.kind === "read" && outcome !== "ok") {
        const name = skills.find((skill) => action.path.endsWith(`/${skill.name}/SKILL.md`))?.name;
        if (name) record({ kind: "skill", name, state: "tried", via: "read", share: 0, ...where });
      }
      const { input, output } = searchCall(call, textIndex);
      for (const piece of input) written.add(piece);
      // What the agent wrote itself, such as a script's first lines, proves nothing when it comes back.
      const found = new Set([...output].filter((piece) => !written.has(piece)));
      if (found.size === 0) continue;
      for (const piece of found) seen.add(piece);
      for (const exposure of sharedText.read(call, turn, found)) record({ ...exposure, via: "read", ...where });
      for (const document of textIndex.documents) {
        const { kind, name, fingerprint } = document;
        const { share, enough } = measureDocument(document, fingerprint.short ? found : seen);
        if (kind === "skill" && fingerprint.ambiguous && findTextSource(call, turn, name, skills) === "other") continue;
        const isDoubtful =
          enough && (fingerprint.ambiguous || (isTooShortToProve(fingerprint) && !namesFile(call, kind, name)));
        const state = !enough ? "tried" : isDoubtful ? "doubtful" : "reached";
        if (share > 0 && (enough || !fingerprint.ambiguous))
          record({ kind, name, state, via: "read", share, ...where });
      }
    }
    recordAddedAfter(turn);
  }
  return [...exposures.values()];
}

/**
 * Finds the documents that the host gave the model by itself. No call names the file here, so a document counts only
 * by lines that nothing else in the run holds, and that the agent did not write.
 */
function findInAddedText(
  added: AddedText,
  textIndex: TextIndex,
  written: ReadonlySet<string>,
): Pick<Exposure, "kind" | "name" | "share">[] {
  const cached = searchedTexts.get(added);
  const all = cached?.textIndex === textIndex ? cached.found : textIndex.finder.find(added.text);
  searchedTexts.set(added, { textIndex, found: all });
  const found = new Set([...all].filter((piece) => !written.has(piece)));
  return textIndex.documents.flatMap((document) => {
    const { kind, name, fingerprint } = document;
    if (found.size === 0 || fingerprint.ambiguous || fingerprint.short) return [];
    const { share, enough } = measureDocument(document, found);
    return enough ? { kind, name, share } : [];
  });
}

/** Whether a call for this skill was under way as a sub-agent began, as it is for a skill that runs in one. */
function isBeingCalled(name: string, opening: Turn, { turns }: Trace, skills: readonly IndexedDocument[]): boolean {
  const open = turns.filter(
    ({ startedAt, endedAt }) => startedAt < opening.startedAt && (endedAt ?? Infinity) > opening.startedAt,
  );
  return open.some(({ calls }) =>
    calls.some(({ action }) => action.kind === "skill" && resolveSkillName(action.name, skills) === name),
  );
}

/** If a call does not say what it showed, this share of a skill must be in its output to make the skill doubtful. */
const DOUBTFUL_SHARE = 0.5;

/**
 * Detects the load of a skill whose own lines cannot prove it: much of its text reached the model, but other skills or
 * the workspace hold those lines too, or they are too short to tell. The call must then name the file that they are
 * from.
 */
class SharedTextTracker {
  readonly #skills: readonly IndexedDocument[];
  /** The pieces that came from a skill's own file, by agent and skill. */
  readonly #fromOwnFile = new Map<string, Set<string>>();

  constructor(skills: readonly IndexedDocument[]) {
    this.#skills = skills;
  }

  read(call: Call, turn: Turn, found: ReadonlySet<string>): Pick<Exposure, "kind" | "name" | "state" | "share">[] {
    const isProved = (skill: IndexedDocument): boolean =>
      !skill.fingerprint.ambiguous && measureDocument(skill, found).enough;
    return this.#skills.flatMap((skill) => {
      const { kind, name, whole, isInSurroundings } = skill;
      const shown = measureCoverage(whole, found);
      if (shown.share === 0) return [];
      const source = findTextSource(call, turn, name, this.#skills);
      if (source === "own") {
        const key = JSON.stringify([turn.agent, name]);
        const pieces = new Set([...(this.#fromOwnFile.get(key) ?? []), ...found]);
        this.#fromOwnFile.set(key, pieces);
        const { share, enough } = measureCoverage(whole, whole.short ? found : pieces);
        return enough ? { kind, name, share, state: "reached" } : [];
      }
      if (source === "other" || !shown.enough || this.#skills.some(isProved)) return [];
      const unexplained = source === "mixed" ? found : new Set([...found].filter((piece) => !isInSurroundings(piece)));
      const isDoubtful = source === "mixed" || measureCoverage(whole, unexplained).share >= DOUBTFUL_SHARE;
      return isDoubtful ? { kind, name, share: shown.share, state: "doubtful" } : [];
    });
  }
}

/** Measures both the document's unique lines, which show the text's origin, and all its lines, which show how much. */
function measureDocument({ fingerprint, whole }: IndexedDocument, found: ReadonlySet<string>): Coverage {
  const [own, all] = [measureCoverage(fingerprint, found), measureCoverage(whole, found)];
  return { share: Math.min(own.share, all.share), enough: own.enough && all.enough };
}

function namesFile({ input }: Call, kind: IndexedDocument["kind"], name: string): boolean {
  return JSON.stringify(input ?? "").includes(kind === "skill" ? "SKILL.md" : name.slice(name.lastIndexOf("/") + 1));
}

/** Finds the skill that a call names. Hosts call a plugin's skill `plugin:name`. */
function resolveSkillName(called: string, skills: readonly IndexedDocument[]): string {
  const name = called.trim().replace(/^\//, "");
  const short = name.slice(name.lastIndexOf(":") + 1);
  const known = (wanted: string): string | undefined =>
    skills.find((skill) => skill.name.toLowerCase() === wanted.toLowerCase())?.name;
  return known(name) ?? known(short) ?? name;
}

/** Finds the lines that a call's input holds, and the indexed pieces that its output holds. */
function searchCall(call: Call, textIndex: TextIndex): { input: readonly string[]; output: ReadonlySet<string> } {
  const { length } = call.output;
  const cached = searched.get(call);
  if (cached?.textIndex === textIndex && cached.length === length) return cached;
  const found = { textIndex, length, input: listInputLines(call.input), output: textIndex.finder.find(call.output) };
  searched.set(call, found);
  return found;
}

/** Lists whole lines only, because a path may well contain the heading of the page that it names. */
function listInputLines(input: unknown): string[] {
  const { pieces, short } = fingerprintText(JSON.stringify(input ?? "").replace(/(?<!\\)\\+n|":"|","/g, "\n"));
  return short ? [] : [...pieces.keys()];
}

/**
 * Where a call's output came from. `own`: this skill's SKILL.md and no other file. `mixed`: that file among others.
 * `other`: only other files. `unknown`: the call does not say what it showed.
 */
type TextSource = "own" | "mixed" | "other" | "unknown";

function findTextSource(call: Call, turn: Turn, name: string, skills: readonly IndexedDocument[]): TextSource {
  // The output of a script is that of the calls which it made.
  const calls = call.action.kind === "script" ? turn.calls.filter(({ nested }) => nested) : [call];
  const sources = calls.flatMap(listFilesShown).map((path): TextSource => {
    if (path === null || /[*?[]/.test(path)) return "unknown";
    if (posix.basename(path) !== "SKILL.md") return "other";
    // A host installs each skill in a folder of its name.
    const folder = posix.basename(posix.dirname(path));
    return folder === name ? "own" : skills.some((skill) => skill.name === folder) ? "other" : "unknown";
  });
  if (sources.includes("own")) return sources.every((source) => source === "own") ? "own" : "mixed";
  return sources.length > 0 && sources.every((source) => source === "other") ? "other" : "unknown";
}

/** Lists the files whose content a call shows. Null stands for files that the call does not name. */
function listFilesShown(call: Call): (string | null)[] {
  const { action } = call;
  if (action.kind !== "shell") return [action.kind === "read" ? action.path : null];
  const { reads, understood } = cachedFor(parsed, call, () => findEffects(action.command, action.cwd));
  return understood ? reads : [...reads, null];
}
