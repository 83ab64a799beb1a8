// Merges several imported files of evals into one trial.

import { basename, resolve } from "node:path";
import { hashJson, mergeFields } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { shortPath } from "../../util/paths.ts";
import { toList } from "../../util/schema-values.ts";
import { slugify } from "../cases.ts";
import { rebasePaths } from "../rebase.ts";
import type { CaseInput } from "../schema/case.ts";
import type { TrialFile } from "../schema/trial.ts";
import { withArmlessCases } from "./arms.ts";
import { toListName } from "./case-list.ts";
import type { ImportedFile } from "./discover.ts";
import { buildGeneralLoss, type Imported, type Uncarried } from "./imported.ts";
import { toRelativePath } from "./locate.ts";
import { omitUndefined } from "./values.ts";

/** Each case is tagged with its file's name, which is also prefixed to an id that two files share. */
export function mergeImportedFiles(given: readonly [ImportedFile, ...ImportedFile[]]): Imported {
  if (given.length === 1) return given[0].imported;
  const { imported: lead } =
    given.find(({ imported }) => Object.keys(pickSettings(imported.file)).length > 0) ?? given[0];
  const settings = pickSettings(lead.file);
  const cases: CaseInput[] = [];
  const origins: { from: Imported; index: number }[] = [];
  const uncarried: Uncarried[] = [];
  const ids = new Set<string>();
  // The lead file goes first and so keeps its ids, since its arms may name its cases.
  for (const { path, imported } of given.toSorted(
    (a, b) => Number(b.imported === lead) - Number(a.imported === lead),
  )) {
    const own = pickSettings(imported.file);
    if (Object.keys(own).length > 0 && (imported.base !== lead.base || hashJson(own) !== hashJson(settings))) {
      const what = `Its arms or settings differ from the other files', so it is left out. Run it alone: skilltrial run ${shortPath(path)}`;
      uncarried.push(buildGeneralLoss(shortPath(path), what));
      continue;
    }
    const stem = toListName(basename(path).replace(/(?<=.)\.\w+$/, ""));
    const renamed = new Map<string | null, string>();
    listRebasedCases(imported, lead.base).forEach((one, index) => {
      const wanted = one.id ?? slugify(String(one.prompt));
      let id = wanted;
      for (let n = 1; ids.has(id); n++) id = `${stem}-${wanted}${n > 1 ? `-${n}` : ""}`;
      ids.add(id);
      renamed.set(wanted, id);
      cases.push({ ...one, id, tags: distinct([...toList(one.tags), stem]) });
      origins.push({ from: imported, index });
    });
    uncarried.push(...imported.uncarried.map((loss) => ({ ...loss, case: renamed.get(loss.case) ?? loss.case })));
  }
  const isArmless = (_: CaseInput, index: number): boolean => !origins[index]?.from.file.arms;
  const { file: armlessFile, base } = origins.find(({ from }) => !from.file.arms)?.from ?? lead;
  if (settings.arms && !armlessFile.arms && armlessFile.skill) {
    const skill = toRelativePath(lead.base, resolve(base, armlessFile.skill));
    const armless = cases.filter(isArmless);
    for (const one of armless) one.skill = skill;
    const own = cases.filter((one, index) => !isArmless(one, index));
    settings.arms = withArmlessCases(settings.arms, own, armless, skill, lead.base);
  }
  const network = distinct(origins.flatMap(({ from }) => toList(from.file.sandbox?.network)));
  if (network.length > 0) settings.sandbox = { network };
  return {
    format: distinct(origins.map(({ from }) => from.format)).join(", "),
    file: { ...(lead.file.skill && { skill: lead.file.skill }), ...settings, cases },
    base: lead.base,
    place(at) {
      const origin = at[0] === "cases" ? origins[Number(at[1])] : undefined;
      return origin ? origin.from.place(["cases", origin.index, ...at.slice(2)]) : lead.place(at);
    },
    uncarried,
    withheld: given.flatMap(({ imported }) => imported.withheld),
    read: given.flatMap(({ imported }) => imported.read ?? []),
  };
}

/** Picks the keys of a file that cannot be moved into its cases, nor joined with other files' as its network can. */
function pickSettings(file: TrialFile): Partial<TrialFile> {
  const { skill, cases, defaults, workspace, repeats, timeout, sandbox, ...rest } = file;
  return omitUndefined(rest);
}

export function listRebasedCases({ file, base }: Imported, to: string): CaseInput[] {
  const { workspace, repeats, timeout, defaults } = file;
  const shared = omitUndefined({ workspace, repeats, timeout, ...defaults });
  return (Array.isArray(file.cases) ? file.cases : []).map(
    (one) => rebasePaths(mergeFields(shared, one), base, to) as CaseInput,
  );
}
