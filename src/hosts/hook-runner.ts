// Runs an arm's hooks inside a run, as a part of each host's bridge. `buildBridge` puts hooks.json beside it.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Hook, HookEvent } from "../model/trial.ts";

/** A hook's input as Claude Code gives it, without the fields that never change. Tools have Claude Code's names. */
export interface HookInput {
  session_id: string;
  tool_name?: string;
  tool_input?: unknown;
  tool_response?: unknown;
  prompt?: string;
  stop_hook_active?: boolean;
}

export interface Decision {
  /** The reason, if a hook refused the call or the prompt, or wants the agent to go on. */
  block: string | null;
  /** Text that the hooks add to the model's context. */
  context: string | null;
}

/** Runs the arm's hooks for one event as Claude Code would, and says what they decided. */
export async function runHooks(event: HookEvent, input: HookInput): Promise<Decision> {
  const config = readFileSync(new URL("hooks.json", import.meta.url), "utf8");
  const { hooks, workspace }: { hooks: Hook[]; workspace: string } = JSON.parse(config);
  const matches = ({ matcher }: Hook): boolean =>
    !matcher || input.tool_name === undefined || new RegExp(`^(?:${matcher})$`).test(input.tool_name);
  const stdin = JSON.stringify({ hook_event_name: event, cwd: workspace, ...input });
  const matching = hooks.filter((hook) => hook.event === event && matches(hook));
  const decisions = await Promise.all(matching.map((hook) => runHook(hook, stdin, workspace)));
  const joinAll = (key: keyof Decision): string | null => decisions.flatMap((one) => one[key] ?? []).join("\n") || null;
  return { block: joinAll("block"), context: joinAll("context") };
}

function runHook({ event, command, timeout }: Hook, stdin: string, cwd: string): Promise<Decision> {
  const env = { ...process.env, CLAUDE_PROJECT_DIR: cwd };
  const child = spawn("/bin/sh", ["-c", command], { cwd, env, timeout: timeout * 1000 });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(stdin);
  // The timeout ends only the shell. A command that it started would hold the pipes open, and the run with them.
  child.on("exit", (_, signal) => {
    if (signal) for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  });
  return new Promise((resolve) => {
    child.on("error", () => resolve({ block: null, context: null }));
    child.on("close", (code) => {
      if (code === 0) resolve(parseDecision(output.stdout, event));
      else resolve({ block: code === 2 ? output.stderr.trim() || "Blocked by a hook." : null, context: null });
    });
  });
}

function parseDecision(stdout: string, event: HookEvent): Decision {
  try {
    const { decision, reason, hookSpecificOutput: specific } = JSON.parse(stdout);
    const isBlocked = decision === "block" || specific?.permissionDecision === "deny";
    const block = isBlocked ? (specific?.permissionDecisionReason ?? reason ?? "Blocked by a hook.") : null;
    return { block, context: specific?.additionalContext ?? null };
  } catch {
    // At these two events, output that is not JSON is context. At the others Claude Code only logs it.
    return {
      block: null,
      context: event === "SessionStart" || event === "UserPromptSubmit" ? stdout.trim() || null : null,
    };
  }
}
