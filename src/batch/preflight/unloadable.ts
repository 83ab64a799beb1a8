// Finds the cases whose result is known before any run, because the model is never shown their skill.

import type { Machine } from "../../attempt/machine.ts";
import { getHost } from "../../hosts/registry.ts";
import type { Cell } from "../../trial/cells.ts";
import { cached, groupBy } from "../../util/lists.ts";
import { joinSome } from "../../util/text.ts";
import { getInstalledSkills, isHiddenOnPurpose } from "./listing.ts";

/** Finds positive cases that must miss, because their skill is hidden from the model and is not called by name. */
export function findUncalledHiddenSkills(cells: readonly Cell[], machine: Machine): string[] {
  const uncalled = new Map<string, string[]>();
  const hidden = new Map<string, boolean>();
  for (const { job, case: id } of cells) {
    const host = getHost(job.host.host);
    const skill = getInstalledSkills(job).find(({ name }) => name === job.subject?.name);
    if (!skill || !job.expectation?.should_trigger) continue;
    const call = host.skills.invoke?.({ name: skill.name, plugin: skill.plugin?.name }, "");
    if (call && job.prompt.startsWith(call)) continue;
    const where = `"${skill.name}" is hidden from the model by its own settings`;
    if (cached(hidden, where, () => isHiddenOnPurpose(skill, host, machine.inputs)))
      uncalled.set(where, [...(uncalled.get(where) ?? []), id]);
  }
  return [...uncalled].map(
    ([where, ids]) =>
      `${where}, so it cannot load in these cases: ${joinSome(ids)}. Begin those prompts with /NAME, or let the model invoke it.`,
  );
}

/** Finds the skills of one arm that have only negative cases and are never shown, so that every case must be clean. */
export function findNeverShownSkills(ofArm: readonly Cell[], cells: readonly Cell[], machine: Machine): string[] {
  const groups = groupBy(ofArm, ({ job }) => [job.subject?.name]);
  return [...groups.values()].flatMap((own) => {
    const [{ job }] = own;
    const wanted = own.map((cell) => cell.job.expectation?.should_trigger);
    if (wanted.includes(true) || !wanted.includes(false)) return [];
    const host = getHost(job.host.host);
    // With no skill under test, a negative case is about all of the arm's skills.
    const skills = job.skills.filter(({ name }) => !job.subject || name === job.subject.name);
    const names = joinSome(skills.map(({ name }) => `"${name}"`));
    const effect = "so every negative case would be clean and prove nothing";
    const installed = skills.filter(({ install }) => install !== "none");
    if (installed.length > 0 && installed.every((skill) => isHiddenOnPurpose(skill, host, machine.inputs)))
      return `${names} is hidden from the model by its own settings, ${effect}. Let the model invoke it, or add a case whose prompt begins with /NAME.`;
    // An arm may leave the skill out on purpose: as a baseline, or because it points the model to the skill itself.
    const isPointedTo =
      job.instructions !== null ||
      job.hooks.length > 0 ||
      skills.some(({ name }) => own.some((cell) => cell.job.prompt.includes(name)));
    const isInstalledElsewhere = (): boolean =>
      cells.some((cell) =>
        getInstalledSkills(cell.job).some(({ name }) => skills.some((skill) => skill.name === name)),
      );
    if (skills.length === 0 || installed.length > 0 || isPointedTo || isInstalledElsewhere()) return [];
    return `${names} has "install: none" and is never shown to the model, ${effect}. Remove "install: none".`;
  });
}
