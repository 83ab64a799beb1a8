import type { SavedEvent, SessionMark } from "../../hosts/sessions.ts";
import { type CallOutcome, sumTokens, type Tokens } from "../../model/event.ts";
import { clip } from "../../util/text.ts";
import { Accounts, Requests } from "./requests.ts";
import {
  type Conclusion,
  conclude,
  type Deed,
  deedsOf,
  findSkillsShown,
  isInstalled,
  isSameFile,
} from "./skill-actions.ts";

/** The loads of one skill in one way. Times are null where the transcript has none. */
export interface Load {
  skill: string;
  path: string;
  first: number | null;
  last: number | null;
  /** How many prompts had come before the first. */
  prompts: number;
}

/** A call that may or may not have loaded a skill. `skill` is empty if it is not even known which. */
export interface Doubt extends Pick<Load, "skill" | "path" | "last"> {
  /** The command, or the tool's name. */
  call: string;
}

/** A call that does something to a SKILL.md, until its result comes. */
interface Pending {
  id: string;
  call: string;
  deeds: Deed[];
  /** How many replies there had been when it was made. */
  replies: number;
}

/** A reply's count may be corrected by a later line, but not after so many others. */
const OPEN_REPLIES = 64;

/** What one file says of one session. It keeps a summary, and never the events. */
export class Part {
  mark: SessionMark;
  readonly links = new Set<string>();
  /** The sessions whose requests this part may repeat, nearest first. */
  readonly origins: string[] = [];
  readonly doubts = new Map<string, Doubt>();
  readonly loads = new Map<string, Load>();
  /** For each skill, how often each call id failed to load it. A fork repeats its origin's ids. */
  readonly failures = new Map<string, { calls: Map<string, number>; last: number | null }>();
  /** When each SKILL.md was first written. */
  readonly writes = new Map<string, Deed & { at: number | null }>();
  readonly accounts = new Accounts();
  readonly requests = new Requests();
  prompt: string | null = null;
  /** When the second prompt came. */
  followedUp: number | null = null;
  latest: number | null = null;
  isEmpty = true;
  readonly #keepsPrompt: boolean;
  readonly #pending = new Map<string, Pending>();
  readonly #open = new Map<string, Tokens>();
  #settled: Tokens | null = null;
  #prompts = 0;
  #replies = 0;
  #replyId = "";

  constructor(mark: SessionMark, keepsPrompt: boolean) {
    this.mark = mark;
    this.#keepsPrompt = keepsPrompt;
  }

  take(event: SavedEvent): void {
    this.isEmpty = false;
    if ("at" in event && event.at && event.at < 8.64e15) this.latest = Math.max(this.latest ?? 0, event.at);
    switch (event.type) {
      case "link":
        if (event.id) this.links.add(event.id);
        if (event.origin && !this.origins.includes(event.id)) this.origins.push(event.id);
        break;
      case "prompt":
        if (event.text.trim() === "") break;
        if (++this.#prompts === 1 && this.#keepsPrompt) this.prompt = event.text.trim();
        if (this.#prompts === 2) this.followedUp = this.latest;
        break;
      case "reply":
        if (event.id !== this.#replyId) this.#replies++;
        this.#replyId = event.id;
        break;
      case "injection":
        if (event.skill) this.#note({ kind: "tool", skill: event.skill, path: "" }, "done");
        break;
      case "attachment":
        for (const deed of deedsOf({ kind: "read", path: event.path }, null, this.mark.cwd ?? ""))
          this.#note(deed, "done");
        break;
      case "context":
        for (const skill of findSkillsShown(event.text)) this.#note({ kind: "tool", skill, path: "" }, "done");
        break;
      case "call": {
        const { id, tool, action, input } = event;
        const deeds = deedsOf(action, input, this.mark.cwd ?? "");
        if (deeds.length === 0) break;
        const call = action.kind === "shell" ? clip(action.command, 200) : tool;
        this.#pending.set(id, { id, call, deeds, replies: this.#replies });
        break;
      }
      case "result":
        this.#answer(event.id, event.outcome, event.output);
        break;
      case "request":
        this.requests.note(event.id, event.tokens);
        break;
      case "usage":
        if (event.tokens.input > 0) this.#open.set(event.id, event.tokens);
        if (this.#open.size > 2 * OPEN_REPLIES) this.#settle(OPEN_REPLIES);
        break;
      case "spent":
        this.accounts.note(event.account, event.key, event.tokens);
        break;
    }
  }

  /** A call whose result is missing did not fail if the model went on. If the transcript ends there, nobody knows. */
  end(): void {
    for (const pending of this.#pending.values()) {
      for (const deed of pending.deeds) {
        const isDone = pending.replies < this.#replies && deed.kind !== "mention";
        this.#note(deed, isDone ? "done" : "unclear", pending);
      }
    }
    this.requests.pack();
    this.#pending.clear();
    this.#settle(this.#open.size);
    this.accounts.note(this.mark.source, this.mark.part, this.#settled);
  }

  #settle(replies: number): void {
    for (const [id, tokens] of [...this.#open].slice(0, replies)) {
      this.#settled = sumTokens(this.#settled ? [this.#settled, tokens] : [tokens]);
      this.#open.delete(id);
    }
  }

  #answer(id: string, outcome: CallOutcome, output: string): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    for (const deed of pending?.deeds ?? []) {
      // Where the call names no one skill, its output may show which ones it touched.
      const shown = deed.skill === "" ? findSkillsShown(output) : [];
      // To read one skill is a load. To print many at once is more often a survey of them.
      const isLoad = shown.length === 1 && !/[*?]/.test(deed.path);
      for (const skill of shown) this.#note({ ...deed, skill, path: "" }, isLoad ? "done" : "unclear", pending);
      if (shown.length === 0) this.#note(deed, conclude(deed, outcome, output), pending);
    }
  }

  #note(deed: Deed, conclusion: Conclusion, { id = "", call = "" }: Partial<Pending> = {}): void {
    const { kind, skill, path } = deed;
    const at = this.latest;
    if (kind === "write") {
      if (conclusion !== "done" || this.writes.has(path)) return;
      this.writes.set(path, { ...deed, at });
      // To read a draft and then change it is authoring. To improve an installed skill after following it is not.
      for (const [key, load] of this.loads)
        if (load.path && !isInstalled(load.path) && isSameFile(load.path, path)) this.loads.delete(key);
    } else if (skill !== "" && [...this.writes.values()].some((write) => isOf(write, deed))) {
      // The session's own work.
    } else if (conclusion === "unclear") this.doubts.set(skill, { skill, path, last: at, call });
    else if (conclusion === "failed") {
      // A call that is not understood may not have been meant as a load.
      if (kind === "mention") return;
      const calls = this.failures.get(skill)?.calls ?? new Map<string, number>();
      this.failures.set(skill, { calls: calls.set(id, (calls.get(id) ?? 0) + 1), last: at });
    } else {
      const known = this.loads.get(path || skill) ?? { skill, path, first: at, prompts: this.#prompts };
      this.loads.set(path || skill, { ...known, last: at });
    }
  }
}

/** Whether the load is of the file that was written. */
export function isOf(write: Deed, load: { skill: string; path: string }): boolean {
  return load.path ? isSameFile(write.path, load.path) : write.skill === load.skill.split(":").at(-1);
}
