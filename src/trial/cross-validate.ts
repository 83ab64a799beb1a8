// Finds the mistakes that involve several keys: names that refer to nothing, and expectations that no run could meet.
import { relative } from "node:path";
import { allHosts } from "../hosts/registry.ts";
import type { Trial } from "../model/trial.ts";
import { listMatchingPages } from "../score/tracked-texts.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { cached, distinct, isIn } from "../util/lists.ts";
import { toItemsWithPaths, toList } from "../util/schema-values.ts";
import { suggestName } from "../util/suggest.ts";
import { toHostEntry } from "./hosts.ts";
import { buildCellJob } from "./job.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Sources } from "./sources.ts";
import type { Report } from "./yaml.ts";

type NameKind = "host" | "arm" | "case" | "tag";

/** Lists the names that a trial's keys and a command's flags may refer to. */
export function listValidNames(trial: Pick<Trial, "hosts" | "arms" | "cases">): Record<NameKind, string[]> {
  return {
    host: distinct([...trial.hosts, ...allHosts()].map(({ name }) => name)),
    arm: trial.arms.map(({ name }) => name),
    case: trial.cases.map(({ id }) => id),
    tag: distinct(trial.cases.flatMap(({ tags }) => tags)),
  };
}

/** Says that a name refers to nothing, and suggests one that does. */
export function describeUnknownName(kind: string, name: string, valid: readonly string[]): string {
  return `there is no ${kind} "${name}". ${suggestName(name, distinct(valid), `${kind}s`)}`;
}

export function validateNames(file: TrialFile, trial: Trial, report: Report): void {
  const valid = listValidNames(trial);
  const arms = [
    [file.every_arm, ["every_arm"]] as const,
    ...Object.entries(file.arms ?? {}).map(([name, arm]) => [arm, ["arms", name]] as const),
  ];
  for (const [arm = {}, at] of arms) {
    const requireKnown = (kind: NameKind, name: string | undefined, place: readonly PropertyKey[]): void => {
      if (name && !isIn(valid[kind], name)) report(place, describeUnknownName(kind, name, valid[kind]));
    };
    for (const kind of ["host", "case", "tag"] as const)
      for (const [name, place] of toItemsWithPaths(arm.only?.[`${kind}s`], [...at, "only", `${kind}s`]))
        requireKnown(kind, name, place);
    for (const [skill, place] of toItemsWithPaths(arm.skills, [...at, "skills"]))
      for (const id of typeof skill === "object" ? toList(skill.cases) : [])
        requireKnown("case", id, [...place, "cases"]);
    for (const key of ["model", "effort", "settings"] as const) {
      for (const name of typeof arm[key] === "object" ? Object.keys(arm[key]) : [])
        requireKnown("host", name, [...at, key, name]);
    }
  }
}

export function validateSubjects({ arms, cases }: Trial, report: Report): void {
  const hasSkills = arms.some(({ skills }) => skills.length > 0);
  cases.forEach(({ expectation, skill }, index) => {
    if (!expectation || skill || (hasSkills && !expectation.should_trigger)) return;
    const cause = hasSkills
      ? 'the arms bring several. Name it with "skill", in the case or at the top'
      : arms.some(({ ambient }) => ambient?.length)
        ? 'an ambient skill is in every prompt, and never loads. Use "checks" for it'
        : 'no arm has one. Add "skills" to an arm';
    report(["cases", index, "should_trigger"], `"should_trigger" needs one skill under test, and ${cause}.`);
  });
}

/** A `then_reads` glob that matches nothing would make every run `partial`, which would look like a real result. */
export function validatePages(trial: Trial, inputs: Inputs, report: Report): void {
  const [host] = allHosts();
  const checked = new Map<string, boolean>();
  trial.cases.forEach((one, index) => {
    one.expectation?.then_reads.forEach((glob, position) => {
      if (!host || !one.skill) return;
      const key = JSON.stringify([glob, one.workspace, one.skill]);
      const matches = (): boolean =>
        trial.arms.some(
          (arm) =>
            listMatchingPages([glob], buildCellJob(trial, one, arm, toHostEntry(host.name)), host, inputs).length > 0,
        );
      if (cached(checked, key, matches)) return;
      const message = `"${glob}" matches no text file in any arm. Pages are relative to the installed skill, such as references/*.md.`;
      report(["cases", index, "then_reads", position], message);
    });
  });
}

/** Refuses a sandbox path that reaches withheld files. Git's history and earlier results nearby hold copies too. */
export function validateSandboxPaths({ sandbox = {} }: TrialFile, sources: Sources): void {
  for (const key of ["read", "write", "copy"] as const) {
    for (const [given, at] of toItemsWithPaths(sandbox[key], ["sandbox", key])) {
      const reached = given && sources.withheld.findReachable(sources.resolve(given));
      if (!reached) continue;
      const cause = `${given} would let the agent read ${relative(sources.base, reached) || "."}, which is for grading alone`;
      sources.report(at, `${cause}. Open a narrower folder, or move those files out of it.`);
    }
  }
}
