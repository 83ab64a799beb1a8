// A test's assertions, as a trigger expectation and checks.
import picomatch from "picomatch";
import { z } from "zod";
import { type Fields, fields, isFields, mapValues } from "../../../model/json.ts";
import { clip } from "../../../model/text.ts";
import type { CheckInput } from "../../schema/check.ts";
import { words } from "../../schema/values.ts";
import { reviewOf } from "../imported.ts";
import { checkOfUse, type SkillUse, triggerOf } from "../skill-use.ts";
import { anything, type Part, type PlacedCheck, partOf, partsOf, plainName } from "../suite.ts";
import { type Files, isReference } from "./files.ts";
import { render, Unsupported } from "./template.ts";
import type { Test } from "./tests.ts";
import { builderOf, Malformed } from "./types.ts";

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
});

type Written = z.infer<typeof schema>;

export interface Context {
  id: string;
  test: Test;
  vars: Fields;
  /** The names of the skills that the providers bring. */
  skills: readonly string[];
  files: Files;
}

interface Item extends PlacedCheck {
  weight: number;
  use?: SkillUse;
}

export function scoringOf(context: Context): {
  trigger: ReturnType<typeof triggerOf>["trigger"];
  checks: PlacedCheck[];
} {
  const { id, test, skills, files } = context;
  const items = itemsOf(test.assert, context, 0);
  // A skill that no provider brings, such as a host's own, has no trigger verdict.
  const uses = items.flatMap(({ use }) => (use?.skills.every((name) => skills.includes(name)) ? use : []));
  const { trigger, rest } = triggerOf(uses, skills);
  const left = items.filter(({ use }) => !use || !uses.includes(use) || rest.includes(use));
  if (test.assertScoringFunction) files.suite.lose(test.place, '"assertScoringFunction", which is code.', id, true);
  // Outside a weighted mean, a lost assertion gets the review that every format's does.
  if (test.threshold === undefined || left.length === 0)
    return { trigger, checks: left.filter(({ check }) => !check.review) };
  if (left.length < items.length)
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

function combined(items: readonly Item[], threshold: number | undefined, { id, files }: Context): CheckInput {
  const parts = items.map(({ check: { name: _, ...check }, weight }) => ({ check, weight }));
  if (threshold === undefined) return { all: parts.map(({ check }) => check) };
  for (const { place } of items.filter(({ check }) => check.judge || check.review))
    files.suite.lose(place, 'part marks towards a "threshold": an assertion scores 0 or 1.', id);
  return { weighted: parts.map(({ check, weight }) => (weight === 1 ? check : { ...check, weight })), threshold };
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
      if (written?.weight === 0) suite.lose(place, 'an assertion with "weight: 0", which cannot fail a test.', id);
      return written && written.weight !== 0 ? itemsFrom(written, part, context, depth) : [];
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
  const item = (check: CheckInput): Item[] => [{ place, weight, check: { name: plainName(metric || type), ...check } }];
  if (isReference(written.value)) files.withhold(written.value);
  if (type === "assert-set") {
    const inner = itemsOf(partsOf(partOf(part, "assert")), context, depth + 1);
    return inner.length > 0 ? item(combined(inner, threshold, context)) : [];
  }
  if (positive === "skill-used") {
    const uses = usesOf(filledIn(written.value, place, context), type === positive, place, context);
    return uses.map((use) => ({ ...checkOfUse(use), weight: weight / uses.length, use }));
  }
  const builder = builderOf(positive);
  if (!builder)
    throw new Unsupported(
      /^(javascript|python|ruby)$/.test(positive) ? "its code is never run." : "no check does that.",
    );
  if (builder.readsAnswer && (written.transform ?? test.options.transform ?? test.options.postprocess))
    throw new Unsupported('it reads the result of a "transform", whose code is never run.');
  const value = filledIn(written.value, place, context);
  const check = builder.build({ value, threshold, onTool: (tool) => files.suite.noteTool(tool, place, id) });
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
  if (isFields(value)) return mapValues(value, (one) => filledIn(one, place, context));
  if (typeof value !== "string") return value;
  if (isReference(value)) return files.value(value, place, context.test.folder);
  // A variable by itself stands for its value, which may be a list.
  const whole = vars[/^\{\{\s*(\w+)\s*\}\}$/.exec(value)?.[1] ?? ""];
  if (Array.isArray(whole)) return whole;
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
  const named = name ? [bare(name)] : skills.filter((one) => picomatch.isMatch(one, bare(pattern)));
  if (named.length === 0) throw new Unsupported("no provider brings a skill that fits its pattern.");
  const wanted = isPositive && max !== 0;
  if (wanted && Number(min ?? (max === undefined ? 1 : 0)) === 0)
    throw new Unsupported("a skill's loads are not counted.");
  if (wanted && (Number(min) > 1 || max !== undefined))
    files.suite.lose(place, "how often a skill is used: it is loaded, or it is not.", id, true);
  return [{ skills: named, wanted, place }];
}
