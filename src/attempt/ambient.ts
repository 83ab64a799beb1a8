// A job's ambient skills, given to its host as `skill launch` gives them.
import { join, relative } from "node:path";
import type { Host, Launch, User } from "../hosts/host.ts";
import type { Job, Places } from "../model/job.ts";
import { ambientPrompt } from "../skill/ambient.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { textAt } from "../snapshot/tree.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { RUN_FOLDER } from "./layout.ts";

/** `home` is the run's, as the agent sees it. */
export function ambientText({ ambient }: Job, home: string, inputs: Inputs): string {
  const sources = (ambient?.skills ?? []).map(({ name, input }) => ({
    name,
    source: textAt(inputs.get(input), SKILL_FILE) ?? "",
  }));
  return ambientPrompt(sources, ambient?.vars ?? {}, join(home, RUN_FOLDER));
}

interface Around {
  places: Places & { realWorkspace: string };
  /** The arm's. */
  env: Record<string, string>;
  inputs: Inputs;
  user: User;
}

export function withAmbient(launch: Launch, job: Job, host: Host, { places, env, inputs, user }: Around): Launch {
  if (!job.ambient || !host.ambient) return launch;
  const { home, workspace, realWorkspace } = places;
  // This is read outside the sandbox, so a link or a setting of the trial's must not lead it to the user's files.
  const readOnDisk = (path: string): string | null => {
    const real = realPath(path.replace(workspace, () => realWorkspace));
    return job.home === "own" || isWithin(real, realPath(realWorkspace)) ? user.read(real) : null;
  };
  const supplied = host.ambient({
    text: ambientText(job, home, inputs),
    folder: join(home, RUN_FOLDER),
    args: launch.args,
    cwd: workspace,
    home,
    env: { ...env, ...launch.env },
    read: (path) => launch.files[relative(home, path)] ?? readOnDisk(path),
  });
  const files = Object.entries(supplied.files ?? {}).map(([path, content]) => [`${RUN_FOLDER}/${path}`, content]);
  return {
    ...launch,
    args: supplied.args,
    env: { ...launch.env, ...supplied.env },
    files: { ...launch.files, ...Object.fromEntries(files) },
  };
}
