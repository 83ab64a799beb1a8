import type { SavedEvent, SessionMark } from "../hosts/saved.ts";
import type { Tokens } from "../model/event.ts";
import { sumTokens } from "../model/event.ts";
import { Accounts } from "./accounts.ts";
import { type Deed, deedsOf, hasWorked, isInstalled, isSameFile } from "./deeds.ts";

/** The loads of one skill in one way. Times are null where the transcript has none. */
export interface Load {
  skill: string;
  path: string;
  first: number | null;
  last: number | null;
  /** How many prompts had come before the first. */
  prompts: number;
}

/** A reply's count may be corrected by a later line, but not after so many others. */
const OPEN_REPLIES = 64;

/** What one file says of one session. It keeps a summary, and never the events. */
export class Part {
  mark: SessionMark;
  readonly links = new Set<string>();
  readonly loads = new Map<string, Load>();
  readonly failures = new Map<string, { count: number; last: number | null }>();
  /** When each SKILL.md was first written. */
  readonly writes = new Map<string, Deed & { at: number | null }>();
  readonly accounts = new Accounts();
  prompt: string | null = null;
  /** When the second prompt came. */
  followedUp: number | null = null;
  latest: number | null = null;
  isEmpty = true;
  readonly #keepsPrompt: boolean;
  readonly #pending = new Map<string, { deeds: Deed[]; replies: number }>();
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
        this.#done({ kind: "tool", skill: event.skill, path: "" }, true);
        break;
      case "call": {
        const deeds = deedsOf(event.action, this.mark.cwd ?? "");
        if (deeds.length > 0) this.#pending.set(event.id, { deeds, replies: this.#replies });
        break;
      }
      case "result":
        for (const deed of this.#pending.get(event.id)?.deeds ?? [])
          this.#done(deed, hasWorked(deed, event.outcome, event.output));
        this.#pending.delete(event.id);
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
    for (const { deeds, replies } of this.#pending.values())
      if (replies < this.#replies) for (const deed of deeds) this.#done(deed, true);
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

  #done(deed: Deed, hasWorked: boolean): void {
    const { kind, skill, path } = deed;
    const at = this.latest;
    if (kind === "write") {
      if (!hasWorked || this.writes.has(path)) return;
      this.writes.set(path, { ...deed, at });
      // To read a draft and then change it is authoring. To improve an installed skill after following it is not.
      for (const [key, load] of this.loads)
        if (load.path && !isInstalled(load.path) && isSameFile(load.path, path)) this.loads.delete(key);
    } else if ([...this.writes.values()].some((write) => isOf(write, deed))) {
      // The session's own work.
    } else if (!hasWorked) this.failures.set(skill, { count: (this.failures.get(skill)?.count ?? 0) + 1, last: at });
    else {
      const known = this.loads.get(path || skill) ?? { skill, path, first: at, prompts: this.#prompts };
      this.loads.set(path || skill, { ...known, last: at });
    }
  }
}

/** Whether the load is of the file that was written. */
export function isOf(write: Deed, load: { skill: string; path: string }): boolean {
  return load.path ? isSameFile(write.path, load.path) : write.skill === load.skill.split(":").at(-1);
}
