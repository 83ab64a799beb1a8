import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { summarize } from "../../../src/analysis/summary.ts";
import { readResults } from "../../../src/results/read.ts";
import { spendFile } from "../../../src/results/spend-log.ts";
import { ResultsWriter } from "../../../src/results/writer.ts";
import { makeRandom } from "../../../src/stats/random.ts";
import { sumSpends } from "../../../src/trace/cost.ts";
import { project } from "../../support/project.js";
import { madeUp, writeResults } from "../../support/results.js";

const used = (tokens, partial = false) => ({ tokens, cost_usd: tokens, partial });

/** A results folder with one run that is not made yet, and the steps by which a batch makes it. */
function folderWithOneRun() {
  const { dir } = project({ "evidence/stream.jsonl": "" });
  const { manifest, records } = madeUp({ skill: { a: [true] } });
  const [{ id }] = records;
  const folder = writeResults(join(dir, "out"), { manifest, records: [] });
  mkdirSync(join(folder, "runs"));
  const committed = [];
  return {
    folder,
    id,
    total: () => summarize(readResults(folder)).totals.spent,
    async commit(writer, log, tokens) {
      log.claimAttempt();
      await writer.commit({ id }, join(dir, "evidence"), []);
      committed.push(used(tokens));
    },
    save(writer) {
      const lost = writer.listLostSpend(id, committed.length);
      const counts = { attempts: committed.length, lost_attempts: lost.length || undefined };
      writer.saveRecord({ ...records[0], ...counts, spent: sumSpends([...committed, ...lost]) });
    },
  };
}

test("what a killed attempt had used counts although its run has no record, and is partial only if it was", async () => {
  const { folder, id, total } = folderWithOneRun();
  const writer = await ResultsWriter.open(folder);
  const log = writer.openSpendLog(id);
  log.write(used(100, true));
  expect(total()).toEqual(used(100, true));
  log.write(used(250));
  appendFileSync(spendFile(folder, id), '\n{"start":1,"attempt":1,"tok');
  writer.close();
  expect(total()).toEqual(used(250));
  expect(summarize(readResults(folder)).rows[0].spent).toEqual(used(250));
});

test("a run that loses nothing leaves no log", async () => {
  const { folder, id, total, commit, save } = folderWithOneRun();
  const writer = await ResultsWriter.open(folder);
  const log = writer.openSpendLog(id);
  log.write(used(100));
  await commit(writer, log, 100);
  save(writer);
  writer.close();
  expect([total(), existsSync(join(folder, "spend"))]).toEqual([used(100), false]);
});

test.each([1, 2, 3, 4, 5, 6])(
  "every token counts once, wherever kills and lost workers fall (seed %i)",
  async (seed) => {
    const random = makeRandom(seed);
    const { folder, id, total, commit, save } = folderWithOneRun();
    let served = 0;
    const check = () => expect(total().tokens ?? 0).toBe(served);
    for (let batch = 0; batch < 12; batch++) {
      const writer = await ResultsWriter.open(folder);
      const log = writer.openSpendLog(id);
      let own = 0;
      while (random() < 0.7) {
        if (random() < 0.25) {
          log.restart();
          own = 0;
        } else {
          const tokens = 1 + Math.floor(random() * 1000);
          [own, served] = [own + tokens, served + tokens];
          log.write(used(own));
        }
        check();
      }
      if (random() < 0.6) {
        await commit(writer, log, own);
        check();
      }
      if (writer.listAttempts(id).length > 0 && random() < 0.5) save(writer);
      writer.close();
      check();
    }
  },
);
