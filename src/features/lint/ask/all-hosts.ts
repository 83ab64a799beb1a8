// Asks all the installed hosts at once what they list. A host that cannot be asked gets a note, and is predicted.
import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isHostInstalled } from "../../../attempt/installation.ts";
import { Machine } from "../../../attempt/machine.ts";
import { getCacheFolder } from "../../../attempt/user.ts";
import type { Host, User } from "../../../hosts/host.ts";
import type { ExaminedSkill } from "../../../listing/model.ts";
import { requireSandbox } from "../../../sandbox/detect.ts";
import { removeFolder } from "../../../snapshot/tree.ts";
import { BlockedError } from "../../../util/errors.ts";
import { clip } from "../../../util/text.ts";
import { measureHooks } from "../cost/hooks.ts";
import type { SkillGroup } from "./batches.ts";
import { Copies } from "./copies.ts";
import { type Answers, askHost } from "./index.ts";

export interface AllAnswers {
  /** The answers by host name. A host that did not answer has no entry. */
  answers: Map<string, Answers>;
  /** The hosts that are not on this machine. */
  missing: string[];
  notes: string[];
}

export async function askAllHosts(
  hosts: readonly Host[],
  groups: readonly SkillGroup[],
  user: User,
  { signal, measuresHooks }: { signal?: AbortSignal; measuresHooks?: boolean },
): Promise<AllAnswers> {
  const present = hosts.filter((host) => isHostInstalled(host, user.env));
  const missing = hosts.filter((host) => !present.includes(host)).map(({ name }) => name);
  const inquiry: AllAnswers = { answers: new Map(), missing, notes: [] };
  const noteFailure = (what: string, error: unknown): void => {
    if (!(error instanceof BlockedError)) throw error;
    inquiry.notes.push(`${what} ${clip(error.message.replace(/\n[^\n]*--no-sandbox[^\n]*$/, ""), 600)}`);
  };
  if (present.length === 0) return inquiry;

  const copies = new Copies();
  // `--installed` must add nothing to the user's home, so it uses a temporary cache if they have none yet.
  const needsTempCache =
    groups.some(({ collection }) => collection.installed) && !existsSync(join(getCacheFolder(user), "hosts"));
  const cache = needsTempCache ? mkdtempSync(join(tmpdir(), "skilltrial-cache-")) : null;
  const canCopy = (skill: ExaminedSkill, { collection }: SkillGroup, host: string): boolean => {
    const plugin = skill.installs[host] ? collection.plugin : null;
    const fault = collection.installed ? null : copies.findFault(skill, collection, plugin);
    const note = `${plugin?.name ?? skill.name} could not be given to the hosts, so its statuses are predicted. ${fault}`;
    if (fault !== null && !inquiry.notes.includes(note)) inquiry.notes.push(note);
    return fault === null;
  };
  const askWith = (machine: Machine) => async (host: Host) => {
    const canTake = (skill: ExaminedSkill): boolean =>
      skill.body !== null && skill.predictions[host.name] !== null && !skill.owner?.unasked.includes(host.name);
    const given = groups
      .map((group) => ({
        ...group,
        skills: group.skills.filter((one) => canTake(one) && canCopy(one, group, host.name)),
      }))
      .filter(({ skills }) => skills.length > 0);
    const answers = await askHost(host, given, machine, copies, signal);
    if (measuresHooks) answers.hooks = await measureHooks(host, given, machine, copies, signal);
    inquiry.answers.set(host.name, answers);
  };
  let machine: Machine | undefined;
  try {
    // A skill or plugin can run commands as it loads, so no host is ever asked without the sandbox.
    machine = new Machine({
      env: { ...user.env, ...(cache && { XDG_CACHE_HOME: cache }) },
      inputs: copies,
      sandbox: requireSandbox(user.env),
      hidden: [],
      signal,
    });
    const asked = present.map(askWith(machine));
    for (const [index, result] of (await Promise.allSettled(asked)).entries()) {
      if (result.status === "rejected")
        noteFailure(`${present[index]?.name} could not be asked, so its statuses are predicted.`, result.reason);
    }
  } catch (error) {
    noteFailure("No host was asked, so every status is predicted.", error);
  } finally {
    machine?.close();
    if (cache) removeFolder(cache);
  }
  return inquiry;
}
