import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { tiny } from "../../../examples/own-host/adapter.js";
import { conformanceChecks } from "../../../src/features/conformance/index.ts";
import { registerHost } from "../../../src/index.ts";
import { conforms } from "../../support/conformance.js";
import { PATH, ROOT } from "../../support/project.js";

const path = join(ROOT, "examples/own-host") + delimiter + PATH;

registerHost(tiny);
conforms("tiny", { plays: 8, path });

test("the differential fails an adapter that loses the output of a command that failed", async () => {
  const reader = () => (line) =>
    tiny.reader()(line.type === "result" && line.status !== 0 ? { ...line, output: "" } : line);
  registerHost({ ...tiny, name: "lossy", reader });
  // This seed's first play reads the skill in a chain that then fails.
  const [differential] = conformanceChecks("lossy", { path, seed: 577, plays: 1 });
  await expect(differential.run()).rejects.toThrow(/whole: missed .* but the truth is fired/);
});
