// An OpenCode plugin, copied into each run. Whatever it exports is called as a plugin.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Fields } from "../../util/json.ts";
import { runHooks } from "../hook-runner.ts";
import { type BusEvent, Narrator } from "./bridge-events.ts";
import { inHookTerms } from "./bridge-terms.ts";

export interface BridgeOptions {
  witness: string;
  /** The folders of the arm's plugins. */
  plugins: string[];
  /** The variant that the model must have. */
  variant: string | null;
  bare: boolean;
  /** If set, all other MCP servers are turned off. */
  onlyServers: string[] | null;
  /** Variables that have done their work once plugins load, and would change what the agent's commands do. */
  unset: string[];
}

interface Config {
  instructions?: string[];
  permission?: Fields;
  agent?: Record<string, Fields>;
  default_agent?: string;
  skills?: { paths?: string[] };
  mcp?: Record<string, { enabled?: boolean }>;
}

interface Part {
  id?: string;
  type: string;
  text?: string;
}

type InSession<T = unknown> = { sessionID: string } & T;
type Call = InSession<{ tool: string; callID: string }>;
type Model = { id: string; api?: { id: string }; variants?: Fields };

export async function bridge(_: unknown, options: BridgeOptions): Promise<Fields> {
  for (const name of options.unset) delete process.env[name];
  const narrator = new Narrator();
  narrator.watchRequests();
  const refuse = (sessionID: string, message: string): Promise<never> =>
    narrator.giveUp(sessionID, { name: "BridgeError", data: { message } });
  /** What PreToolUse hooks said, until there is a result to add it to. */
  const said = new Map<string, string | null>();
  let servers: string[] = [];
  let main: string | null = null;
  let invocation: { skill: string; prompt: string } | null = null;

  return {
    event: ({ event }: { event: BusEvent }): void => narrator.hear(event),

    config(config: Config): void {
      servers = Object.keys(config.mcp ?? {});
      for (const [name, server] of Object.entries(config.mcp ?? {})) {
        if (options.onlyServers?.includes(name) === false) server.enabled = false;
      }
      const paths = [...(config.skills?.paths ?? []), ...options.plugins.flatMap(skillFolders)];
      config.skills = { ...config.skills, paths };
      // Settings from several files are merged, so only here can the user's be taken back. A denied tool is not offered.
      if (options.bare)
        Object.assign(config, { instructions: [], permission: { "*": "deny" }, agent: {}, default_agent: undefined });
    },

    async "command.execute.before"(
      { sessionID, command, arguments: rest }: InSession<{ command: string; arguments: string }>,
      { parts }: { parts: Part[] },
    ): Promise<void> {
      // A command hides the skill of its name. Two are built in: init and review.
      if (!textOf(parts).includes("\nBase directory for this skill: ")) {
        await refuse(sessionID, `OpenCode has a command called "${command}", so that skill cannot be called by name.`);
      }
      invocation = { skill: command, prompt: `/${command} ${rest}`.trim() };
    },

    async "chat.message"({ sessionID }: InSession, { parts }: { parts: Part[] }): Promise<void> {
      if (main !== null) return;
      main = sessionID;
      narrator.say("prompt", sessionID, {
        servers,
        ...(invocation && { skill: invocation.skill, body: textOf(parts) }),
      });
      const start = await runHooks("SessionStart", { session_id: main });
      const submit = await runHooks("UserPromptSubmit", {
        session_id: main,
        prompt: invocation?.prompt ?? textOf(parts),
      });
      if (submit.block) await refuse(sessionID, `A hook refused the prompt: ${submit.block}`);
      const [last, text] = [parts.at(-1), joined(start.context, submit.context)];
      // Parts are shown in the order of their ids.
      if (last && text) parts.push({ ...last, id: `${last.id}z`, type: "text", text });
    },

    async "chat.params"({ sessionID, model }: InSession<{ model: Model }>): Promise<void> {
      if (sessionID !== main) return;
      narrator.say("model", sessionID, { name: model.api?.id ?? model.id });
      // It ignores an unknown variant (1.19.5), and the arm would be its own control.
      const known = Object.keys(model.variants ?? {});
      if (options.variant === null || known.includes(options.variant)) return;
      await refuse(sessionID, `${model.id} has no effort "${options.variant}". It has: ${known.join(", ") || "none"}.`);
    },

    async "tool.execute.before"({ sessionID, tool, callID }: Call, { args }: { args: Fields }): Promise<void> {
      await once(spawn("/bin/sh", ["-c", options.witness], { stdio: "ignore" }), "exit");
      const input = { session_id: main ?? sessionID, ...inHookTerms(tool, args, servers) };
      const { block, context } = await runHooks("PreToolUse", input);
      if (block) {
        narrator.denied(sessionID, callID);
        throw new Error(joined(block, context));
      }
      said.set(`${sessionID} ${callID}`, context);
    },

    /** An MCP tool's result has `content`, and any other has `output`. */
    async "tool.execute.after"(
      { sessionID, tool, callID, args }: Call & { args: Fields },
      result: { output?: string; content?: Part[] },
    ): Promise<void> {
      const input = { session_id: main ?? sessionID, ...inHookTerms(tool, args, servers) };
      const tool_response = result.content ?? (tool === "bash" ? { stdout: result.output, stderr: "" } : result.output);
      const { block, context } = await runHooks("PostToolUse", { ...input, tool_response });
      const text = joined(said.get(`${sessionID} ${callID}`), block, context);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output = joined(result.output, text);
    },
  };
}

const joined = (...texts: (string | null | undefined)[]): string => texts.filter(Boolean).join("\n\n");
const textOf = (parts: readonly Part[]): string => joined(...parts.map(({ text }) => text));

const MANIFESTS = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json", "plugin.json"];

/** Not the whole plugin: OpenCode takes any SKILL.md below a path for a skill, a test's fixture too. */
function skillFolders(plugin: string): string[] {
  const manifest = MANIFESTS.map((path) => join(plugin, path)).find((path) => existsSync(path));
  let named: unknown[] = [];
  try {
    if (manifest) named = [JSON.parse(readFileSync(manifest, "utf8")).skills].flat();
  } catch {
    // The trial takes a broken manifest for one that names no folder, too.
  }
  const folders = ["skills", ...named].flatMap((path) => (typeof path === "string" ? [join(plugin, path)] : []));
  return folders.filter((folder) => existsSync(folder));
}
