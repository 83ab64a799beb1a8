import type { HostEvent } from "../../model/event.ts";
import { type Fields, fields, text } from "../../model/json.ts";

type Result = Extract<HostEvent, { type: "result" }>;

interface Load {
  agent: string;
  skill: string;
  result?: Result;
  body?: string;
}

/**
 * The skill tool answers only that it has loaded the skill, and the body follows as a message of its own. The answer is
 * in the stream and the body in the session's file, so either may be read first. This joins them.
 */
export class SkillBodies {
  readonly #loads = new Map<string, Load>();

  /** Both sources report a call's start, before anything else of it. */
  called(agent: string, { toolName, toolCallId, arguments: input }: Fields): HostEvent[] {
    const id = `${agent} ${text(toolCallId)}`;
    if (toolName === "skill" && !this.#loads.has(id)) this.#loads.set(id, { agent, skill: text(fields(input).skill) });
    return [];
  }

  answered(result: Result): HostEvent[] {
    const load = this.#loads.get(result.id);
    return load ? [result, ...joined(Object.assign(load, { result }))] : [result];
  }

  /** A body names its skill but not its call. It goes to a call for that skill that succeeded, or else the latest. */
  delivered(agent: string, { name, content }: Fields): HostEvent[] {
    const isFor = (load: Load): boolean =>
      load.agent === agent && load.skill.split(":").at(-1)?.toLowerCase() === text(name).toLowerCase();
    const waiting = [...this.#loads.values()].filter((load) => isFor(load) && load.body === undefined);
    const load = waiting.find(({ result }) => result?.outcome === "ok") ?? waiting.at(-1);
    return load ? joined(Object.assign(load, { body: text(content) })) : [];
  }
}

function joined({ result, body }: Load): HostEvent[] {
  return result?.outcome === "ok" && body ? [{ ...result, output: body }] : [];
}
