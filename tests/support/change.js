import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { Machine } from "../../src/attempt/machine.ts";
import { requireSandbox } from "../../src/sandbox/detect.ts";
import { readChange, saveChange } from "../../src/snapshot/change.ts";
import { WorkspaceDiffer } from "../../src/snapshot/differ.ts";
import { saveExtraChanges } from "../../src/snapshot/extra-changes.ts";
import { scanFolder } from "../../src/snapshot/folder.ts";
import { folder } from "./folders.js";
import { PATH } from "./project.js";

const SANDBOX = requireSandbox(process.env);

/** A machine and a job whose workspace holds `files`, with no host. */
export function bench(files, { confined = true, sandbox = {}, signal = new AbortController().signal } = {}) {
  const trees = new Map();
  const snapshot = (content) => {
    const tree = scanFolder(folder(content));
    trees.set(tree.hash, tree);
    return tree.hash;
  };
  const env = { PATH, HOME: folder(), ANTHROPIC_API_KEY: "made-up-key" };
  const machine = new Machine({ env, inputs: trees, sandbox: confined ? SANDBOX : null, hidden: [] });
  onTestFinished(() => machine.close());
  const job = {
    ...{ host: { host: "claude" }, workspace: [snapshot(files)], skills: [], plugins: [], instructions: null },
    ...{ env: { OF_THE_ARM: "1" }, stubs: { gh: "#!/bin/sh\n" } },
    sandbox: { read: [], write: [], copy: [], workspace: "read-only", ...sandbox },
  };
  const grades = new Map();
  const store = { get: (key) => grades.get(key) ?? null, put: (key, grade) => grades.set(key, grade) };

  /** Lets `act`, a shell script or a function, change a copy of the workspace, and stores that as an attempt does. */
  async function after(act) {
    const template = machine.getTemplate(job);
    const { start } = template;
    const [root, evidence] = [join(folder(), "workspace"), folder()];
    await template.copyTo(root);
    const stamp = join(folder({ stamp: "" }), "stamp");
    const edits = new WorkspaceDiffer(root, start, stamp);
    const whole = new WorkspaceDiffer(root, template.whole, stamp, [], true);
    // File times move in ticks of up to 10 ms.
    await sleep(15);
    if (typeof act === "function") act(root);
    else execFileSync("/bin/sh", ["-ec", act], { cwd: root, env: { PATH } });
    saveExtraChanges(root, start, whole.compare(), saveChange(root, edits.compare(), evidence), evidence);
    return { job, root, evidence, change: readChange(evidence, start) };
  }

  const condition = ({ hidden, ...given }) => ({
    ...{ kind: "command", restore: [], junit: [], tests: [], min_tests: null, timeout: 60 },
    hidden: hidden ? snapshot(hidden) : null,
    ...given,
  });
  return { machine, job, grades, grading: { machine, store, judge: null, signal }, after, condition };
}
