// Predicts what each host shows of a SKILL.md that it finds: whether the skill is hidden, and where its text is cut.
import { collectFromKnownHosts, type KnownHost } from "../hosts/known-hosts.ts";
import type { SkillTraits } from "../hosts/listing-rules.ts";
import { findEntry, readIntended, type SkillDocument } from "./document.ts";
import { addFinding, addListingFinding, isListed, markUnlisted, type RuleFault } from "./findings.ts";
import type { ReadFile } from "./marketplace.ts";
import type { ExaminedSkill, ListingPrediction } from "./model.ts";
import { parseAs } from "./parsers.ts";

const SPECIFIED_LENGTH = 1024;
const MANUAL = "disable-model-invocation";

/** `read` gives the skill's other files, in which a host may find a setting that hides it. */
export function predictContent(
  skill: ExaminedSkill,
  document: SkillDocument,
  hosts: readonly KnownHost[],
  read: ReadFile,
): void {
  const frontmatter = Object.fromEntries(document.entries.map(({ key, value }) => [key, value]));
  const file = { frontmatter, header: "", body: document.body };
  const hiding: string[] = [];
  for (const { name: host, traits, skills } of hosts) {
    if (skill.predictions[host] === null) continue;
    const parsed = parseAs(traits.parser, document);
    const hides = skills.hidden(file, read);
    const gated = traits.gatesOnPaths && isGated(frontmatter.paths);
    if (hides || gated) skill.hiddenFrom.push(host);
    if (parsed.dropped) {
      for (const fault of parsed.faults) markUnlisted(skill, fault, [host]);
      continue;
    }
    const addition = parsed.read && traits.addition ? readIntended(document, traits.addition) : null;
    const prediction = predictDescription(traits, skill.description, parsed.description);
    skill.predictions[host] = prediction;
    if (prediction.status !== "ok" && !traits.namesOnly)
      for (const fault of parsed.faults) addListingFinding(skill, fault, host);
    if (prediction.description && addition) prediction.description += ` - ${addition}`;
    const concealed = parsed.read && (hides || gated);
    if (!concealed || traits.limit?.beyond === "refused") applyLimit(skill, document, host, traits, prediction);
    if (concealed) markUnlisted(skill, hides ? describeHidden(document) : describePathsGate(document), [host]);
    if (concealed && hides) hiding.push(host);
  }
  const offering = hosts.map(({ name }) => name).filter((host) => isListed(skill.predictions[host]));
  if (hiding.length > 0 && offering.length > 0) addFinding(skill, describeNotHidden(document), offering);
}

function isGated(paths: unknown): boolean {
  return [paths].flat().some((path) => typeof path === "string" && !/^(\*\*)?$/.test(path.trim()));
}

function predictDescription(
  { namesOnly }: SkillTraits,
  meant: string | null,
  description: string | null,
): ListingPrediction {
  if (namesOnly || !description) return { status: "name-only", description: null };
  if (description === meant) return { status: "ok", description };
  return { status: meant?.startsWith(description.replace(/…$/, "")) ? "cut" : "replaced", description };
}

function applyLimit(
  skill: ExaminedSkill,
  document: SkillDocument,
  host: string,
  { limit }: SkillTraits,
  prediction: ListingPrediction,
): void {
  const text = prediction.description;
  if (!limit || !text) return;
  const size = limit.unit === "bytes" ? Buffer.byteLength(text) : text.length;
  // Text that a host uses in place of a missing description is cut, and never refused.
  if (size <= limit.most || prediction.status === "replaced") return;
  const { most } = limit;
  const fault: RuleFault = {
    rule: "long-description",
    message: `The description is ${size} ${limit.unit} long, and ${limit.beyond === "cut" ? `the model gets only the first ${most}` : `past ${most} the skill is dropped`}.`,
    line: findEntry(document, "description")?.line,
    fix: `Shorten it to ${most} ${limit.unit}, and say first when to use the skill.`,
    // If the description is within the specification's length and the skill is still listed, this is only a warning.
    severity: (skill.description?.length ?? 0) > SPECIFIED_LENGTH || limit.beyond === "refused" ? "error" : "warning",
  };
  if (limit.beyond === "refused") {
    markUnlisted(skill, fault, [host]);
    return;
  }
  const start =
    limit.unit === "bytes" ? Buffer.from(text).toString("utf8", 0, limit.most - 3) : text.slice(0, limit.most - 1);
  skill.predictions[host] = { status: "cut", description: `${start.replace(/[\ufffd\ud800-\udbff]$/u, "")}…` };
  addListingFinding(skill, fault, host);
}

function describeHidden(document: SkillDocument): RuleFault {
  return {
    rule: "hidden",
    message: "The skill is hidden from the model on purpose, and loads only when it is called by name.",
    line: findEntry(document, MANUAL)?.line,
    fix: "If the model should choose it, remove the setting that hides it.",
  };
}

function describePathsGate(document: SkillDocument): RuleFault {
  return {
    rule: "paths-gate",
    message: "The paths key keeps the skill out of the listing until the agent touches a matching file.",
    line: findEntry(document, "paths")?.line,
    fix: "If the model should see it from the start, remove paths.",
  };
}

function describeNotHidden(document: SkillDocument): RuleFault {
  const settings = [`${MANUAL}: true`, ...collectFromKnownHosts(({ hiddenBy }) => (hiddenBy ? [hiddenBy] : []))];
  return {
    rule: "not-hidden",
    message: `The skill is meant to be called only by name, but not every host honours ${findEntry(document, MANUAL) ? MANUAL : "its policy file"}, so the model may still choose it.`,
    line: findEntry(document, MANUAL)?.line,
    fix: `Set ${settings.join(", and ")}; for hosts that read no such setting, say in the description that it is only for use on request.`,
  };
}
