// This module runs inside a run, as a part of each bridge. `bridgeFiles` puts hooks.json beside it.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { Hook, HookEvent } from "../model/trial.ts";

/** What Claude Code would give a hook, less what is the same every time. Tools go by its names. */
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
  /** Text for the model. */
  context: string | null;
}

/** Runs the arm's hooks for one event as Claude Code would, and says what they decided. */
export async function runHooks(event: HookEvent, input: HookInput): Promise<Decision> {
  const config = readFileSync(new URL("hooks.json", import.meta.url), "utf8");
  const { hooks, workspace }: { hooks: Hook[]; workspace: string } = JSON.parse(config);
  const matches = ({ matcher }: Hook): boolean =>
    !matcher || input.tool_name === undefined || new RegExp(`^(?:${matcher})$`).test(input.tool_name);
  const stdin = JSON.stringify({ hook_event_name: event, cwd: workspace, ...input });
  const due = hooks.filter((hook) => hook.event === event && matches(hook));
  const decisions = await Promise.all(due.map((hook) => runHook(hook, stdin, workspace)));
  const joined = (key: keyof Decision): string | null => decisions.flatMap((one) => one[key] ?? []).join("\n") || null;
  return { block: joined("block"), context: joined("context") };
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
      if (code === 0) resolve(decisionIn(output.stdout, event));
      else resolve({ block: code === 2 ? output.stderr.trim() || "Blocked by a hook." : null, context: null });
    });
  });
}

function decisionIn(stdout: string, event: HookEvent): Decision {
  try {
    const { decision, reason, hookSpecificOutput: own } = JSON.parse(stdout);
    const isBlocked = decision === "block" || own?.permissionDecision === "deny";
    const block = isBlocked ? (own?.permissionDecisionReason ?? reason ?? "Blocked by a hook.") : null;
    return { block, context: own?.additionalContext ?? null };
  } catch {
    // At these two events plain output is context. At the others it is only logged.
    return {
      block: null,
      context: event === "SessionStart" || event === "UserPromptSubmit" ? stdout.trim() || null : null,
    };
  }
}
