// What a batch refuses before it stores anything.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { refuseKeysInInputs } from "../../../src/batch/readiness.ts";
import { planTrial } from "../../../src/trial/plan.ts";
import { skillFile } from "../../support/project.js";

const KEY = "made-up-key-0123456789abcdef";
const ENTRY = { host: "claude", model: "some-model", api_key_env: "OTHER_KEY" };

function planWithFile(content, { user, ...keys }) {
  const folder = mkdtempSync(join(tmpdir(), "skilltrial-readiness-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const skill = join(folder, "greet");
  mkdirSync(skill);
  writeFileSync(join(skill, "SKILL.md"), skillFile());
  const cases = [{ prompt: "Say hello.", should_trigger: true, files: { "notes.txt": content }, user }];
  return planTrial({ skill, hosts: "claude", cases, ...keys }, { env: { HOME: folder, OTHER_KEY: KEY } });
}

test.each([
  ["a host", { hosts: ENTRY }],
  ["the judge", { judge: ENTRY }],
  ["a simulated user", { user: { wants: "A greeting.", model: ENTRY } }],
])("a file that holds the key of %s is refused", (_, keys) => {
  expect(() => refuseKeysInInputs(planWithFile(`key: ${KEY}`, keys))).toThrow("holds the secret of OTHER_KEY");
  expect(() => refuseKeysInInputs(planWithFile("No key.", keys))).not.toThrow();
});
