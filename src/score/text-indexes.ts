// Scoring looks for the text of skills and files in what reached the model. Indexing that text means reading the whole
// workspace, so the indexes are kept here and shared by the runs of a batch.
import { hostNamed } from "../hosts/registry.ts";
import type { Job } from "../model/job.ts";
import { hashOf } from "../model/json.ts";
import { cached } from "../model/lists.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { type FileWatcher, fileWatcher } from "./file-watch.ts";
import { textsKey, type WatchList, watchLists } from "./watch-list.ts";

export class TextIndexes {
  readonly #inputs: Inputs;
  readonly #beforePrompt = new Map<string, (prompt: string) => WatchList>();
  readonly #watchLists = new Map<string, WatchList>();
  readonly #fileWatchers = new Map<string, FileWatcher>();

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  /** The skills and pages whose reading the job's verdict depends on. */
  watchList(job: Job): WatchList {
    const key = textsKey(job);
    const withPrompt = cached(this.#beforePrompt, key, () => watchLists(job, hostNamed(job.host.host), this.#inputs));
    return cached(this.#watchLists, key + job.prompt, () => withPrompt(job.prompt));
  }

  /** The files that the glob of a `reads` check names. */
  fileWatcher(glob: string, job: Job): FileWatcher {
    const key = hashOf([glob, job.prompt, textsKey(job)]);
    return cached(this.#fileWatchers, key, () => fileWatcher(glob, job, hostNamed(job.host.host), this.#inputs));
  }
}
