// A test's assertions, as a trigger expectation and checks.
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { type Fields, fields, isFields, mapValues, text } from "../../../util/json.ts";
import { sum } from "../../../util/lists.ts";
import { words } from "../../../util/schema-values.ts";
import { clip } from "../../../util/text.ts";
import { reviewOf } from "../imported.ts";
import { speaksOfLoads } from "../load-statements.ts";
import {
  anything,
  checkOfUse,
  type Part,
  type PlacedCheck,
  partOf,
  partsOf,
  plainName,
  type SkillUse,
  triggerOf,
} from "../suite.ts";
import { type Files, isReference } from "./files.ts";
import { render, Unsupported } from "./template.ts";
import type { Test } from "./tests.ts";
import { builderOf, Malformed, wildcardSource } from "./types.ts";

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

type Written = z.infer<typeof schema>;

export interface Context {
  id: string;
  test: Test;
  vars: Fields;
  /** The names of the skills that the providers bring. */
  skills: readonly string[];
  /** Some provider passes its answer through code before any assertion reads it. */
  isTransformed: boolean;
  files: Files;
}

interface Item extends PlacedCheck {
  weight: number;
  /** For `skill-used`: one for each skill that it lists. */
  uses?: SkillUse[];
  /** For `assert-set`: its own assertions. */
  members?: Item[];
}

export function scoringOf(context: Context): {
  trigger: ReturnType<typeof triggerOf>["trigger"];
  checks: PlacedCheck[];
} {
  const { id, test, skills, files } = context;
  const items = itemsOf(test.assert, context, 0);
  // A skill that no provider brings, such as a host's own, has no trigger verdict.
  const isBrought = (use: SkillUse): boolean => use.skills.every((name) => skills.includes(name));
  const brought = items.flatMap(({ uses = [] }) => uses.filter(isBrought));
  const { trigger, rest } = triggerOf(brought, skills);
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
    return groups.filter((uses) => uses.length > 0).map((uses) => ({ ...item, check: checkOfUses(uses) }));
  });
  // Outside a weighted mean, a lost assertion gets the review that every format's does.
  if (test.threshold === undefined || left.length === 0)
    return { trigger, checks: left.filter(({ check }) => !check.review) };
  if (rest.length < brought.length)
    files.suite.lose(
      test.place,
      'the weight of skill use in a "threshold": the trigger verdict is kept apart from pass.',
      id,
    );
  return {
    trigger,
    checks: [{ place: test.place, check: { name: "score", ...combined(left, test.threshold, context) } }],
  };
}

function checkOfUses(uses: readonly SkillUse[]): CheckInput {
  const all = uses.map((use) => checkOfUse(use).check);
  return (all.length === 1 && all[0]) || { all };
}

function combined(items: readonly Item[], threshold: number | undefined, { id, files }: Context): CheckInput {
  const unnamed = ({ check: { name: _, ...check } }: Item): CheckInput => check;
  if (threshold === undefined) return { all: items.map(unnamed) };
  for (const { place } of items.flatMap(leavesOf).filter(({ check }) => check.judge || check.review))
    files.suite.lose(place, 'part marks towards a "threshold": an assertion scores 0 or 1.', id);
  const weighted = items
    .flatMap(leavesOf)
    .map((one) => ({ ...unnamed(one), ...(one.weight !== 1 && { weight: one.weight }) }));
  return { weighted, threshold };
}

/** Towards a threshold, a set scores the weighted mean of its members. So they share its weight among them. */
function leavesOf(item: Item): Item[] {
  if (!item.members) return [item];
  const total = sum(item.members.map(({ weight }) => weight)) || 1;
  return item.members.flatMap((member) => leavesOf({ ...member, weight: (item.weight * member.weight) / total }));
}

function itemsOf(parts: readonly Part[], context: Context, depth: number): Item[] {
  const { id, files } = context;
  const { suite } = files;
  return parts.flatMap((part): Item[] => {
    const place = part.place([]);
    const { type = "", value, weight } = fields(part.value);
    try {
      if (depth > MOST_NESTED) throw new Malformed("leads back to itself. Remove one link.");
      const followed = files.follow(part);
      if (followed[0] !== part) return itemsOf(followed.flatMap(partsOf), context, depth + 1);
      const written = suite.read(schema, part, id);
      // A set that fails does fail its test, whatever its weight.
      const isIdle = written?.weight === 0 && written.type !== "assert-set";
      if (isIdle) suite.lose(place, 'an assertion with "weight: 0", which cannot fail a test.', id);
      return written && !isIdle ? itemsFrom(written, part, context, depth) : [];
    } catch (error) {
      if (error instanceof Malformed) return suite.refuse(place, `"${type || "this"}" ${error.message}`) ?? [];
      if (!(error instanceof Unsupported)) throw error;
      const told =
        value === undefined ? "" : ` (${clip(typeof value === "string" ? value : JSON.stringify(value), 300)})`;
      const what = `the assertion "${type}"${told}: ${error.message}`;
      suite.lose(place, what, id, true);
      return [{ place, check: { review: reviewOf(what) }, weight: Number(weight ?? 1) }];
    }
  });
}

function itemsFrom(written: Written, part: Part, context: Context, depth: number): Item[] {
  const { id, test, files } = context;
  const { type, threshold, metric, weight = 1 } = written;
  const [place, positive] = [part.place([]), type.replace(/^not-/, "")];
  const item = (check: CheckInput, more: Partial<Item> = {}): Item[] => [
    { place, weight, check: { name: plainName(metric || type), ...check }, ...more },
  ];
  if (isReference(written.value)) files.withhold(written.value);
  if (type === "assert-set") {
    const members = itemsOf(partsOf(partOf(part, "assert")), context, depth + 1);
    return members.length > 0 ? item(combined(members, threshold, context), { members }) : [];
  }
  if (positive === "skill-used") {
    const uses = usesOf(filledIn(written.value, place, context), type === positive, place, context);
    return [{ place, weight, check: checkOfUses(uses), uses }];
  }
  const builder = builderOf(positive);
  if (!builder)
    throw new Unsupported(
      /^(javascript|python|ruby)$/.test(positive) ? "its code is never run." : "no check does that.",
    );
  const transform = written.transform ?? test.options.transform ?? test.options.postprocess;
  if (builder.readsAnswer && (transform || context.isTransformed))
    throw new Unsupported('it reads the result of a "transform", whose code is never run.');
  if (written.normalizeUnicode && /^(equals|contains)$/.test(positive))
    throw new Unsupported('no check does what "normalizeUnicode" asks.');
  const value = filledIn(written.value, place, context);
  if (positive === "trajectory:goal-success" && speaksOfLoads(text(fields(value).goal ?? value), context.skills))
    throw new Unsupported("the judge is blind to the arm, and is not shown which skills were loaded.");
  const check = builder.build({
    value,
    threshold,
    onTool: (tool) => files.suite.noteTool(tool, place, id),
    note: (what) => files.suite.lose(place, what, id),
    review(what) {
      files.suite.lose(place, what, id, true);
      return { review: reviewOf(what) };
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
  // Of a list of tools, none may be used.
  if (type === "not-trajectory:tool-used" && check.all) return item({ not: check.all });
  return item(type === positive ? check : { not: check });
}

function filledIn(value: unknown, place: string, context: Context): unknown {
  const { id, vars, files } = context;
  if (Array.isArray(value)) return value.map((one) => filledIn(one, place, context));
  if (isFields(value)) {
    if (
      Object.values(value)
        .flat()
        .some((one) => text(one).includes("{{"))
    )
      files.suite.lose(place, "a {{template}} inside a map as plain text, as promptfoo has it: it is filled in.", id);
    return mapValues(value, (one) => filledIn(one, place, context));
  }
  if (typeof value !== "string") return value;
  if (value.startsWith("package:")) throw new Unsupported("its value comes from a package, whose code is never run.");
  if (isReference(value)) return files.value(value, place, context.test.folder);
  return render(value, vars, (name) =>
    files.suite.lose(place, `{{${name}}}, which has no value and is left empty.`, id),
  );
}

function usesOf(value: unknown, isPositive: boolean, place: string, { id, skills, files }: Context): SkillUse[] {
  // A plugin's skill is called by both names.
  const bare = (name: unknown): string => String(name).trim().replace(/^.*:/, "");
  const { name, pattern, min, max } = fields(value);
  if (!isFields(value) && [value].flat().every((one) => typeof one === "string" && bare(one)))
    return [value].flat().map((one) => ({ skills: [bare(one)], wanted: isPositive, place }));
  if (!bare(name ?? pattern ?? ""))
    throw new Malformed('needs a skill\'s name, a list, or { name } or { pattern } as its "value".');
  if (!isPositive && (min !== undefined || max)) throw new Malformed('takes no "min", and no "max" but 0.');
  const wildcard = new RegExp(`^${wildcardSource(bare(pattern ?? "*"))}$`, "i");
  const named = (name ? [bare(name)] : skills).filter((one) => wildcard.test(one));
  if (named.length === 0) throw new Unsupported("no provider brings a skill that fits its pattern.");
  const wanted = isPositive && max !== 0;
  if (wanted && Number(min ?? (max === undefined ? 1 : 0)) === 0)
    throw new Unsupported("a skill's loads are not counted.");
  if (wanted && (Number(min) > 1 || max !== undefined))
    files.suite.lose(place, "how often a skill is used: it is loaded, or it is not.", id, true);
  return [{ skills: named, wanted, place }];
}
