import { posix } from "node:path";
import type { FileWatch } from "../checks/context.ts";
import type { Host } from "../hosts/host.ts";
import { globMatcher } from "../model/globs.ts";
import type { Job, Places } from "../model/job.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { textOf } from "../snapshot/tree.ts";
import { catalogOf } from "../trace/catalog.ts";
import { sightingsOf } from "../trace/sightings.ts";
import type { Trace } from "../trace/trace.ts";
import { filesAround, subjectFolder } from "./watch-list.ts";

export type FileWatcher = (trace: Trace, places: Places) => FileWatch;

/** Notices the reading of the files that a `reads` glob names: in the workspace, in the skill under test, or under `~`. */
export function fileWatcher(glob: string, job: Job, host: Host, inputs: Inputs): FileWatcher {
  const skill = subjectFolder(job);
  const rooted = glob.replace(/^\{skill\}/, () => `/${skill}`).replace(/^~(?=\/)/, "/home");
  const globs = rooted === glob ? [posix.join("workspace", glob), posix.join(skill, glob)] : [rooted.slice(1)];
  const isNamed = globMatcher(globs);
  const files = [...filesAround(job, host, inputs).values()];
  const nameOf = (path: string): string =>
    path
      .replace(`${skill}/`, "")
      .replace(/^workspace\//, "")
      .replace(/^home\//, "~/");
  const documents = files.flatMap((file) => {
    const text = isNamed(file.path) ? textOf(file) : null;
    return text?.trim() ? [{ kind: "page" as const, name: nameOf(file.path), text, path: file.path }] : [];
  });
  function* surroundings(): Generator<string> {
    yield job.prompt;
    for (const file of files) if (!isNamed(file.path)) yield textOf(file) ?? "";
  }
  const catalog = catalogOf(documents, surroundings());
  return (trace, { workspace, home }) => {
    const sightings = sightingsOf(trace, catalog).filter(({ kind }) => kind === "page");
    const isDoubtful = (name: string): boolean =>
      sightings.some((one) => one.name === name && one.state === "doubtful");
    const isUnwatched = (given: string): boolean => {
      const absolute = posix.resolve(
        workspace,
        given.replace(/^~(?=\/)/, () => home),
      );
      const path = absolute.replace(`${workspace}/`, "workspace/").replace(`${home}/`, "home/");
      return (
        (isNamed(path) || globMatcher([glob])(absolute)) &&
        documents.every((one) => one.path !== path || isDoubtful(one.name))
      );
    };
    return { sightings, isUnwatched };
  };
}
