import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findInstallation } from "../../../src/attempt/installation.ts";
import { getHost } from "../../../src/hosts/registry.ts";
import { folder } from "../../support/folders.js";

const script = (version) => `#!/bin/sh\nprintf x >> "$0.starts"; echo ${version}\n`;

test.each([
  ["a package's own file is asked once", "node_modules/host/bin", "remembered", 1],
  ["a wrapper is asked every time", "bin", "remembered", 2],
  ["so is a package manager's wrapper", "node_modules/.bin", "remembered", 2],
  ["doctor always asks", "node_modules/host/bin", "asked", 2],
])("the version: %s, and an upgrade is seen", async (_, bin, source, starts) => {
  const root = folder({ [`${bin}/claude`]: script("1.0.0") });
  const version = async () =>
    (await findInstallation(getHost("claude"), { PATH: join(root, bin), HOME: root }, source)).version;
  expect([await version(), await version()]).toEqual(["1.0.0", "1.0.0"]);
  expect(readFileSync(join(root, bin, "claude.starts"))).toHaveLength(starts);
  writeFileSync(join(root, bin, "claude"), script("1.0.1"));
  expect(await version()).toBe("1.0.1");
});
