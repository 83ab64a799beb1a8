// The conventions for skills that other hosts have taken over from Claude Code.
import type { Fields } from "../util/json.ts";

/** Returns `plugin:name`, the name by which hosts that read Claude Code's plugins know a plugin's skill. */
export function qualifySkill({ name, plugin }: { name: string; plugin?: string }): string {
  return plugin ? `${plugin}:${name}` : name;
}

/** Builds a prompt that calls a skill as `/name`, which a host expands only at the start of a prompt. */
export function invokeBySlash(skill: { name: string; plugin?: string }, prompt: string): string {
  return `/${qualifySkill(skill)} ${prompt}`.trim();
}

/** Whether the frontmatter hides a skill from the model. The text "true" counts as well as the boolean. */
export function disablesModelInvocation({ frontmatter }: { frontmatter: Fields }): boolean {
  return String(frontmatter["disable-model-invocation"]) === "true";
}
