import { provider } from "./provider.js";
import { trial } from "./trial.js";

export const QUESTION = "Does the answer name the version?";
export const says = (reply) => ({ parts: [{ text: typeof reply === "string" ? reply : JSON.stringify(reply) }] });

/** Says yes to work that names a version, and quotes it. */
export function fairJudge({ prompt }) {
  const [quote] = /Version [\d.]+ is out/.exec(prompt) ?? [];
  return says({ reason: quote ? "It is named." : "None is named.", quote, verdict: quote ? "yes" : "no" });
}

/** A trial of one arm whose agent answers by case, and whose judge is a provider of its own. */
export async function judged({ answers, judge = fairJudge, host = "claude", checks = [{ judge: QUESTION }], ...more }) {
  const ids = Object.keys(answers);
  const agent = await provider(({ prompt }) => [
    [{ say: answers[ids.find((id) => prompt.includes(`the ${id} note`))] }],
  ]);
  const bench = await provider((request) => judge(request), { bare: true });
  const cases = ids.map((id) => ({ id, prompt: `Write the ${id} note.`, checks }));
  const entry = bench.entry(host, { model: "pinned-1", price: { input: 1, cached: 1, output: 1 } });
  const p = trial({
    hosts: [agent.entry("claude")],
    arms: { plain: {} },
    skill: undefined,
    judge: entry,
    cases,
    ...more,
  });
  const byCase = (pick) => Object.fromEntries(p.records().map((record) => [record.case, pick(record)]));
  return { p, agent, bench, entry, byCase };
}
