// Works out what each skill and each plugin's hooks cost on each host, and which skills a listing's budget pushes out.
import { join, relative } from "node:path";
import type { Host } from "../../../hosts/host.ts";
import type { Collection, ExaminedSkill } from "../../../listing/model.ts";
import { findNonMembers } from "../../../trial/collection.ts";
import { isWithin } from "../../../util/paths.ts";
import { estimateTokens } from "../../../util/text.ts";
import type { Answer, Answers } from "../ask/index.ts";
import type { HostResult, SkillResult } from "../result.ts";
import type { Targets } from "../targets.ts";
import type { HostCost, SkillCost, TextCost } from "./result.ts";
import { measureText, type Size } from "./size.ts";

const PUSHED_OUT: Partial<Record<HostResult["status"], SkillCost["pushed_out"]>> = {
  absent: "skill",
  "name-only": "description",
  cut: "end",
};

/** Finds, by path, the skills under `root` that a trial of that folder would leave out. A plugin's skills always ship. */
export function findUnshippedSkills(
  root: string,
  collections: readonly Collection[],
): Map<string, "fixture" | "hidden"> {
  const paths = collections.flatMap(({ skills }) => skills.map(({ path }) => path));
  const shipped = new Set(collections.flatMap(({ plugin, skills }) => (plugin ? skills.map(({ path }) => path) : [])));
  const others = findNonMembers(paths.filter((path) => isWithin(path, root)).map((path) => relative(root, path)));
  const found = [...others].map(([path, why]) => [join(root, path), why] as const);
  return new Map(found.filter(([path, why]) => why === "fixture" || !shipped.has(path)));
}

/** `results` are the report's skills, in the order of `examined`. `unshipped` is what `findUnshippedSkills` found. */
export function listCosts(
  examined: readonly ExaminedSkill[],
  results: readonly SkillResult[],
  hosts: readonly Host[],
  answers: ReadonlyMap<string, Answers>,
  targets: Targets,
  unshipped: ReadonlyMap<string, "fixture" | "hidden">,
): HostCost[] {
  const left_out = examined.flatMap((skill, place) => {
    const [result, why] = [results[place], unshipped.get(skill.path)];
    return result && why ? { name: result.name, path: result.path, why } : [];
  });
  const isInstalled = examined.some(({ places, owner }) => places.length > 0 || owner);
  return hosts.map((host) => {
    const answered = answers.get(host.name);
    const skills = examined.flatMap((skill, place): SkillCost[] => {
      const [result, answer] = [results[place], answered?.skills.get(skill)];
      if (!result || !skill.predictions[host.name] || unshipped.has(skill.path)) return [];
      const { name, path } = result;
      return [{ name, path, ...measureSkillCost(skill, host, answer), pushed_out: findPushedOut(result, host.name) }];
    });
    const hooks = [...(answered?.hooks ?? [])].map(([{ plugin, root }, size]) => ({
      plugin: plugin?.name ?? "",
      path: targets.show(root),
      injected: size && toCost(size, true),
    }));
    return { host: host.name, skills, left_out, hooks: answered && !isInstalled ? hooks : null };
  });
}

function toCost({ characters, bytes }: Size, measured: boolean): TextCost {
  return { characters, estimated_tokens: estimateTokens(bytes), measured };
}

function measureSkillCost(skill: ExaminedSkill, host: Host, answer?: Answer): Pick<SkillCost, "listing" | "body"> {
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

function findPushedOut({ findings, hosts }: SkillResult, host: string): SkillCost["pushed_out"] {
  const isCrowded = findings.some(({ rule, hosts: on }) => rule === "listing-budget" && on.includes(host));
  const { status } = hosts[host]?.prediction ?? hosts[host] ?? {};
  return (isCrowded && status && PUSHED_OUT[status]) || null;
}
