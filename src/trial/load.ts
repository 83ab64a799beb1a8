import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { pagesMatching } from "../attempt/watch-list.ts";
import type { User } from "../hosts/host.ts";
import { allHosts } from "../hosts/registry.ts";
import { InputError, type Problem } from "../model/errors.ts";
import { isFields } from "../model/json.ts";
import { LIMITS, megabytes } from "../model/limits.ts";
import { isWithin } from "../model/paths.ts";
import { decodeText } from "../model/text.ts";
import type { Trial } from "../model/trial.ts";
import { SKILL_FILE } from "../skill/skill-file.ts";
import { resolveArms, resolveSubject } from "./arms.ts";
import { resolveCases } from "./cases.ts";
import { conform, type Report } from "./conform.ts";
import { hostEntry, resolveHosts } from "./hosts.ts";
import { jobOf } from "./job.ts";
import { itemsOf, type TrialFile, trialSchema } from "./schema.ts";
import { Sources } from "./sources.ts";
import { type Located, parseYaml } from "./yaml.ts";

/** The path of a trial file, or what such a file would hold, with paths relative to the working folder. */
export type TrialSource = string | TrialFile;

export interface Loaded {
  /** Its hosts are those that the file names, which may be none. */
  trial: Trial;
  sources: Sources;
  /** The trial file's folder; null if there is no file. */
  folder: string | null;
  guard: string[];
}

const DEFAULTS = { repeats: 3, timeout: 600, seed: 1 };

/** Checks a trial and snapshots its files. Throws an InputError that lists every mistake. */
export function loadTrial(source: TrialSource, user: User, out?: string): Loaded {
  const path = typeof source === "string" ? resolve(source) : null;
  const located: Located =
    typeof source === "string"
      ? readTrialFile(source)
      : { value: source, place: (at) => at.join(".") || "trial", problems: [] };
  const problems: Problem[] = [...located.problems];
  const report: Report = (at, message) => problems.push({ place: located.place(at), message });
  const file = conform(trialSchema, located.value, report) ?? ({} as TrialFile);
  const sources = new Sources(
    path ? dirname(path) : process.cwd(),
    user.home,
    [path, out].flatMap((one) => one ?? []),
    report,
  );

  const given = isFields(located.value) ? located.value : {};
  if (problems.length === 0 && !given.skill && !given.arms)
    report([], 'the file needs "skill" or "arms". Add "skill: ./path/to/skill".');
  const arms = resolveArms(file, sources, report);
  // After a mistake above, an arm may lack the skill only because it could not be read.
  const subject = resolveSubject(file.arms && file.skill, ["skill"], arms, problems.length === 0, sources, report);
  const workspace = file.workspace ? sources.workspace(file.workspace, ["workspace"]) : null;
  const { repeats = DEFAULTS.repeats, timeout = DEFAULTS.timeout, seed = DEFAULTS.seed } = file;
  const cases = resolveCases(
    file.cases ?? [],
    { subject, workspace: workspace ? [workspace] : [], repeats, timeout, arms },
    sources,
    report,
  );
  const paths = (value: string | string[] | undefined, ...at: string[]): string[] =>
    itemsOf(value, at).flatMap(([one, place]) => (one && sources.stat(one, place) ? [sources.resolve(one)] : []));
  const opened = (key: "read" | "write" | "copy"): string[] =>
    paths(file.sandbox?.[key], "sandbox", key).map((one) =>
      isWithin(one, user.home) ? join("~", relative(user.home, one)) : one,
    );
  const trial: Trial = {
    seed,
    home: file.home ?? "fresh",
    sandbox: {
      read: opened("read"),
      write: opened("write"),
      copy: opened("copy"),
      workspace: file.sandbox?.workspace ?? "write",
    },
    hosts: resolveHosts(file.hosts, report),
    arms,
    cases,
  };
  const guard = paths(file.guard, "guard");

  if (subject) checkPages(trial, sources, report);
  else if (problems.length === 0 && cases.some(({ expectation }) => expectation)) {
    report(
      ["arms"],
      '"should_trigger" needs one skill under test, and the arms do not say which. Name it with "skill".',
    );
  }
  if (problems.length > 0) throw new InputError(...inFileOrder(problems));
  return { trial, sources, folder: path && dirname(path), guard };
}

function readTrialFile(name: string): Located {
  const refuse = (message: string): InputError => new InputError({ place: name, message });
  const stats = statSync(name, { throwIfNoEntry: false });
  const prompts = 'skilltrial run SKILL --should "a prompt that needs it" --should-not "one that does not"';
  if (!stats) throw refuse(`does not exist. Name a trial file, or try a skill with none:\n  ${prompts}`);
  if (basename(name) === SKILL_FILE || existsSync(join(name, SKILL_FILE))) {
    throw refuse(`is a skill, and a trial needs prompts too:\n  ${prompts.replace("SKILL", name)}`);
  }
  if (!stats.isFile()) throw refuse("is not a file. Name a trial file, or a skill's folder with --should.");
  if (stats.size > LIMITS.trialFileBytes) {
    throw refuse(
      `is larger than ${megabytes(LIMITS.trialFileBytes)}, which is the limit. Move long texts into "files".`,
    );
  }
  return parseYaml(decodeText(readFileSync(name)), name);
}

/** A glob that can match nothing would make every run `partial`, and look like a finding. */
function checkPages(trial: Trial, sources: Sources, report: Report): void {
  const [host] = allHosts();
  const checked = new Map<string, boolean>();
  trial.cases.forEach((one, index) => {
    one.expectation?.then_reads.forEach((glob, position) => {
      const key = JSON.stringify([glob, one.workspace, one.skill]);
      const matches = (): boolean =>
        trial.arms.some(
          (arm) =>
            host && pagesMatching([glob], jobOf(trial, one, arm, hostEntry(host.name)), host, sources).length > 0,
        );
      checked.set(key, checked.get(key) ?? matches());
      if (checked.get(key)) return;
      const message = `"${glob}" matches no text file in any arm. Pages are relative to the installed skill, such as references/*.md.`;
      report(["cases", index, "then_reads", position], message);
    });
  });
}

function inFileOrder(problems: readonly Problem[]): Problem[] {
  const line = ({ place }: Problem): number => Number(/:(\d+)$/.exec(place)?.[1] ?? 0);
  return problems.toSorted((a, b) => line(a) - line(b)).slice(0, 1000);
}
