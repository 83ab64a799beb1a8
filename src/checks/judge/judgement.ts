import { type Asking, askModel } from "../../attempt/ask-model.ts";
import { adviseOnRefusedLogin } from "../../attempt/login.ts";
import type { Grade, Spend } from "../../model/record.ts";
import { clip, some } from "../../model/text.ts";
import type { HostEntry } from "../../model/trial.ts";
import { totalSpend } from "../../trace/cost.ts";
import { type Material, NOT_SHOWN } from "./material.ts";
import { judgePrompt } from "./prompt.ts";
import { readReply } from "./reply.ts";

export interface Bench {
  entry: HostEntry;
  home: "fresh" | "own";
  /** In a rehearsal, what the stand-in says. */
  scripted?: boolean;
  /** The seconds that the run which is judged was given. */
  timeout?: number;
}

/** After a refused login or a spent quota, asking again would only start a host for each run in vain. */
const refusals = new WeakMap<Asking["site"], string>();

export function judgeRefusal(site: Asking["site"]): string | null {
  return refusals.get(site) ?? null;
}

/** The grade of a question that is not put to the judge, since it could read none of the work. Null if it can. */
export function gradeUnreadable({ unreadable }: Material): Grade | null {
  if (!unreadable?.isAll) return null;
  const next = 'Use a "command" check that opens such a file with a program, or have "sees" name a text file.';
  return { pass: null, detail: `The judge was not asked, since ${some(unreadable.causes, 3)}. ${next}` };
}

/** Asks the judge, whatever it has said before. */
export async function judgement(question: string, material: Material, bench: Bench, asking: Asking): Promise<Grade> {
  const unasked = gradeUnreadable(material);
  if (unasked) return unasked;
  const { entry, home, timeout } = bench;
  const scripted = bench.scripted === undefined ? undefined : scriptedReply(bench.scripted, material);
  const spends: Spend[] = [];
  const graded = (pass: boolean | null, detail: string, more?: Partial<Grade>): Grade => {
    const cut =
      material.cuts.length > 0 && !more?.unfinished ? ` Too long to be shown whole: ${some(material.cuts)}.` : "";
    const unseen =
      material.unreadable && !more?.unfinished ? ` Shown by name alone: ${some(material.unreadable.causes, 3)}.` : "";
    return { pass, detail: detail + cut + unseen, ...more, spent: totalSpend(spends) };
  };
  let unusable: string | undefined;
  let saidNo = true;
  for (let tries = 1; tries <= 2; tries++) {
    const refusal = judgeRefusal(asking.site);
    if (refusal) return graded(null, refusal, { unfinished: "broke" });
    const prompt = judgePrompt(question, material, unusable);
    const asked = await askModel({ entry, home, scripted, timeout, prompt }, asking);
    spends.push(asked.spent);
    if ("stopped" in asked) return graded(null, `Not judged: ${asked.stopped}`, { unfinished: "skipped" });
    if ("failure" in asked) {
      const { kind, message } = asked.failure;
      const detail = `The judge (${entry.host}, ${entry.model}) gave no reply (${kind}): ${clip(message, 300)}`;
      if (kind === "auth")
        refusals.set(asking.site, `${detail}\n${adviseOnRefusedLogin(entry, home, asking.site.user)}`);
      if (kind === "quota") refusals.set(asking.site, `${detail}\nWait for its quota, or pin another "judge".`);
      return graded(null, detail, { unfinished: "broke" });
    }
    const reading = readReply(asked.text, material);
    if ("pass" in reading) {
      const { pass, reason, quote } = reading;
      const detail = `The judge said ${pass ? "yes" : "no"}${reason ? `: ${clip(reason, 500)}` : "."}`;
      return graded(pass, detail, quote ? { quote: clip(quote, 1000) } : {});
    }
    unusable = reading.unusable;
    saidNo &&= reading.saidNo === true;
  }
  // A no needs no quote. To drop it for a bad one would take failures out of the pass rate, and leave the passes in.
  if (saidNo) return graded(false, `The judge said no twice, but ${unusable}.`, { unfounded: true });
  return graded(null, `The judge's reply was unusable twice: ${unusable}.`);
}

function scriptedReply(verdict: boolean, { parts }: Material): string {
  const lines = parts.flatMap(({ text }) => text.split("\n"));
  const quote = lines.find((line) => line !== NOT_SHOWN && /[\p{L}\p{N}]/u.test(line));
  const reason = "this verdict is scripted, since the stand-in played the judge. No model saw the work.";
  return JSON.stringify({ reason, quote, verdict: verdict && quote ? "yes" : "no" });
}
