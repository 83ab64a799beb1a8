// `init --draft`: asks a host's model for a trial's first cases, and once more if its reply cannot be used.
import { askModel } from "../../attempt/ask-model.ts";
import { resolveAccess } from "../../attempt/login.ts";
import { Machine } from "../../attempt/machine.ts";
import { Budget } from "../../batch/budget.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Spend } from "../../model/record.ts";
import type { HostEntry } from "../../model/trial.ts";
import { requireSandbox } from "../../sandbox/detect.ts";
import { buildTree } from "../../snapshot/tree.ts";
import { LIST_PRICES, sumSpends } from "../../trace/cost.ts";
import { BlockedError, InputError } from "../../util/errors.ts";
import { shortPath } from "../../util/paths.ts";
import { clip, plural } from "../../util/text.ts";
import { findNeighbours } from "./draft-neighbours.ts";
import { buildDraftPrompt, cutOffTasks, type DraftCounts, type Dropped, readDraft } from "./draft-prompt.ts";
import type { Drafted, Prompts } from "./starter.ts";
import type { InitSubject } from "./subject.ts";
import { countTasksNeeded } from "./task-example.ts";

export interface DraftOptions extends Partial<DraftCounts> {
  home?: "fresh" | "own";
  /** False runs the host unconfined. */
  sandbox?: boolean;
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
  /** Receives the host and model that will be asked. Return false to ask nothing and write nothing. */
  confirm?(by: string): boolean | Promise<boolean>;
}

export type DraftResult = Drafted & { dropped: Dropped[]; spent: Spend; notes: string[] };

const DEFAULT_COUNTS: DraftCounts = { positives: 8, negatives: 8, tasks: 8 };
const MOST_OF_A_KIND = 50;
const NEXT = "Nothing was written. Try another --host or --model, or leave out --draft and write the prompts yourself.";

export async function draftCases(
  subject: InitSubject,
  entry: HostEntry,
  given: Prompts,
  folder: string,
  options: DraftOptions,
): Promise<DraftResult> {
  const { env = process.env, signal = new AbortController().signal, home = "fresh" } = options;
  const counts = {
    positives: readCount("positives", options),
    negatives: readCount("negatives", options),
    tasks: readCount("tasks", options),
  };
  const by = entry.model ? `${entry.host}, ${entry.model}` : entry.host;
  const sandbox = options.sandbox === false ? null : requireSandbox(env);
  const machine = new Machine({ env, inputs: { get: () => buildTree([]) }, sandbox, hidden: [subject.folder], signal });
  try {
    const host = getHost(entry.host);
    await machine.getInstallation(host);
    resolveAccess(entry, host, machine.user, home);
    if ((await options.confirm?.(by)) === false) throw new BlockedError("Nothing was asked, and nothing was written.");
    const asking = { machine, signal, budget: new Budget({}), listPrices: LIST_PRICES };
    const neighbours = findNeighbours(subject, machine.user.home);
    const notes = neighbours.map(
      ({ name, folder }) =>
        `${name} is described in similar words, so the model was asked for prompts on the border with it. To see which of the two takes them, add ${shortPath(folder)} to an arm's skills.`,
    );
    const spends: Spend[] = [];
    for (let unusable: string | undefined; ; ) {
      const asked = await askModel(
        { entry, home, prompt: buildDraftPrompt(subject, counts, neighbours, unusable) },
        asking,
      );
      spends.push(asked.spent);
      if ("stopped" in asked) throw new BlockedError(`Nothing was written: ${asked.stopped}`);
      if ("failure" in asked) {
        const { kind, message } = asked.failure;
        const shorter = kind === "output-cap" && counts.tasks > 0 ? " Fewer --tasks make the reply shorter." : "";
        throw new BlockedError(`The model (${by}) gave no reply (${kind}): ${clip(message, 400)}\n${NEXT}${shorter}`);
      }
      const request = { subject, counts, given, neighbours, folder };
      let read = readDraft(asked.text, request);
      if ("unusable" in read && unusable) read = readDraft(cutOffTasks(asked.text), request);
      if (!("unusable" in read)) {
        notes.push(...noteTooFewTasks(read.tasks.length, counts.tasks));
        return { ...read, by, notes, spent: sumSpends(spends) };
      }
      if (unusable) {
        const cause = `gave no usable reply in two tries: ${read.unusable}. It began: ${clip(asked.text, 200)}`;
        throw new BlockedError(`The model (${by}) ${cause}\n${NEXT}`);
      }
      ({ unusable } = read);
    }
  } finally {
    machine.close();
  }
}

function noteTooFewTasks(kept: number, asked: number): string[] {
  if (asked === 0 || kept >= countTasksNeeded(1)) return [];
  const lack = kept === 0 ? "The model wrote no usable task" : `The trial has only ${plural(kept, "task")}`;
  const next = "Write cases with checks, or draft again into another --out.";
  return [`${lack}, and it takes ${countTasksNeeded(1)} to show that a skill helps. ${next}`];
}

function readCount(kind: keyof DraftCounts, options: DraftOptions): number {
  const count = options[kind] ?? DEFAULT_COUNTS[kind];
  const least = kind === "tasks" ? 0 : 1;
  if (Number.isInteger(count) && count >= least && count <= MOST_OF_A_KIND) return count;
  throw new InputError({ place: `--${kind}`, message: `must be a whole number from ${least} to ${MOST_OF_A_KIND}.` });
}
