// Runs random scenarios on a host. Every verdict must agree with what the stand-in received and what changed on disk,
// both with early stop and without.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Verdict } from "../../model/record.ts";
import { BODY, PAGE } from "./fixture.ts";
import type { Harness } from "./harness.ts";
import { generateScenario, type Scenario } from "./scenarios.ts";

/** The state of a run when one of its requests reached the stand-in. */
interface RunState {
  loaded: boolean;
  readPage: boolean;
  workspace: string;
}

export async function runDifferential(harness: Harness, seed: number, count: number): Promise<void> {
  const scenarios = Array.from({ length: count }, (_, index) => generateScenario(seed, index));
  const states = new Map<string, RunState[]>(scenarios.map(({ id }) => [id, []]));
  const holdsQuarter = (text: string, words: readonly string[]): boolean =>
    words.filter((word) => text.includes(word)).length >= words.length / 4;
  const whole = await harness.run({
    cases: scenarios,
    intercept({ case: id, text, folder }) {
      const workspace = readContents(join(folder(), "workspace"), harness.host.workspaceFiles ?? []);
      states
        .get(id)
        ?.push({ loaded: holdsQuarter(text, BODY.words), readPage: holdsQuarter(text, PAGE.words), workspace });
      return undefined;
    },
  });
  const stopped = await harness.run({ cases: scenarios, earlyStop: true });

  const wrong = scenarios.flatMap((scenario) => {
    const truth = findTrueVerdict(scenario, states.get(scenario.id) ?? []);
    // A run that is stopped at its edit never shows the load that would have made it late.
    const allowed = { whole: [truth], stopped: truth === "late" ? [truth, "missed"] : [truth] };
    return Object.entries({ whole, stopped }).flatMap(([how, { records }]) => {
      const { trigger = null, reason, error } = records.get(scenario.id) ?? {};
      const isRight = allowed[how as keyof typeof allowed].includes(trigger ?? "unknown");
      return isRight
        ? []
        : [`${how}: ${trigger} (${reason ?? error?.message}), but the truth is ${truth}: ${JSON.stringify(scenario)}`];
    });
  });
  assert.ok(wrong.length === 0, `${wrong.length} wrong verdicts with seed ${seed}:\n${wrong.join("\n")}`);
  assert.ok(stopped.requests.length < whole.requests.length, "early stop saved no request");
}

/** Finds the true verdict. Request N shows what turn N-1 did, so what first shows in one request fell in one turn. */
function findTrueVerdict({ should_trigger, before, then_reads }: Scenario, states: readonly RunState[]): Verdict {
  assert.ok(states.length > 1, "the host did not play the script");
  const first = (holds: (state: RunState) => boolean): number =>
    states.some(holds) ? states.findIndex(holds) : Number.POSITIVE_INFINITY;
  const [load, page] = [first((state) => state.loaded), first((state) => state.readPage)];
  const edit = first((state) => state.workspace !== states[0]?.workspace);
  if (!should_trigger) return Number.isFinite(Math.min(load, page)) ? "misfired" : "clean";
  if (before === "edit" && !Number.isFinite(edit))
    return Number.isFinite(load) ? "loaded-no-moment" : "missed-no-moment";
  if (!Number.isFinite(load)) return "missed";
  if (load >= edit) return "late";
  return !then_reads || page < edit ? "fired" : "partial";
}

function readContents(folder: string, hostFiles: readonly string[], prefix = ""): string {
  return readdirSync(folder)
    .filter((name) => ![".git", "__pycache__", ...hostFiles].includes(prefix + name))
    .sort()
    .map((name) => {
      const [path, stats] = [join(folder, name), statSync(join(folder, name))];
      return stats.isDirectory()
        ? readContents(path, hostFiles, `${prefix}${name}/`)
        : `${prefix}${name} ${stats.mode & 0o100} ${readFileSync(path)}`;
    })
    .join("");
}
