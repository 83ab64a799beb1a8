import { expect, test } from "vitest";
import { findManifestFaults } from "../../../src/listing/plugin.ts";

const BROKEN = '{\n  "name": "tools",\n  "version": "1.0.0",\n}\n';

test.each([
  ["plain", BROKEN],
  ["with a byte order mark", `\ufeff${BROKEN}`],
])("a mistake in a manifest that is saved %s is placed at its line", (_, source) => {
  const faults = findManifestFaults({ manifests: ["plugin.json"], refuses: [] }, () => source);
  expect(faults).toMatchObject([{ rule: "plugin-manifest", file: "plugin.json", line: 4 }]);
});
