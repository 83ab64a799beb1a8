// The action's `command: trial`, which tries each changed skill against its version at the base commit.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { InputError } from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import { findCheckout, realPath } from "../util/paths.ts";
import { Batches, type TrialOutcome } from "./batches.ts";
import { findChangedSkills, listTrialFiles, mentionsSkill, type SkillChange } from "./changes.ts";
import { annotate, log, setOutput } from "./github.ts";
import type { ActionInputs } from "./inputs.ts";
import { findMergeBase } from "./merge-base.ts";
import { type Outcome, pickWorst } from "./outcome.ts";

export async function tryChangedSkills(inputs: ActionInputs, signal: AbortSignal): Promise<Outcome> {
  const root = findCheckout(process.cwd());
  if (!root) throw new InputError({ place: process.cwd(), message: "is no git checkout. Use actions/checkout first." });
  for (const place of inputs.paths.filter((path) => !existsSync(path)))
    annotate("warning", `${place}, in the input "paths", does not exist.`);
  if (process.env.GITHUB_EVENT_NAME === "pull_request_target")
    annotate("warning", "On pull_request_target, a fork's trial file can take your secrets. Use pull_request.");
  const base = findMergeBase(root, inputs.base);
  const changes = findChangedSkills(root, base, (inputs.paths.length > 0 ? inputs.paths : ["."]).map(realPath));
  const files = listTrialFiles(root);
  const batches = new Batches(inputs, base, signal);
  const formatPath = (path: string): string => relative(root, path) || ".";

  const runTrialsFor = async (change: SkillChange): Promise<TrialOutcome[]> => {
    const tried: (TrialOutcome | null)[] = [];
    for (const file of files.filter((one) => mentionsSkill(one, change)))
      tried.push(await batches.run(file, change.folder));
    if (!tried.some(Boolean)) tried.push(await batches.run(change.folder, change.folder));
    return tried.filter((one) => one !== null);
  };
  const skills = [];
  const all = new Set<TrialOutcome>();
  for (const change of changes) {
    const path = formatPath(change.folder);
    log(`${path}: ${change.kind}`);
    const tried = change.kind === "deleted" ? [] : await runTrialsFor(change);
    if (tried.length === 0 && change.kind !== "deleted")
      annotate("notice", `${path} has no trial file or evals, so it was not tried. \`skilltrial init\` writes one.`);
    for (const one of tried) all.add(one);
    const result = tried.length > 0 ? pickWorst(tried.map((one) => one.result)) : null;
    skills.push({ path, change: change.kind, trials: tried.map(({ source }) => formatPath(source)), result });
  }
  setOutput("base", base);
  setOutput("skills", JSON.stringify(skills));

  const title = `## skilltrial: ${inputs.rehearse ? "a rehearsal of " : ""}the changes since ${base.slice(0, 10)}`;
  if (skills.length === 0) {
    log("No skill has changed.");
    return { result: "skipped", summary: [title, "No skill has changed."] };
  }
  const rows = skills.map(({ path, change, trials, result }) =>
    [path, change, trials.join(", ") || "none", result ?? "not tried"].map(escapeMarkdown),
  );
  const table = [["Skill", "Change", "Trial", "Result"], ["---", "---", "---", "---"], ...rows];
  return {
    result: pickWorst([...all].map(({ result }) => result)),
    summary: [
      title,
      table.map((row) => `| ${row.join(" | ")} |`).join("\n"),
      ...[...all].flatMap((one) => one.summary),
    ],
  };
}
