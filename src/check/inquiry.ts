import { isInstalled } from "../attempt/installation.ts";
import { Site } from "../attempt/site.ts";
import type { Host, User } from "../hosts/host.ts";
import { BlockedError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { provenSandbox } from "../sandbox/detect.ts";
import { Copies } from "./ask/copies.ts";
import { type Answers, ask } from "./ask/index.ts";
import type { Group } from "./ask/waves.ts";

export interface Inquiry {
  /** By host. Only those that answered. */
  answers: Map<string, Answers>;
  /** The hosts that are not on this machine. */
  missing: string[];
  notes: string[];
}

/** Asks every installed host, side by side. One that cannot be asked is named in a note, and predicted. */
export async function inquire(
  hosts: readonly Host[],
  groups: readonly Group[],
  user: User,
  signal?: AbortSignal,
): Promise<Inquiry> {
  const present = hosts.filter((host) => isInstalled(host, user.env));
  const inquiry: Inquiry = {
    answers: new Map(),
    missing: hosts.filter((host) => !present.includes(host)).map(({ name }) => name),
    notes: [],
  };
  const excuse = (what: string, error: unknown): void => {
    if (!(error instanceof BlockedError)) throw error;
    inquiry.notes.push(`${what} ${clip(error.message.replace(/\n[^\n]*--no-sandbox[^\n]*$/, ""), 600)}`);
  };
  if (present.length === 0) return inquiry;

  const copies = new Copies();
  let site: Site;
  try {
    // A skill or plugin can run commands as it loads, so no host is ever asked without the sandbox.
    site = new Site({ env: user.env, inputs: copies, sandbox: provenSandbox(user.env), hidden: [], versions: false });
  } catch (error) {
    excuse("No host was asked, so every status is predicted.", error);
    return inquiry;
  }
  try {
    const asked = present.map(async (host) => {
      const given = groups.map(({ collection, skills }) => ({
        collection,
        skills: skills.filter((skill) => skill.body !== null && skill.predictions[host.name] !== null),
      }));
      const answers = await ask(
        host,
        given.filter(({ skills }) => skills.length > 0),
        site,
        copies,
        signal,
      );
      inquiry.answers.set(host.name, answers);
    });
    for (const [index, result] of (await Promise.allSettled(asked)).entries()) {
      if (result.status === "rejected")
        excuse(`${present[index]?.name} could not be asked, so its statuses are predicted.`, result.reason);
    }
  } finally {
    site.close();
  }
  return inquiry;
}
