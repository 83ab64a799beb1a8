import { posix } from "node:path";
import type { Dialect, Script, Step } from "../model/script.ts";
import { fields, hashOf, isFields, jsonIn } from "../util/json.ts";
import { shellWord } from "../util/text.ts";
import type { Conversation, Part, Reply } from "./wire.ts";

/** Where things are, as the agent sees them. */
export interface Stage {
  workspace: string;
  home: string;
  /** A skill's folder; with no name, that of the skill under test. */
  skill(name?: string): string;
  /** Put into each sub-agent's task, where one stand-in must tell several runs apart. */
  mark?: string;
  /** The run has no tools. */
  bare?: boolean;
  /** The plugin that brings a skill. */
  plugin?(skill: string): string | undefined;
}

const DONE: Reply = { parts: [{ text: "Done." }] };

/**
 * Titles and summaries are asked for with no tools, or with one that is forced. Where the run itself has none, what is
 * left to tell them by is that force, or a router's call for JSON in one piece.
 */
export function isSideRequest({ tools, forced, schema, streams }: Conversation, bare = false): boolean {
  return bare ? forced === true || (schema !== undefined && !streams) : tools.length <= 1;
}

/** The reply that `script` gives to a request. A sub-agent is known by a mark in the task that it was handed. */
export function play(script: Script, request: Conversation, dialect: Dialect, stage: Stage): Reply {
  if (isSideRequest(request, stage.bare)) return DONE;
  // A sub-agent that a `load` step started hands back at once, and its caller goes on with the script.
  const forked = dialect.forkedSkill?.(request.prompt);
  const isForkedBy = (step: Step): boolean => "load" in step && forked?.endsWith(`/${step.load}`) === true;
  if (forked && undelegated(script).flat().some(isForkedBy)) return DONE;
  const own = delegated(script).findLast((child) => request.prompt.includes(mark(child))) ?? script;
  const turns = (dialect.delegate ? own : undelegated(own)).flatMap((steps) => {
    const parts = steps.map((step) => partsOf(step, request.tools, dialect, stage));
    // Where delegating takes two calls, the second needs a turn of its own.
    return [parts.flatMap((part) => part.slice(0, 1)), ...parts.flatMap((part) => part.slice(1)).map((part) => [part])];
  });
  const replies = turns.filter((turn) => turn.length > 0);
  const ending = own === script && request.turn >= replies.length - 1 && endingOf(replies, request, dialect);
  const parts = ending || replies[request.turn];
  if (!parts) return DONE;
  return parts.every((part) => "pause" in part) ? { parts: [...parts, ...DONE.parts] } : { parts };
}

/** For a host that takes the answer as a call: the script's last words as that call, and as they are if it asks again. */
function endingOf(replies: readonly Part[][], { turn, tools }: Conversation, dialect: Dialect): Part[] | null {
  const last = replies.at(-1) ?? [];
  const said = last.map((part) => ("text" in part ? part.text : "")).join("");
  const value = jsonIn(said);
  const call = said && !last.some((part) => "call" in part) && dialect.answer?.(fields(value), tools);
  if (!call) return null;
  if (turn >= replies.length) return [{ text: said }];
  return isFields(value) ? [...last.filter((part) => "pause" in part), { call }] : null;
}

const mark = (script: Script): string => `sub-task-${hashOf(script)}`;

function undelegated(script: Script): Script {
  return script.flatMap((steps) => [
    steps,
    ...steps.flatMap((step) => ("delegate" in step ? undelegated(step.delegate) : [])),
  ]);
}

function delegated(script: Script): Script[] {
  return script.flat().flatMap((step) => ("delegate" in step ? [step.delegate, ...delegated(step.delegate)] : []));
}

function partsOf(step: Step, tools: readonly string[], dialect: Dialect, stage: Stage): Part[] {
  const fill = (source: string, quote = (value: string): string => value): string =>
    source.replace(/(?<!\$)\{(skill|home|workspace)\}/g, (_, name: "skill" | "home" | "workspace") =>
      quote(name === "skill" ? stage.skill() : stage[name]),
    );
  const path = (given: string): string => posix.resolve(stage.workspace, fill(given));

  if ("say" in step) return [{ text: step.say }];
  if ("pause" in step) return [{ pause: step.pause * 1000 }];
  if ("delegate" in step)
    return (dialect.delegate?.(`Do ${mark(step.delegate)} ${stage.mark ?? "now"}.`, tools) ?? []).map((call) => ({
      call,
    }));
  if ("load" in step)
    return [
      {
        call: dialect.load(
          { name: step.load, file: `${stage.skill(step.load)}/SKILL.md`, plugin: stage.plugin?.(step.load) },
          tools,
        ),
      },
    ];
  if ("read" in step) return [{ call: dialect.read(path(step.read), tools) }];
  if ("write" in step) return [{ call: dialect.write(path(step.write.path), step.write.content, tools) }];
  if ("shell" in step) return [{ call: dialect.shell(fill(step.shell, shellWord), tools) }];
  if ("discover" in step) return dialect.discover ? [{ call: dialect.discover(step.discover, tools) }] : [];
  const { server, tool, input } = step.call;
  return [{ call: (server && dialect.mcp?.(server, tool, fields(input), tools)) || { name: tool, input } }];
}
