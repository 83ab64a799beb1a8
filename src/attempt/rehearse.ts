// Starts the stand-in model for an attempt whose job has a script.
import { posix } from "node:path";
import type { Host } from "../hosts/host.ts";
import type { Job, Places } from "../model/job.ts";
import { type PlayContext, play } from "../stand-in/play.ts";
import { type ModelRequest, type OtherResponder, type StandIn, startStandIn } from "../stand-in/server.ts";
import type { Reply } from "../stand-in/wire.ts";
import { findSkillPlace } from "./layout.ts";

export interface StandInOptions {
  /** Called with each request that the stand-in gets. */
  onRequest?(request: ModelRequest): void;
  /** Answers in place of the script, for replies that depend on what the host sends. */
  direct?(request: ModelRequest, places: Places): Reply;
}

/** Starts a stand-in that plays the job's script to this one attempt. Returns null if the job has no script. */
export async function startJobStandIn(
  { script, skills, subject, bare }: Job,
  host: Host,
  places: Places,
  { onRequest, direct }: StandInOptions,
  serveOther?: OtherResponder,
): Promise<StandIn | null> {
  if (!script) return null;
  const context: PlayContext = {
    bare,
    home: places.home,
    workspace: places.workspace,
    plugin: (name) => skills.find((skill) => skill.name === name)?.plugin?.name,
    skill(name = subject?.name ?? "") {
      const { root, path } = findSkillPlace(name, skills);
      return posix.join(places[root], path);
    },
  };
  return startStandIn((request) => {
    onRequest?.(request);
    return direct?.(request, places) ?? play(script, request, host.dialect, context);
  }, serveOther);
}
