import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bundleModule } from "../../support/bundled.js";

test("a hook's timeout holds though its command has a child, and the other hooks still decide", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "skilltrial-hooks-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const hook = (command, timeout) => ({ event: "PreToolUse", matcher: "", command, timeout });
  const hooks = [hook("(while echo .; do sleep 0.1; done); :", 0.5), hook("echo No. >&2; exit 2", 60)];
  writeFileSync(join(cwd, "hooks.json"), JSON.stringify({ hooks, workspace: cwd }));
  await bundleModule("hosts/hook-runner.ts", join(cwd, "runner.mjs"));
  const script = 'import("./runner.mjs").then((m) => m.runHooks("PreToolUse", {})).then((d) => console.log(d.block))';
  expect(execFileSync(process.execPath, ["-e", script], { cwd, encoding: "utf8", timeout: 30_000 })).toBe("No.\n");
});
