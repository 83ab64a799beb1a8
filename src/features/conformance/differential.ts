import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Verdict } from "../../model/record.ts";
import { BODY, PAGE } from "./fixture.ts";
import type { Rig } from "./harness.ts";
import { generatePlay, type Play } from "./scenarios.ts";

/** What was so when one request reached the stand-in. */
interface Fact {
  loaded: boolean;
  readPage: boolean;
  workspace: string;
}

/** Every verdict must agree with what the stand-in received and what changed on disk, with early stop and without. */
export async function differential(rig: Rig, seed: number, count: number): Promise<void> {
  const plays = Array.from({ length: count }, (_, index) => generatePlay(seed, index));
  const facts = new Map<string, Fact[]>(plays.map(({ id }) => [id, []]));
  const holdsQuarter = (text: string, words: readonly string[]): boolean =>
    words.filter((word) => text.includes(word)).length >= words.length / 4;
  const whole = await rig.run({
    cases: plays,
    intercept({ case: id, text, folder }) {
      const workspace = contentsOf(join(folder(), "workspace"), rig.host.workspaceFiles ?? []);
      facts
        .get(id)
        ?.push({ loaded: holdsQuarter(text, BODY.words), readPage: holdsQuarter(text, PAGE.words), workspace });
      return undefined;
    },
  });
  const stopped = await rig.run({ cases: plays, earlyStop: true });

  const wrong = plays.flatMap((play) => {
    const truth = verdictOf(play, facts.get(play.id) ?? []);
    // A run that is stopped at its edit never shows the load that would have made it late.
    const allowed = { whole: [truth], stopped: truth === "late" ? [truth, "missed"] : [truth] };
    return Object.entries({ whole, stopped }).flatMap(([how, { records }]) => {
      const { trigger = null, reason, error } = records.get(play.id) ?? {};
      const isRight = allowed[how as keyof typeof allowed].includes(trigger ?? "unknown");
      return isRight
        ? []
        : [`${how}: ${trigger} (${reason ?? error?.message}), but the truth is ${truth}: ${JSON.stringify(play)}`];
    });
  });
  assert.ok(wrong.length === 0, `${wrong.length} wrong verdicts with seed ${seed}:\n${wrong.join("\n")}`);
  assert.ok(stopped.heard.length < whole.heard.length, "early stop saved no request");
}

/** Request N shows what turn N-1 did. So a load and an edit that first show in one request fell in one turn. */
function verdictOf({ should_trigger, before, then_reads }: Play, facts: readonly Fact[]): Verdict {
  assert.ok(facts.length > 1, "the host did not play the script");
  const first = (holds: (fact: Fact) => boolean): number =>
    facts.some(holds) ? facts.findIndex(holds) : Number.POSITIVE_INFINITY;
  const [load, page] = [first((fact) => fact.loaded), first((fact) => fact.readPage)];
  const edit = first((fact) => fact.workspace !== facts[0]?.workspace);
  if (!should_trigger) return Number.isFinite(Math.min(load, page)) ? "misfired" : "clean";
  if (before === "edit" && !Number.isFinite(edit))
    return Number.isFinite(load) ? "loaded-no-moment" : "missed-no-moment";
  if (!Number.isFinite(load)) return "missed";
  if (load >= edit) return "late";
  return !then_reads || page < edit ? "fired" : "partial";
}

function contentsOf(folder: string, hostFiles: readonly string[], prefix = ""): string {
  return readdirSync(folder)
    .filter((name) => ![".git", "__pycache__", ...hostFiles].includes(prefix + name))
    .sort()
    .map((name) => {
      const [path, stats] = [join(folder, name), statSync(join(folder, name))];
      return stats.isDirectory()
        ? contentsOf(path, hostFiles, `${prefix}${name}/`)
        : `${prefix}${name} ${stats.mode & 0o100} ${readFileSync(path)}`;
    })
    .join("");
}
