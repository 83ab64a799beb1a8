// Builds the outline of a first trial for one skill, with the given prompts or with placeholders.

import type { CheckInput } from "../../checks/schema.ts";
import { isAmbient, listSkillVariables } from "../../skill/ambient.ts";
import { slugify } from "../../trial/cases.ts";
import { toRelativePath } from "../../trial/import/locate.ts";
import { reserveName } from "../../trial/import/suite.ts";
import type { CaseInput } from "../../trial/schema/case.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { PLACEHOLDER } from "../../trial/wording.ts";
import { toList } from "../../util/schema-values.ts";
import { clip } from "../../util/text.ts";
import type { InitSubject } from "./subject.ts";
import { explainTasks } from "./task-example.ts";
import type { Commented, TrialOutline } from "./text.ts";

export interface Prompts {
  should: readonly string[];
  shouldNot: readonly string[];
}

/** A case with checks, and the files that it works on, by path. */
export interface DraftedTask {
  prompt: string;
  files?: Record<string, string>;
  checks: CheckInput[];
}

/** `by` is the host and model that wrote them. */
export type Drafted = Prompts & { tasks: DraftedTask[]; by: string };

const DRAFT_TAG = "model-written";
const TASKS_HINT = [
  'These tasks have checks, so they also run without the skill, in the arm "none".',
  "The checks come from the skill's own text: they show that it changes the work, not that the work is better.",
  "Read each one: could good work fail a check, and does the prompt give a rule away?",
];

/** Paths are written relative to `folder`. */
export function buildStarter(
  subject: InitSubject,
  settings: Pick<TrialFile, "hosts" | "home">,
  folder: string,
  given: Prompts,
  drafted: Drafted | null,
): TrialOutline {
  const path = toRelativePath(folder, subject.folder);
  const own = buildCases(given, drafted);
  const about = subject.description ? [`${subject.name}: ${clip(subject.description, 160)}`] : [];
  const names = isAmbient(subject.source) ? listSkillVariables(subject.source).map(({ name }) => name) : [];
  const vars = Object.fromEntries(names.map((name) => [name, PLACEHOLDER]));
  return {
    settings: [
      { comments: about, value: { skill: path } },
      { comments: ["Each run starts in an empty folder. To give it a project's files:", "workspace: ./fixture"] },
      { comments: ["How many times each case runs, and on which coding agents."], value: { repeats: 3, ...settings } },
      { value: { defaults: names.length > 0 ? { vars } : undefined } },
    ],
    cases: [
      ...(own.length > 0 ? own : buildPlaceholders(subject)),
      { comments: drafted?.tasks.length ? [] : explainTasks(subject, path, toList(settings.hosts).length) },
    ],
  };
}

function buildCases(given: Prompts, drafted: Drafted | null): Commented<CaseInput>[] {
  const ids = new Set<string>();
  const toCase = (prompt: string, should_trigger: boolean, tags?: string): Commented<CaseInput> => {
    const id = reserveName(slugify(prompt), ids);
    return { value: { id, prompt, should_trigger, tags } };
  };
  const both = ({ should, shouldNot }: Prompts, tags?: string): Commented<CaseInput>[] => [
    ...should.map((prompt) => toCase(prompt, true, tags)),
    ...shouldNot.map((prompt) => toCase(prompt, false, tags)),
  ];
  if (!drafted) return both(given);
  const comments = [
    `A model (${drafted.by}) wrote the cases tagged ${DRAFT_TAG}, and nobody has reviewed them.`,
    "Read each one: would a user type it, and is should_trigger what you want?",
  ];
  const prompts = [...both(given), { comments }, ...both(drafted, DRAFT_TAG)];
  const tasks = drafted.tasks.map((task, index) => ({
    comments: index === 0 ? TASKS_HINT : [],
    value: { ...toCase(task.prompt, true, DRAFT_TAG).value, ...task },
  }));
  return [...prompts, ...tasks];
}

function buildPlaceholders({ name, source, isCalledOnly }: InitSubject): Commented<CaseInput>[] {
  const placeholder = (id: string, what: string, more: CaseInput, call = ""): Commented<CaseInput> => ({
    value: { id, prompt: `${call}${PLACEHOLDER} with ${what}.`, ...more },
  });
  const lead = (advice: string): Commented<CaseInput> => ({
    comments: ["These prompts are placeholders, and measure nothing until you replace them.", advice],
  });
  if (isAmbient(source)) {
    return [
      lead("An ambient skill is in every prompt and never loads, so only checks can measure it."),
      placeholder("task", "a task that the skill bears on", { checks: [{ answer: { contains: PLACEHOLDER } }] }),
    ];
  }
  if (isCalledOnly) {
    return [
      lead("This skill is hidden from the model on purpose, so a prompt must call it by name."),
      placeholder("called", "what a user would ask of it", { should_trigger: true }, `/${name} `),
    ];
  }
  return [
    lead("Write what a user would type, without the skill's name or the words of its description."),
    placeholder("plain", "a request that plainly needs the skill", { should_trigger: true }),
    placeholder("indirect", "a request that needs the skill, but does not say so", { should_trigger: true }),
    placeholder("near-miss", "a request on the same subject that does not need the skill", { should_trigger: false }),
  ];
}
