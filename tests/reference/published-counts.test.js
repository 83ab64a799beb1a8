import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { groupBy } from "../../src/util/lists.ts";
import { project } from "../support/project.js";
import { reference } from "./data.js";

const path = (name) => reference("data/published-counts", name);
const experiments = Object.values(JSON.parse(readFileSync(path("expected.json"), "utf8")).experiments);
const families = experiments.flatMap((experiment) =>
  [...groupBy(experiment.comparisons, (one) => one.family ?? one).values()].map((own) => [
    own.map(({ treatment, baseline }) => `${treatment}:${baseline}`),
    own,
    experiment,
  ]),
);

async function compare(...args) {
  const { code, stdout, stderr } = await project().run(["compare", ...args, "--json"]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout).comparisons;
}

test("there are seven published comparisons", () => {
  expect(families.flatMap(([tests]) => tests)).toHaveLength(7);
});

test.each(families)("%j comes out as published", async (tests, family, { csv, totals, runs_per_arm }) => {
  const flags = [...tests.flatMap((one) => ["--test", one]), "--alternative", family[0].sidedness];
  expect(await compare(path(csv), ...flags)).toMatchObject(
    family.map(({ treatment, baseline, published, recomputed }) => {
      const [better, same, worse] = published.better_same_worse;
      const rateOf = (arm) => expect.closeTo(totals[arm] / runs_per_arm, 9);
      return {
        ...{ arm: treatment, over: baseline, better, same, worse },
        values: { arm: rateOf(treatment), over: rateOf(baseline) },
        difference: expect.closeTo(published.diff_points / 100, 3),
        p: recomputed.raw_p,
        p_adjusted: expect.closeTo(published.holm_p ?? published.raw_p, 3),
      };
    }),
  );
});

test("the two arms with no guidance give no finding", async () => {
  const inputs = experiments.map(({ csv }) => path(csv));
  const comparisons = await compare(...inputs, "--test", "repo-skills/none:explicit-skills/none");
  expect(comparisons).toMatchObject([{ verdict: "inconclusive", excludes_zero: false, left_out: [], p: 1 }]);
});
