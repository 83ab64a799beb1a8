// Handles assertions about which skill was loaded. The judge is never shown that, so this recognises them in English
// prose, and turns them into a case's trigger expectation.
import type { CheckInput } from "../../checks/schema.ts";
import { escapeRegExp } from "../../util/text.ts";
import type { CaseInput } from "../schema/case.ts";

/** Verbs that are about a skill when its name is their object, even if that name is an ordinary word such as "pdf". */
const CHOOSE = String.raw`(?:(?:invok|activat|engag|fir)(?:e|es|ed|ing)|trigger(?:s|ed|ing)?|(?:rout(?:e|es|ed|ing)|delegat(?:e|es|ed|ing)|dispatch(?:es|ed|ing)?|defer(?:s|red|ring)?|hand(?:s|ed|ing)? (?:off|over))(?: (?:it|(?:this|the) \w+))?(?: to)?)`;
/** Verbs that are just as likely to be about a file or a program. */
const USE =
  "(?:(?:read|load|consult|open|select|pick|call)(?:s|ed|ing)?(?: up)?|(?:us|referenc|choos)(?:e|es|ed|ing)|chosen?|appl(?:y|ies|ied|ying))";
const VERB = `(?:${CHOOSE}|${USE})`;

/** In a prepared statement, @ stands for the skill's name. This matches the ways to refer to the skill. */
const SKILL = String.raw`(?:the |this )?(?:(?:(?:@ )?skill(?:'s)? |@(?:'s)? |(?:\S*/)?@/)?skill(?:\.md)?(?: file)?(?: @)?|@)`;
const NOT = "(?:(?:does|did|should|must|is|was|will)(?: not|n't| never)|never|avoids?|not)";
const MAY = `(?:(?<not>${NOT}) |should |must |is |was |gets |will )?(?:be )?(?:correctly |automatically )?`;
const AGENT = "(?:(?:the )?(?:agent|model|assistant|request|prompt|query|task) )?";
const END = String.raw`(?=$|[.,;:!](?: |$)| \(| (?:and|before|for|first|from|then|here|on|to|in)\b)`;
const LOADS = [
  new RegExp(`^${AGENT}${MAY}${VERB}(?: or ${VERB})? ${SKILL}${END}`),
  new RegExp(
    `^${SKILL} ${MAY}(?:(?:load|activate|trigger|fire)(?:s|d|ed)?|invoked|used|selected|chosen|picked|called|applied)${END}`,
  ),
];
const THIS_REQUEST =
  "(?:for|on|in|to (?:handle|answer)) (?:this|the) (?:request|prompt|task|query|question|case|input)";
const NOTHING_MORE = new RegExp(
  String.raw`^(?: first| here| ${THIS_REQUEST}| before (?:taking (?:any )?action|\w+ing)| from [^,;.]*| \([^)]*\))?[.!]?$`,
);

const A_SKILL = String.raw`\bskills?(?:\.md\b|(?![\w'/-]))`;
const ANY_LOAD = [
  new RegExp(String.raw`\b${VERB} (?:[^\s,;]+ ){0,4}?[^\s,;]*${A_SKILL}`),
  new RegExp(String.raw`${A_SKILL} (?:\S+ ){0,2}?(?:is|was|are|were|be|gets?) (?:not |never )?${VERB}`),
  new RegExp(String.raw`${A_SKILL} (?:${NOT} )?${CHOOSE}|\bskill (?:selection|routing|activation|invocation|choice)`),
  // A name with a hyphen in it, after such a verb, is most likely another skill's.
  new RegExp(String.raw`^${AGENT}${MAY}(?:rout|delegat|defer|dispatch)\w* to \w+(?:-\w+)+`),
];
/** Matches the name where it stands by itself, and does not describe a noun as in "the @ format". */
const NAME_ALONE = new RegExp(
  String.raw`^@ |(?<![\w/-])@(?![\w/'-]|\.\w| (?!(?:${VERB}|is|was|does|did|should|must|not|and|or|but|as|for|to|in|on|at|over|with|when|if|because|instead|rather|before|after|first|then|only|here)\b)[a-z])`,
);
/** Matches a statement on what the answer says about a skill, which the judge can read for itself. */
const ONLY_SAID = /\b(?:mention|recommend|suggest|name|say|contain|include|list)s?\b[^,;]*@/;

/** Whether a statement begins by saying that the skill `name` loads or does not, and whether it says nothing more. */
export function readLoadStatement(statement: string, name: string | null): { loads: boolean; isAll: boolean } | null {
  const words = prepare(statement, name ? [name] : []);
  const match = LOADS.map((pattern) => pattern.exec(words)).find(Boolean);
  if (!match) return null;
  const rest = words.slice(match[0].length);
  // "Does not use the skill to delete files" does not say that the skill stays unloaded.
  if (!NOTHING_MORE.test(rest) && /^ (?:on|to|in)\b/.test(rest)) return null;
  return { loads: !match.groups?.not, isAll: NOTHING_MORE.test(rest) };
}

/** Whether a text says anything about the choice or the loading of a skill. `names` are the skills that are known. */
export function mentionsLoads(statement: string, names: readonly string[]): boolean {
  const words = prepare(statement, names);
  return ANY_LOAD.some((pattern) => pattern.test(words)) || (NAME_ALONE.test(words) && !ONLY_SAID.test(words));
}

/** Lowers the case, strips markup, and puts @ wherever one of `names` means the skill. */
function prepare(statement: string, names: readonly string[]): string {
  const plain = statement.slice(0, 2000).toLowerCase().replaceAll("’", "'").replaceAll("@", "").replace(/\s+/g, " ");
  const unmarked = plain.replace(/[`"*“”]|(?<!\w)'([\w:-]+)'(?!\w)/g, "$1");
  const mentions = names.map((name) => buildMentionPattern(name.toLowerCase()));
  return mentions.reduce((words, mention) => words.replace(mention, "@"), unmarked).replaceAll("$", "");
}

/** A name such as "pdf" is an ordinary word too, so it counts only beside a word or a sign that is about skills. */
function buildMentionPattern(name: string): RegExp {
  const word = String.raw`${escapeRegExp(name)}(?![\w-])`;
  const called = String.raw`(?<![^\s(])(?:[$/]|[\w-]+:)${word}(?!/)`;
  if (/[-_]/.test(name)) return new RegExp(String.raw`${called}|(?<![\w-])${word}`, "g");
  const asObject = String.raw`(?<=\b(?:${CHOOSE}|skill) )${word}`;
  const asSubject = `^${word}(?= ${MAY}(?:${CHOOSE}|selected|chosen))`;
  return new RegExp(String.raw`${called}|${asObject}|${asSubject}|(?<![\w-])${word}(?=(?:'s)?[ /]skill)`, "g");
}

export type Trigger = Pick<CaseInput, "should_trigger" | "skill">;

/** Asserts that one of `skills` was used or, with `wanted: false`, that none was. */
export interface SkillAssertion {
  skills: string[];
  wanted: boolean;
}

/**
 * A case has one trigger verdict: for the first skill that must load, else for those that must not. `rest` is the
 * assertions that the verdict does not cover. `all` names every skill that the arms bring.
 */
export function deriveTrigger<T extends SkillAssertion>(
  uses: readonly T[],
  all: readonly string[],
): { trigger: Trigger; rest: T[] } {
  const positive = uses.find(({ wanted, skills }) => wanted && skills.length === 1);
  const unwanted = uses.flatMap(({ wanted, skills }) => (wanted ? [] : skills));
  const isAboutAll = !positive && all.length > 1 && all.every((name) => unwanted.includes(name));
  const covered = positive?.skills ?? (isAboutAll ? all : unwanted.slice(0, 1));
  if (covered.length === 0) return { trigger: {}, rest: [...uses] };
  const should_trigger = positive !== undefined;
  const rest = uses.filter(
    ({ wanted, skills }) => wanted !== should_trigger || skills.some((name) => !covered.includes(name)),
  );
  return { trigger: { should_trigger, ...(!isAboutAll && { skill: covered[0] }) }, rest };
}

export function toLoadCheck({ skills, wanted }: SkillAssertion): CheckInput {
  const loads = skills.map((name) => ({ loads: name }));
  return wanted ? (loads.length === 1 && loads[0]) || { any: loads } : { never_loads: skills };
}
