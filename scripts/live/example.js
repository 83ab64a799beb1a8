// Runs an example or another project on the local model, and compares the tokens in its records with the server's traffic.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { isModelRequest, sumTokens } from "./oracle.js";
import { SHORTER_PROMPTS } from "./trial.js";

/** The examples that need nothing but a host. */
export const EXAMPLES = ["refunds"];

/** Copies the project in `source` to `folder`, with the local model in place of its own hosts. */
export function writeExample(source, folder, { user, ...settings }) {
  cpSync(source, folder, { recursive: true });
  const file = join(folder, "trial.yaml");
  const trial = parse(readFileSync(file, "utf8"));
  for (const one of trial.cases) if (one.user) one.user.model = user;
  writeFileSync(
    file,
    stringify({ ...trial, ...settings, every_arm: { ...trial.every_arm, settings: SHORTER_PROMPTS } }),
  );
}

/** Returns the same as `compareWithLogs`. The oracle knows no conversation, so only the tokens are compared. */
export function compareExample({ recordFiles, relays }) {
  const records = recordFiles
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const totals = [
    ["The agents", "spent", relays.agents],
    ["The simulated user", "user_spent", relays.user],
  ].map(([who, field, relay]) => {
    const reported = records.reduce((sum, record) => sum + (record[field]?.tokens ?? 0), 0);
    const requests = relay.exchanges.filter(isModelRequest);
    const { input = 0, output = 0 } = sumTokens(requests) ?? {};
    const agrees = reported === input + output;
    const line = `${who} used ${reported} tokens by the records, and ${input + output} by ${requests.length} requests.`;
    return { agrees, line: agrees ? line : `${line} THEY DISAGREE.` };
  });
  const runs = records.map((run) => {
    const talk =
      run.replies === undefined ? "" : `, replies ${run.replies}, ended by ${run.conversation_end ?? "no user"}`;
    return `${run.case}.${run.arm}.${run.host}.${run.repeat}: ${run.trigger ?? run.status}, pass ${run.pass}${talk}`;
  });
  const disagreements = totals.filter(({ agrees }) => !agrees).length;
  return { text: [...runs, ...totals.map(({ line }) => line)].join("\n"), disagreements, compared: records.length };
}
