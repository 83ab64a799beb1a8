// `command: trial`: each changed skill against its base.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { InputError } from "../index.ts";
import { checkoutOf, realPath } from "../model/paths.ts";
import { escaped } from "../report/markdown.ts";
import { Batches, type Tried } from "./batches.ts";
import { type Change, changedSkills, mentions, trialFiles } from "./changes.ts";
import { annotate, log, setOutput } from "./github.ts";
import type { Inputs } from "./inputs.ts";
import { mergeBase } from "./merge-base.ts";
import { type Outcome, worst } from "./outcome.ts";

export async function trial(inputs: Inputs, signal: AbortSignal): Promise<Outcome> {
  const root = checkoutOf(process.cwd());
  if (!root) throw new InputError({ place: process.cwd(), message: "is no git checkout. Use actions/checkout first." });
  for (const place of inputs.paths.filter((path) => !existsSync(path)))
    annotate("warning", `${place}, in the input "paths", does not exist.`);
  if (process.env.GITHUB_EVENT_NAME === "pull_request_target")
    annotate("warning", "On pull_request_target, a fork's trial file can take your secrets. Use pull_request.");
  const base = mergeBase(root, inputs.base);
  const changes = changedSkills(root, base, (inputs.paths.length > 0 ? inputs.paths : ["."]).map(realPath));
  const files = trialFiles(root);
  const batches = new Batches(inputs, base, signal);
  const shown = (path: string): string => relative(root, path) || ".";

  const trialsOf = async (change: Change): Promise<Tried[]> => {
    const tried: (Tried | null)[] = [];
    for (const file of files.filter((one) => mentions(one, change))) tried.push(await batches.run(file, change.folder));
    if (!tried.some(Boolean)) tried.push(await batches.run(change.folder, change.folder));
    return tried.filter((one) => one !== null);
  };
  const skills = [];
  const all = new Set<Tried>();
  for (const change of changes) {
    const path = shown(change.folder);
    log(`${path}: ${change.kind}`);
    const tried = change.kind === "deleted" ? [] : await trialsOf(change);
    if (tried.length === 0 && change.kind !== "deleted")
      annotate("notice", `${path} has no trial file or evals, so it was not tried. \`skilltrial init\` writes one.`);
    for (const one of tried) all.add(one);
    const result = tried.length > 0 ? worst(tried.map((one) => one.result)) : null;
    skills.push({ path, change: change.kind, trials: tried.map(({ source }) => shown(source)), result });
  }
  setOutput("base", base);
  setOutput("skills", JSON.stringify(skills));

  const title = `## skilltrial: ${inputs.rehearse ? "a rehearsal of " : ""}the changes since ${base.slice(0, 10)}`;
  if (skills.length === 0) {
    log("No skill has changed.");
    return { result: "skipped", summary: [title, "No skill has changed."] };
  }
  const rows = skills.map(({ path, change, trials, result }) =>
    [path, change, trials.join(", ") || "none", result ?? "not tried"].map(escaped),
  );
  const table = [["Skill", "Change", "Trial", "Result"], ["---", "---", "---", "---"], ...rows];
  return {
    result: worst([...all].map(({ result }) => result)),
    summary: [
      title,
      table.map((row) => `| ${row.join(" | ")} |`).join("\n"),
      ...[...all].flatMap((one) => one.summary),
    ],
  };
}
