// Records a rule's fault as a finding on a skill, together with its effect on what each host lists.
import type { ExaminedSkill, Finding, ListingPrediction, Severity } from "./model.ts";
import { getSeverity, type RuleId } from "./rules.ts";

export interface RuleFault {
  rule: RuleId;
  message: string;
  fix: string;
  /** Default: the skill's own file. */
  file?: string;
  line?: number;
  /** Default: the rule's severity, except that an error which affects no host is a warning. */
  severity?: Severity;
}

export function buildFinding(fault: RuleFault, file: string, hosts: readonly string[], listing: boolean): Finding {
  const usual = getSeverity(fault.rule);
  return {
    rule: fault.rule,
    severity: fault.severity ?? (usual === "error" && hosts.length === 0 ? "warning" : usual),
    message: fault.message,
    file: fault.file ?? file,
    line: fault.line ?? 1,
    fix: fault.fix,
    hosts: [...hosts],
    listing,
    fixable: false,
  };
}

/** Records a fault that changes no host's listing. */
export function addFinding(skill: ExaminedSkill, fault: RuleFault, hosts: readonly string[] = []): void {
  skill.findings.push(buildFinding(fault, skill.file, hosts, false));
}

/** Records a fault that explains what a host lists. The same fault on several hosts is one finding. */
export function addListingFinding(skill: ExaminedSkill, fault: RuleFault, host: string): void {
  const fresh = buildFinding(fault, skill.file, [host], true);
  const same = skill.findings.find(
    (old) => old.listing && old.message === fresh.message && old.line === fresh.line && old.file === fresh.file,
  );
  if (!same) skill.findings.push(fresh);
  else if (!same.hosts.includes(host)) same.hosts.push(host);
}

/** Records a fault for which `hosts` do not list the skill, or list another in its place. */
export function markUnlisted(
  skill: ExaminedSkill,
  fault: RuleFault,
  hosts: readonly string[],
  status: "absent" | "shadowed" = "absent",
  description: string | null = null,
): void {
  for (const host of hosts) {
    if (skill.predictions[host] === null) continue;
    skill.predictions[host] = { status, description };
    addListingFinding(skill, fault, host);
  }
}

export function isListed(prediction: ListingPrediction | null | undefined): prediction is ListingPrediction {
  return !!prediction && prediction.status !== "absent" && prediction.status !== "shadowed";
}
