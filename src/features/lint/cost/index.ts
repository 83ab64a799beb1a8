// Works out what each skill and each plugin's hooks cost on each host, and which skills a listing's budget pushes out.
import type { Host } from "../../../hosts/host.ts";
import type { ExaminedSkill } from "../../../listing/model.ts";
import { estimateTokens } from "../../../util/text.ts";
import type { Answer, Answers } from "../ask/index.ts";
import type { HostResult, SkillResult } from "../result.ts";
import type { Targets } from "../targets.ts";
import type { HostCost, SkillCost, TextCost } from "./result.ts";
import { measureText, type Size } from "./size.ts";

const LOST: Partial<Record<HostResult["status"], SkillCost["pushed_out"]>> = {
  absent: "skill",
  "name-only": "description",
  cut: "end",
};

/** `results` are the report's skills, in the order of `examined`. */
export function listCosts(
  examined: readonly ExaminedSkill[],
  results: readonly SkillResult[],
  hosts: readonly Host[],
  answers: ReadonlyMap<string, Answers>,
  targets: Targets,
): HostCost[] {
  const isInstalled = examined.some(({ places, owner }) => places.length > 0 || owner);
  return hosts.map((host) => {
    const answered = answers.get(host.name);
    const skills = examined.flatMap((skill, place): SkillCost[] => {
      const [result, answer] = [results[place], answered?.skills.get(skill)];
      if (!result || !skill.predictions[host.name]) return [];
      const { name, path } = result;
      return [{ name, path, ...priceSkill(skill, host, answer), pushed_out: findLost(result, host.name) }];
    });
    const hooks = [...(answered?.hooks ?? [])].map(([{ plugin, root }, size]) => ({
      plugin: plugin?.name ?? "",
      path: targets.show(root),
      injected: size && toCost(size, true),
    }));
    return { host: host.name, skills, hooks: answered && !isInstalled ? hooks : null };
  });
}

function toCost({ characters, bytes }: Size, measured: boolean): TextCost {
  return { characters, estimated_tokens: estimateTokens(bytes), measured };
}

function priceSkill(skill: ExaminedSkill, host: Host, answer?: Answer): Pick<SkillCost, "listing" | "body"> {
  const listing = answer ? (answer.entrySize ? toCost(answer.entrySize, true) : null) : predictEntry(skill, host);
  if (!listing || answer?.delivered?.body === "failed") return { listing, body: null };
  const loaded = answer?.delivered && answer.loadSize;
  return { listing, body: loaded ? toCost(loaded, true) : toCost(measureText(skill.body ?? ""), false) };
}

function predictEntry({ name, predictions }: ExaminedSkill, { name: host, traits }: Host): TextCost | null {
  const { status = "absent", description = null } = predictions[host] ?? {};
  if (!traits || status === "absent" || status === "shadowed") return null;
  const labels = status === "name-only" && !traits.namesOnly ? name.length + 2 : traits.entryCost(name);
  const { characters, bytes } = measureText(description ?? "");
  return toCost({ characters: characters + labels, bytes: bytes + labels }, false);
}

function findLost({ findings, hosts }: SkillResult, host: string): SkillCost["pushed_out"] {
  const isCrowded = findings.some(({ rule, hosts: on }) => rule === "listing-budget" && on.includes(host));
  const { status } = hosts[host]?.prediction ?? hosts[host] ?? {};
  return (isCrowded && status && LOST[status]) || null;
}
