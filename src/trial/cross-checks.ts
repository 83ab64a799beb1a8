// Mistakes that no one key shows: names that lead nowhere, and expectations that nothing could meet.
import { relative } from "node:path";
import { allHosts } from "../hosts/registry.ts";
import type { Trial } from "../model/trial.ts";
import { pagesMatching } from "../score/tracked-texts.ts";
import type { Inputs } from "../snapshot/inputs.ts";
import { distinct, isIn } from "../util/lists.ts";
import { itemsOf } from "../util/schema-values.ts";
import { suggestion } from "../util/suggest.ts";
import { hostEntry } from "./hosts.ts";
import { jobOf } from "./job.ts";
import type { TrialFile } from "./schema/trial.ts";
import type { Sources } from "./sources.ts";
import type { Report } from "./validate.ts";

export function checkNames(file: TrialFile, trial: Trial, report: Report): void {
  const valid = {
    hosts: distinct([...trial.hosts, ...allHosts()].map(({ name }) => name)),
    cases: trial.cases.map(({ id }) => id),
    tags: distinct(trial.cases.flatMap(({ tags }) => tags)),
  };
  const arms = [
    [file.every_arm, ["every_arm"]] as const,
    ...Object.entries(file.arms ?? {}).map(([name, arm]) => [arm, ["arms", name]] as const),
  ];
  for (const [arm = {}, at] of arms) {
    const check = (kind: keyof typeof valid, name: string | undefined, place: readonly PropertyKey[]): void => {
      if (name && !isIn(valid[kind], name))
        report(place, `there is no ${kind.slice(0, -1)} "${name}". ${suggestion(name, valid[kind], kind)}`);
    };
    for (const kind of ["hosts", "cases", "tags"] as const) {
      for (const [name, place] of itemsOf(arm.only?.[kind], [...at, "only", kind])) check(kind, name, place);
    }
    for (const key of ["model", "effort", "settings"] as const) {
      for (const name of typeof arm[key] === "object" ? Object.keys(arm[key]) : [])
        check("hosts", name, [...at, key, name]);
    }
  }
}

export function checkSubjects({ arms, cases }: Trial, report: Report): void {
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

/** A glob that can match nothing would make every run `partial`, and look like a finding. */
export function checkPages(trial: Trial, inputs: Inputs, report: Report): void {
  const [host] = allHosts();
  const checked = new Map<string, boolean>();
  trial.cases.forEach((one, index) => {
    one.expectation?.then_reads.forEach((glob, position) => {
      if (!host || !one.skill) return;
      const key = JSON.stringify([glob, one.workspace, one.skill]);
      const matches = (): boolean =>
        trial.arms.some(
          (arm) => pagesMatching([glob], jobOf(trial, one, arm, hostEntry(host.name)), host, inputs).length > 0,
        );
      checked.set(key, checked.get(key) ?? matches());
      if (checked.get(key)) return;
      const message = `"${glob}" matches no text file in any arm. Pages are relative to the installed skill, such as references/*.md.`;
      report(["cases", index, "then_reads", position], message);
    });
  });
}

/** Hiding the folder alone would not do: git's history and earlier results around it hold copies. */
export function checkOpened({ sandbox = {} }: TrialFile, sources: Sources, report: Report): void {
  for (const key of ["read", "write", "copy"] as const) {
    for (const [given, at] of itemsOf(sandbox[key], ["sandbox", key])) {
      const reached = given && sources.withheld.reachedBy(sources.resolve(given));
      if (!reached) continue;
      const cause = `${given} would let the agent read ${relative(sources.base, reached) || "."}, which is for grading alone`;
      report(at, `${cause}. Open a narrower folder, or move those files out of it.`);
    }
  }
}
