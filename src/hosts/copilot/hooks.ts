import { join } from "node:path";
import { shellWord } from "../../model/text.ts";
import type { HookEvent } from "../../model/trial.ts";
import { bridgeFiles, witnessHook } from "../hooks.ts";
import type { LaunchSpec } from "../host.ts";

const FOLDER = ".run/copilot-hooks";

const EVENTS: Record<HookEvent, string> = {
  SessionStart: "sessionStart",
  UserPromptSubmit: "userPromptSubmitted",
  PreToolUse: "preToolUse",
  PostToolUse: "postToolUse",
  Stop: "agentStop",
};

/** The bridge ends each hook at its own timeout, and must itself be given longer. */
const MARGIN_SECONDS = 30;

/** The witness and the arm's hooks, as a plugin: that needs no setting, and in 1.0.102 outlasts `disableAllHooks`. */
export function hooksPlugin(spec: LaunchSpec): { folder: string; files: Record<string, string> } {
  const bridge = spec.hooks.length > 0 ? bridgeFiles("copilot", spec) : null;
  const witness = witnessHook(spec.witness);
  const hooks = Object.entries(EVENTS).map(([event, name]) => {
    const commands = event === witness.event ? [{ bash: witness.command, timeoutSec: witness.timeout }] : [];
    const timeouts = spec.hooks.filter((hook) => hook.event === event).map(({ timeout }) => timeout);
    if (bridge && timeouts.length > 0) {
      const bash = [process.execPath, bridge.path, event, ...Object.keys(spec.mcp)].map(shellWord).join(" ");
      commands.push({ bash, timeoutSec: Math.ceil(Math.max(...timeouts)) + MARGIN_SECONDS });
    }
    return [name, commands.map((command) => ({ type: "command", ...command }))];
  });
  return {
    folder: join(spec.places.home, FOLDER),
    files: {
      ...bridge?.files,
      [`${FOLDER}/plugin.json`]: JSON.stringify({ name: "run-hooks", hooks: "hooks.json" }),
      [`${FOLDER}/hooks.json`]: JSON.stringify({ version: 1, hooks: Object.fromEntries(hooks) }),
    },
  };
}
