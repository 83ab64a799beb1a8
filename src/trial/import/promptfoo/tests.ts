// Reads promptfoo's tests, inline or from files. It merges in `defaultTest` and scenarios, and expands lists of values.
import { dirname } from "node:path";
import { z } from "zod";
import { type Fields, fields, isFields, mapValues } from "../../../util/json.ts";
import { isTable } from "../../../util/table.ts";
import { anything, getChild, listChildren, optionalWords, type SourceValue, toPlainJson } from "../values.ts";
import { readTestTable } from "./csv.ts";
import { type ConfigFiles, isReference } from "./files.ts";
import { catchUnsupported, renderTemplate, Unsupported } from "./template.ts";

const MOST_EXPANDED = 10_000;
const MOST_NESTED = 8;

const schema = z.strictObject({
  description: z.string().optional(),
  vars: anything,
  assert: anything,
  threshold: z.number().min(0).optional(),
  metadata: anything,
  options: z.record(z.string(), z.unknown()).optional(),
  provider: anything,
  providers: optionalWords,
  prompts: optionalWords,
  providerOutput: anything,
  assertScoringFunction: anything,
});

const scenario = z.strictObject({ description: anything, config: anything, tests: anything });

export interface PromptfooTest extends Omit<z.infer<typeof schema>, "vars" | "assert" | "options"> {
  place: string;
  /** The folder of its file. */
  folder: string;
  vars: Fields;
  assert: SourceValue[];
  options: Fields;
}

/** `variables` are those that the prompts use. */
export function readPromptfooTests(
  config: SourceValue,
  variables: readonly string[],
  files: ConfigFiles,
): PromptfooTest[] {
  const readUnder = (owner: SourceValue, key: string): PromptfooTest[] =>
    listChildren(getChild(owner, key)).flatMap((part) => readTestsAt(part, files.base, variables, files, 0));
  const blank: PromptfooTest = {
    place: config.place(["prompts"]),
    folder: files.base,
    vars: {},
    assert: [],
    options: {},
  };
  const [shared = blank] = readUnder(config, "defaultTest");
  const scenarios = listChildren(getChild(config, "scenarios"))
    .flatMap((part) => readOrLose(part, files, () => files.follow(part).flatMap(listChildren)))
    .flatMap((one) => {
      files.suite.read(scenario, one);
      const [bases, own] = [readUnder(one, "config"), readUnder(one, "tests")];
      if (bases.length * own.length === 0)
        files.suite.lose(one.place([]), 'a scenario that lacks "config" or "tests".');
      return bases.flatMap((base) => own.map((test) => mergeTests(base, test)));
    });
  const { tests, scenarios: listed } = fields(config.value);
  const all = tests || listed ? [...readUnder(config, "tests"), ...scenarios] : [blank];
  return all.flatMap((test) => expandVars(mergeTests(shared, test), files));
}

function readOrLose<T>({ place }: SourceValue, files: ConfigFiles, read: () => T[]): T[] {
  return catchUnsupported(read, (what) => files.suite.lose(place([]), `the tests of ${what}`)) ?? [];
}

function readTestsAt(
  part: SourceValue,
  folder: string,
  variables: readonly string[],
  files: ConfigFiles,
  depth: number,
): PromptfooTest[] {
  const { suite } = files;
  const [place, reference] = [part.place([]), fields(part.value).path ?? part.value];
  return readOrLose(part, files, () => {
    if (typeof reference !== "string") return files.follow(part).flatMap((one) => parseTest(one, folder, files) ?? []);
    if (depth > MOST_NESTED) return suite.refuse(place, `${reference} leads back to itself. Remove one link.`) ?? [];
    return files.paths(reference, place, folder).flatMap((path) => {
      suite.withheld.add(path);
      const data = isTable(path) ? undefined : files.data(path);
      const parts = data === undefined ? readTestTable(path, variables, files) : data ? listChildren(data) : [];
      return parts.flatMap((one) => readTestsAt(one, dirname(path), variables, files, depth + 1));
    });
  });
}

function parseTest(part: SourceValue, folder: string, files: ConfigFiles): PromptfooTest | null {
  // A row of a data file may be nothing but its variables.
  const isBare =
    isFields(part.value) &&
    Object.keys(part.value).every(
      (key) => !/^(vars?|assert\w*|description|options|threshold|provider\w*|metadata)$/i.test(key),
    );
  const own = isBare ? {} : files.suite.read(schema, part);
  if (!own) return null;
  const sources = isBare ? [part] : listChildren(getChild(part, "vars")).flatMap((one) => files.follow(one, folder));
  for (const one of sources.filter(({ value }) => !isFields(value)))
    files.suite.refuse(one.place([]), '"vars" must be a map from names to values, or the path of a file that is.');
  const vars = Object.assign({}, ...sources.map(({ value }) => fields(toPlainJson(value))));
  const assert = listChildren(getChild(part, "assert"));
  return { ...own, place: part.place([]), folder, vars, assert, options: own.options ?? {} };
}

function mergeTests(base: PromptfooTest, test: PromptfooTest): PromptfooTest {
  const options = { ...base.options, ...test.options };
  const assert = [...(test.options.disableDefaultAsserts ? [] : base.assert), ...test.assert];
  return { ...base, ...test, description: test.description, vars: { ...base.vars, ...test.vars }, assert, options };
}

/** A variable that is a list of texts, or a glob of files, makes one test for each item. */
function expandVars(test: PromptfooTest, files: ConfigFiles): PromptfooTest[] {
  if (test.options.disableVarExpansion) return [test];
  const choices = mapValues(test.vars, (value): unknown[] => {
    if (Array.isArray(value)) return typeof value[0] === "string" ? value : [value];
    const isGlob = isReference(value) && /[*{]/.test(value);
    const paths = isGlob && catchUnsupported(() => files.paths(value, test.place, test.folder));
    return paths ? paths.map((path) => `file://${path}`) : [value];
  });
  if (Object.values(choices).reduce((product, { length }) => product * length, 1) > MOST_EXPANDED) {
    const message = `its lists make more than ${MOST_EXPANDED} tests, which is the limit. Set "options.disableVarExpansion".`;
    return files.suite.refuse(test.place, message) ?? [];
  }
  return Object.entries(choices).reduce(
    (tests, [name, values]) =>
      tests.flatMap((one) => values.map((value) => ({ ...one, vars: { ...one.vars, [name]: value } }))),
    [test],
  );
}

/** Returns a test's variables, with files read and other variables filled in. Throws an Unsupported. */
export function resolveTestVars({ vars, options, place, folder }: PromptfooTest, files: ConfigFiles): Fields {
  if (options.transformVars) throw new Unsupported('"transformVars", which is code.');
  const known = { env: files.env, ...vars };
  return {
    env: files.env,
    ...mapValues(vars, (value) => {
      if (isReference(value)) return files.value(value, place, folder);
      return typeof value === "string" ? renderTemplate(value, known) : value;
    }),
  };
}
