// Converts a promptfoo test's assertions to a trigger expectation and checks.
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { type Fields, fields, isFields, mapValues, text } from "../../../util/json.ts";
import { sum } from "../../../util/lists.ts";
import { words } from "../../../util/schema-values.ts";
import { clip } from "../../../util/text.ts";
import { buildReviewQuestion } from "../imported.ts";
import { deriveTrigger, mentionsLoads, type SkillAssertion, type Trigger, toLoadCheck } from "../load-statements.ts";
import { type PlacedCheck, toPlainName } from "../suite.ts";
import { anything, getChild, listChildren, type SourceValue } from "../values.ts";
import { convertWildcard, findBuilder, Malformed } from "./assertion-types.ts";
import { type ConfigFiles, isReference } from "./files.ts";
import { renderTemplate, Unsupported } from "./template.ts";
import type { PromptfooTest } from "./tests.ts";

const MOST_NESTED = 8;

const schema = z.strictObject({
  type: words,
  value: anything,
  weight: z.number().min(0).optional(),
  threshold: z.number().min(0).optional(),
  metric: z.string().optional(),
  assert: anything,
  config: anything,
  provider: anything,
  rubricPrompt: anything,
  transform: anything,
  contextTransform: anything,
  normalizeUnicode: anything,
});

type WrittenAssertion = z.infer<typeof schema>;

export interface TestContext {
  id: string;
  test: PromptfooTest;
  vars: Fields;
  /** The names of the skills that the providers bring. */
  skills: readonly string[];
  /** Some provider passes its answer through code before any assertion reads it. */
  isTransformed: boolean;
  files: ConfigFiles;
}

interface Item extends PlacedCheck {
  weight: number;
  /** For `skill-used`: one for each skill that it lists. */
  uses?: SkillAssertion[];
  /** For `assert-set`: its own assertions. */
  members?: Item[];
}

export function convertTestAssertions(context: TestContext): { trigger: Trigger; checks: PlacedCheck[] } {
  const { id, test, skills, files } = context;
  const items = convertAssertions(test.assert, context, 0);
  // A skill that no provider brings, such as a host's own, has no trigger verdict.
  const isBrought = (use: SkillAssertion): boolean => use.skills.every((name) => skills.includes(name));
  const brought = items.flatMap(({ uses = [] }) => uses.filter(isBrought));
  const { trigger, rest } = deriveTrigger(brought, skills);
  if (test.assertScoringFunction) {
    const what = '"assertScoringFunction", which is code. It alone says what the test\'s assertions add up to.';
    files.suite.lose(test.place, what, id, true);
    return { trigger, checks: [] };
  }
  const left = items.flatMap((item): Item[] => {
    if (!item.uses) return [item];
    const unsaid = item.uses.filter((use) => !isBrought(use) || rest.includes(use));
    // In a weighted mean, a list of skills scores as one assertion.
    const groups = test.threshold === undefined ? unsaid.map((use) => [use]) : [unsaid];
    return groups.filter((uses) => uses.length > 0).map((uses) => ({ ...item, check: buildUsesCheck(uses) }));
  });
  // Without a weighted mean, the reviews of lost assertions are dropped here, since `importTrial` adds them.
  if (test.threshold === undefined || left.length === 0)
    return { trigger, checks: left.filter(({ check }) => !check.review) };
  const what = 'the weight of skill use in a "threshold": the trigger verdict is kept apart from pass.';
  if (rest.length < brought.length) files.suite.lose(test.place, what, id);
  const check = { name: "score", ...combineItems(left, test.threshold, context) };
  return { trigger, checks: [{ place: test.place, check }] };
}

function buildUsesCheck(uses: readonly SkillAssertion[]): CheckInput {
  const all = uses.map(toLoadCheck);
  return (all.length === 1 && all[0]) || { all };
}

function combineItems(items: readonly Item[], threshold: number | undefined, { id, files }: TestContext): CheckInput {
  const dropName = ({ check: { name: _, ...check } }: Item): CheckInput => check;
  if (threshold === undefined) return { all: items.map(dropName) };
  const leaves = items.flatMap(flattenSets);
  for (const { place } of leaves.filter(({ check }) => check.judge || check.review))
    files.suite.lose(place, 'part marks towards a "threshold": an assertion scores 0 or 1.', id);
  const weighted = leaves.map((one) => ({ ...dropName(one), ...(one.weight !== 1 && { weight: one.weight }) }));
  return { weighted, threshold };
}

/** Under a threshold, a set scores the weighted mean of its members, so its weight is divided among them. */
function flattenSets(item: Item): Item[] {
  if (!item.members) return [item];
  const total = sum(item.members.map(({ weight }) => weight)) || 1;
  return item.members.flatMap((member) => flattenSets({ ...member, weight: (item.weight * member.weight) / total }));
}

function convertAssertions(parts: readonly SourceValue[], context: TestContext, depth: number): Item[] {
  const { id, files } = context;
  const { suite } = files;
  return parts.flatMap((part): Item[] => {
    const place = part.place([]);
    const { type = "", value, weight } = fields(part.value);
    try {
      if (depth > MOST_NESTED) throw new Malformed("leads back to itself. Remove one link.");
      const followed = files.follow(part);
      if (followed[0] !== part) return convertAssertions(followed.flatMap(listChildren), context, depth + 1);
      const written = suite.read(schema, part, id);
      // A failing set fails its test whatever its weight, so a set of weight 0 is kept.
      const isWeightless = written?.weight === 0 && written.type !== "assert-set";
      if (isWeightless) suite.lose(place, 'an assertion with "weight: 0", which cannot fail a test.', id);
      return written && !isWeightless ? convertAssertion(written, part, context, depth) : [];
    } catch (error) {
      if (error instanceof Malformed) return suite.refuse(place, `"${type || "this"}" ${error.message}`) ?? [];
      if (!(error instanceof Unsupported)) throw error;
      const told =
        value === undefined ? "" : ` (${clip(typeof value === "string" ? value : JSON.stringify(value), 300)})`;
      const what = `the assertion "${type}"${told}: ${error.message}`;
      suite.lose(place, what, id, true);
      return [{ place, check: { review: buildReviewQuestion(what) }, weight: Number(weight ?? 1) }];
    }
  });
}

function convertAssertion(written: WrittenAssertion, part: SourceValue, context: TestContext, depth: number): Item[] {
  const { id, test, files } = context;
  const { type, threshold, metric, weight = 1 } = written;
  const [place, positive] = [part.place([]), type.replace(/^not-/, "")];
  const item = (check: CheckInput, more: Partial<Item> = {}): Item[] => [
    { place, weight, check: { name: toPlainName(metric || type), ...check }, ...more },
  ];
  if (isReference(written.value)) files.withhold(written.value);
  if (type === "assert-set") {
    const members = convertAssertions(listChildren(getChild(part, "assert")), context, depth + 1);
    return members.length > 0 ? item(combineItems(members, threshold, context), { members }) : [];
  }
  if (positive === "skill-used") {
    const uses = readSkillAssertions(fillValue(written.value, place, context), type === positive, place, context);
    return [{ place, weight, check: buildUsesCheck(uses), uses }];
  }
  if (positive === "select-best")
    throw new Unsupported('it compares outputs. Ask its question under "pairwise" in a trial file.');
  const builder = findBuilder(positive);
  if (!builder)
    throw new Unsupported(
      /^(javascript|python|ruby)$/.test(positive) ? "its code is never run." : "no check does that.",
    );
  const transform = written.transform ?? test.options.transform ?? test.options.postprocess;
  if (builder.readsAnswer && (transform || context.isTransformed))
    throw new Unsupported('it reads the result of a "transform", whose code is never run.');
  if (written.normalizeUnicode && /^(equals|contains)$/.test(positive))
    throw new Unsupported('no check does what "normalizeUnicode" asks.');
  const value = fillValue(written.value, place, context);
  if (positive === "trajectory:goal-success" && mentionsLoads(text(fields(value).goal ?? value), context.skills))
    throw new Unsupported("the judge is blind to the arm, and is not shown which skills were loaded.");
  const check = builder.build({
    value,
    threshold,
    onTool: (tool) => files.suite.noteTool(tool, place, id),
    note: (what) => files.suite.lose(place, what, id),
    review(what) {
      files.suite.lose(place, what, id, true);
      return { review: buildReviewQuestion(what) };
    },
  });
  if (check.judge) {
    const own = {
      threshold,
      provider: written.provider ?? test.options.provider,
      rubricPrompt: written.rubricPrompt ?? test.options.rubricPrompt,
    };
    for (const [key] of Object.entries(own).filter(([, one]) => one !== undefined))
      files.suite.lose(place, `a rubric's "${key}": the trial's judge answers yes or no.`, id);
  }
  // Negating a list of tools means that none of them may be used.
  if (type === "not-trajectory:tool-used" && check.all) return item({ not: check.all });
  return item(type === positive ? check : { not: check });
}

function fillValue(value: unknown, place: string, context: TestContext): unknown {
  const { id, vars, files } = context;
  if (Array.isArray(value)) return value.map((one) => fillValue(one, place, context));
  if (isFields(value)) {
    const texts = Object.values(value).flat().map(text);
    if (texts.some((one) => one.includes("{{")))
      files.suite.lose(place, "a {{template}} inside a map as plain text, as promptfoo has it: it is filled in.", id);
    return mapValues(value, (one) => fillValue(one, place, context));
  }
  if (typeof value !== "string") return value;
  if (value.startsWith("package:")) throw new Unsupported("its value comes from a package, whose code is never run.");
  if (isReference(value)) return files.value(value, place, context.test.folder);
  return renderTemplate(value, vars, (name) =>
    files.suite.lose(place, `{{${name}}}, which has no value and is left empty.`, id),
  );
}

function readSkillAssertions(
  value: unknown,
  isPositive: boolean,
  place: string,
  { id, skills, files }: TestContext,
): SkillAssertion[] {
  // A plugin's skill may be written `plugin:name` or `name`.
  const dropPluginName = (name: unknown): string => String(name).trim().replace(/^.*:/, "");
  const { name, pattern, min, max } = fields(value);
  if (!isFields(value) && [value].flat().every((one) => typeof one === "string" && dropPluginName(one)))
    return [value].flat().map((one) => ({ skills: [dropPluginName(one)], wanted: isPositive }));
  if (!dropPluginName(name ?? pattern ?? ""))
    throw new Malformed('needs a skill\'s name, a list, or { name } or { pattern } as its "value".');
  if (!isPositive && (min !== undefined || max)) throw new Malformed('takes no "min", and no "max" but 0.');
  const wildcard = new RegExp(`^${convertWildcard(dropPluginName(pattern ?? "*"))}$`, "i");
  const named = (name ? [dropPluginName(name)] : skills).filter((one) => wildcard.test(one));
  if (named.length === 0) throw new Unsupported("no provider brings a skill that fits its pattern.");
  const wanted = isPositive && max !== 0;
  if (wanted && Number(min ?? (max === undefined ? 1 : 0)) === 0)
    throw new Unsupported("a skill's loads are not counted.");
  if (wanted && (Number(min) > 1 || max !== undefined))
    files.suite.lose(place, "how often a skill is used: it is loaded, or it is not.", id, true);
  return [{ skills: named, wanted }];
}
