// What may keep a run from going well and is no fault of the skill's, and how the ladder words each.
import type { RunRecord } from "../model/record.ts";
import { plural } from "../util/text.ts";
import { wasBlocked } from "./blocked.ts";
import { wasLeftWaiting } from "./conversations.ts";
import { hasUnmatched, lackedServers } from "./mocks.ts";

export interface Hindrance {
  /** What follows the number of such runs in a rung's text. */
  label: string;
  /** The field of a row that counts them. */
  field: "blocked" | "unmatched" | "servers_left_out" | "left_waiting";
  affects(run: RunRecord): boolean;
  advise(runs: number): string;
  /** Set if it cannot explain why a skill was not loaded. */
  isAfterLoad?: true;
}

export const HINDRANCES: readonly Hindrance[] = [
  {
    label: "blocked",
    field: "blocked",
    affects: wasBlocked,
    advise: (runs) =>
      `The sandbox refused ${plural(runs, "run")} an address, which may be what went wrong. Allow what the task needs in "sandbox.network", as the note shows.`,
  },
  {
    label: "unmatched",
    field: "unmatched",
    affects: hasUnmatched,
    advise: (runs) =>
      `In ${plural(runs, "run")} a call matched no mock, which may be what went wrong. Answer it, as the note shows.`,
  },
  {
    label: "without a server",
    field: "servers_left_out",
    affects: lackedServers,
    advise: (runs) =>
      `The rehearsal left an MCP server out of ${plural(runs, "run")}, which may be what went wrong. Mock its tools, as the note shows.`,
  },
  {
    label: "unanswered",
    field: "left_waiting",
    affects: wasLeftWaiting,
    advise: (runs) =>
      `In ${plural(runs, "run")} the agent asked a question, and nobody answered. Give the case a reply, as the note shows.`,
    isAfterLoad: true,
  },
];

export const isHindered = (run: RunRecord): boolean => HINDRANCES.some(({ affects }) => affects(run));
