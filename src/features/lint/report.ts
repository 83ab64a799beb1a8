// Builds the report of `check` from the static predictions and the real hosts' answers.
import type { Host } from "../../hosts/host.ts";
import type { ExaminedSkill } from "../../listing/model.ts";
import { countEntryCharacters } from "../../listing/status.ts";
import { sum } from "../../util/lists.ts";
import { joinSome, plural } from "../../util/text.ts";
import type { AllAnswers } from "./ask/all-hosts.ts";
import type { Answer } from "./ask/index.ts";
import { listDistinctFindings, reconcileFindings } from "./findings.ts";
import type { CheckReport, HostResult, SkillResult } from "./result.ts";
import type { Targets } from "./targets.ts";

/** Each of `hosts` gets a column, but only faults on the `counted` hosts are findings. */
export function buildLintReport(
  examined: readonly ExaminedSkill[],
  hosts: readonly Host[],
  counted: readonly Host[],
  { answers, missing, notes }: AllAnswers,
  targets: Targets,
): Omit<CheckReport, "fixed" | "costs" | "pairs"> {
  const names = hosts.map(({ name }) => name);
  const countedNames = counted.map(({ name }) => name);
  const listAnswers = (host: string): Answer[] => [...(answers.get(host)?.skills.values() ?? [])];
  const showsNamesOnly = ({ name, traits }: Host): boolean =>
    (traits?.namesOnly ?? false) && listAnswers(name).every(({ description }) => !description);
  const namesOnly = new Set(hosts.filter(showsNamesOnly).map(({ name }) => name));
  const skills = examined.map((skill): SkillResult => {
    const own = new Map<string, Answer>();
    for (const host of names) {
      const answer = answers.get(host)?.skills.get(skill);
      if (answer) own.set(host, answer);
    }
    const findings = reconcileFindings(skill, own, countedNames, namesOnly);
    return {
      name: `${skill.owner ? `${skill.owner.name}:` : ""}${skill.declared ?? skill.name}`,
      path: targets.show(skill.path),
      findings: findings.map((finding) => ({ ...finding, file: targets.show(finding.file) })),
      hosts: Object.fromEntries(
        names.map((host) => [host, buildHostResult(skill, host, own.get(host), missing.includes(host))]),
      ),
    };
  });
  const severities = listDistinctFindings(skills).map(({ severity }) => severity);
  const unloaded = names.filter((host) => listAnswers(host).some(({ entry, delivered }) => entry && !delivered));
  const loadedOn = (host: string): string =>
    `${listAnswers(host).filter(({ delivered }) => delivered).length} on ${host}`;
  const unfit = names.filter((host) => examined.some(({ installs }) => installs[host] === null));
  const hostNotes = [
    ...[...namesOnly].map(
      (host) =>
        !missing.includes(host) &&
        `${host} shows its model only the names of skills, by default. There the name alone must say when a skill applies.`,
    ),
    missing.length > 0 && `Not on this machine, and so only predicted: ${missing.join(", ")}.`,
    unfit.length > 0 &&
      `Where a plugin is not in a format that the host installs, its skills were checked as plain skills: ${unfit.join(", ")}.`,
    unloaded.length > 0 &&
      `Not every body was loaded and compared with its file. Of ${plural(skills.length, "skill")}, that was done for ${joinSome(unloaded.map(loadedOn), 7)}.`,
  ].filter((note) => note !== false);
  return {
    skills,
    hosts: names.map((name) => {
      const answered = answers.get(name);
      const characters = sum(listAnswers(name).map(({ entry }) => (entry ? countEntryCharacters(entry) : 0)));
      return {
        name,
        asked: answered !== undefined,
        version: answered?.version ?? null,
        listing_characters: answered ? characters : null,
        other_characters: answered?.otherCharacters ?? null,
      };
    }),
    notes: [...hostNotes, ...notes],
    errors: severities.filter((severity) => severity === "error").length,
    warnings: severities.filter((severity) => severity === "warning").length,
  };
}

function buildHostResult(
  skill: ExaminedSkill,
  host: string,
  answer: Answer | undefined,
  isMissing: boolean,
): HostResult {
  const blank = { description: null, predicted: false, prediction: null, cut_at: null, body: null };
  if (answer) {
    const { status, description, cutAt, delivered } = answer;
    return { ...blank, status, description, cut_at: cutAt, body: delivered?.body ?? null };
  }
  const prediction = skill.predictions[host] ?? null;
  return prediction && !isMissing
    ? { ...blank, ...prediction, predicted: true }
    : { ...blank, status: "not-installed", prediction };
}
