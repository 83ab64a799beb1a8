// Plans the two stages of an ablation as ordinary trials: random subsets of the parts, and then the trimmed skill
// against the whole one.
import { join } from "node:path";
import { planStage } from "../../batch/stages.ts";
import type { RunRecord } from "../../model/record.ts";
import type { Arm, ArmSkill, Trial } from "../../model/trial.ts";
import { parseSkillFile, SKILL_FILE } from "../../skill/skill-file.ts";
import { readTreeText, type Tree } from "../../snapshot/tree.ts";
import { drawSubsets } from "../../stats/ablation.ts";
import { makeRandom } from "../../stats/random.ts";
import { fingerprintText } from "../../trace/fingerprint.ts";
import { removeFromSkill } from "../../trial/altered.ts";
import { buildCells } from "../../trial/cells.ts";
import { DEFAULT_FAMILY, EVERYWHERE } from "../../trial/hypotheses.ts";
import { type Plan, withRepeats } from "../../trial/plan.ts";
import { type AblateSubject, buildArm, type Part } from "./subject.ts";

export const STAGES = { subsets: "subsets", test: "test" } as const;
export const [WHOLE, TRIMMED] = ["whole", "trimmed"];

export interface AblateSession {
  plan: Plan;
  subject: AblateSubject;
  parts: Part[];
  folder: string;
}

export function keepParts({ subject, parts }: AblateSession, kept: readonly boolean[]): Tree {
  return removeFromSkill(
    subject.tree,
    parts.flatMap(({ pieces }, index) => (kept[index] ? [] : pieces)),
  );
}

/** Each run is an arm of its own. `design` gives, by an arm's name, the parts that it keeps. */
export function planSubsets(session: AblateSession, subsets: number): { plan: Plan; design: Map<string, boolean[]> } {
  const { plan, subject, parts } = session;
  const design = new Map<string, boolean[]>();
  const arms = subject.cells.flatMap((cell) =>
    drawSubsets(parts.length, subsets, makeRandom("ablate", plan.trial.seed, cell.case, cell.host)).map((kept): Arm => {
      const name = `subset-${design.size + 1}`;
      design.set(name, kept);
      const only = { hosts: [cell.host], cases: [cell.case], tags: null };
      return { ...buildArm(plan, subject, name, keepParts(session, kept)), only };
    }),
  );
  // An entry's name may also be the host of other entries, which `only` then lets through.
  const hosts = new Map(arms.map(({ name, only }) => [name, only.hosts?.[0]]));
  const trial = withRepeats({ ...buildTrial(session, arms), sequential: undefined }, 1);
  return { plan: buildPlan(session, trial, STAGES.subsets, ({ arm, host }) => hosts.get(arm) === host), design };
}

/** If the trial is `sequential`, this stage is too. */
export function planTest(session: AblateSession, trimmed: Tree, repeats: number): Plan {
  const { plan, subject } = session;
  const arms = [buildArm(plan, subject, WHOLE, subject.tree), buildArm(plan, subject, TRIMMED, trimmed)];
  const pair = { arm: TRIMMED, over: WHOLE, ...EVERYWHERE, pool: true, family: DEFAULT_FAMILY };
  const compare: Trial["compare"] = [{ ...pair, measure: "pass", alternative: "two-sided" }];
  return buildPlan(session, withRepeats({ ...buildTrial(session, arms), compare }, repeats), STAGES.test, () => true);
}

/** A variant may be left with too few words for its load to be seen in the traffic. Whether it loaded is then unknown. */
export function markUnseenLoads({ subject }: AblateSession, stage: Plan, records: readonly RunRecord[]): RunRecord[] {
  const isTooShort = ({ name, input }: ArmSkill): boolean =>
    name === subject.skill.name &&
    fingerprintText(parseSkillFile(readTreeText(stage.sources.get(input), SKILL_FILE) ?? "").body).short;
  const short = new Set(stage.trial.arms.filter(({ skills }) => skills.some(isTooShort)).map(({ name }) => name));
  return records.map((run) => (run.loaded === false && short.has(run.arm) ? { ...run, loaded: null } : run));
}

function buildTrial({ plan, subject }: AblateSession, arms: Arm[]): Trial {
  const cases = subject.cases.map(({ pairwise, ...one }) => {
    const script = Object.hasOwn(one.scripts, subject.arm.name) && one.scripts[subject.arm.name];
    return { ...one, scripts: script ? Object.fromEntries(arms.map(({ name }) => [name, script])) : {} };
  });
  const { against, ...trial } = plan.trial;
  return { ...trial, arms, cases, compare: [], gates: [] };
}

function buildPlan(
  session: AblateSession,
  trial: Trial,
  stage: string,
  isWanted: (cell: Plan["cells"][number]) => boolean,
): Plan {
  const { plan, subject, folder } = session;
  const cells = buildCells(trial, plan.rehearsal, plan.sources).filter(isWanted);
  // Every variant has the whole skill's frontmatter, so a host lists and loads them all alike.
  const whole = buildCells(buildTrial(session, [{ ...subject.arm, name: WHOLE }]), plan.rehearsal, plan.sources);
  const proving = new Map(whole.map((cell) => [JSON.stringify([cell.case, cell.host]), cell]));
  return {
    ...planStage(plan, trial, cells, join(folder, stage)),
    findProvingCell: (cell) => proving.get(JSON.stringify([cell.case, cell.host])) ?? cell,
  };
}
