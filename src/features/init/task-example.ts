// The comments at the end of a first trial file, which show how to find out whether the skill helps.
import { isAmbient } from "../../skill/ambient.ts";
import { ALPHA } from "../../stats/sign-flip.ts";
import { countFewestCases } from "../../stats/simulate-power.ts";
import { PLACEHOLDER } from "../../trial/wording.ts";
import type { InitSubject } from "./subject.ts";

/** The fewest tasks with which a skill can be shown to help. Each host is one more comparison to allow for. */
export const countTasksNeeded = (hosts: number): number => countFewestCases(ALPHA / Math.max(1, hosts), 2);

/** `path` leads to the skill. The lines after the empty one are valid items of `cases` once their "# " is removed. */
export function explainTasks(subject: InitSubject, path: string, hosts: number): string[] {
  const isChosen = !isAmbient(subject.source) && !subject.isCalledOnly;
  const onHosts = hosts > 1 ? ` on these ${hosts} hosts (${countTasksNeeded(1)} on one)` : "";
  const needed = countTasksNeeded(hosts);
  return [
    "To learn whether the skill helps, add tasks: cases with checks. A run passes if all its checks hold.",
    ...(subject.isCalledOnly
      ? explainCalledArms(subject.name, path)
      : ['Each task runs with the skill, in the arm "skill", and without it, in the arm "none".']),
    `It takes at least ${needed} tasks to show that a skill helps${onHosts}.`,
    'To start, remove the "# " before each line below, and fill in the prompts and the checks.',
    "",
    "- &task",
    "  id: task-1",
    `  prompt: ${PLACEHOLDER} with a task that the skill should improve.`,
    ...(isChosen ? ["  should_trigger: true"] : []),
    "  checks:",
    "    - answer: { contains: a phrase that a good answer has }",
    "    # - file: { path: notes.md, contains: a phrase that a good file has }",
    "    # - command: npm test",
    '    # A check counts for "followed" if it has "dimension: process": it is about how the agent works.',
    "    - { name: no-other-file, changes_only: [notes.md], dimension: process }",
    "  # In a rehearsal, a stand-in for the model follows this script. A real run ignores it.",
    "  script:",
    "    skill:",
    ...(isChosen ? ["      - load: true"] : []),
    "      # - write: { path: notes.md, content: a phrase that a good file has }",
    "      # - shell: sh {skill}/scripts/NAME.sh",
    "      - say: An answer with a phrase that a good answer has.",
    "    none:",
    "      - say: An answer without it.",
    '# With "<<: *task", a case takes the checks and the script of task-1, unless it has its own.',
    ...Array.from({ length: needed - 1 }, (_, index) => index + 2).map(
      (number) => `- { <<: *task, id: task-${number}, prompt: "${PLACEHOLDER} with task ${number}." }`,
    ),
  ];
}

/** A prompt that calls the skill by name never runs without the skill, so the call must be the arm's. */
function explainCalledArms(name: string, path: string): string[] {
  return [
    `Each task must also run without the skill, so leave /${name} out of every prompt, and add this at the top:`,
    `  arms: { none: {}, skill: { skills: ${JSON.stringify(path)}, prompt_prefix: ${JSON.stringify(`/${name}`)} } }`,
  ];
}
