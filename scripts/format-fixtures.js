// Writes the made-up results and bundle in tests/fixtures/format-N. Once a format is released, its fixtures never change.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sumsOf } from "../build/bundle/sums.js";
import { BUNDLE_FORMAT } from "../build/results/bundle.js";
import { exportBundle } from "../dist/index.js";
import { madeUp, writeResults } from "../tests/support/results.js";

const folder = join("tests/fixtures", `format-${BUNDLE_FORMAT}`);
const [results, bundle] = [join(folder, "results"), join(folder, "bundle")];
const tested = (pass) => ({ pass, observed: { "ran-tests": pass } });
const arms = {
  none: { dates: [false, false], totals: [true, false], names: [false, "error"] },
  skill: {
    dates: [tested(true), tested(true)],
    totals: [true, true],
    names: [true, tested(false)],
    hello: ["fired", "late"],
    typo: ["clean"],
  },
};

rmSync(folder, { recursive: true, force: true });
writeResults(results, madeUp(arms, { rehearsal: true, gates: [{ rule: "at_least", bound: 0.8 }] }));
await exportBundle(results, { out: bundle, env: {} });

// No release has this version, so each one verifies the bundle as it would another's.
const index = JSON.parse(readFileSync(join(bundle, "bundle.json"), "utf8"));
writeFileSync(
  join(bundle, "bundle.json"),
  `${JSON.stringify({ ...index, skilltrial: `${index.skilltrial}+fixture` }, null, 2)}\n`,
);
// Across versions only its hash is checked, and it is most of the bundle's size.
rmSync(join(bundle, "tables/report.html"));
rmSync(join(bundle, "SHA256SUMS"));
writeFileSync(join(bundle, "SHA256SUMS"), sumsOf(bundle));
