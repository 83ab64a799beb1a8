// Imports promptfoo's configuration files. Code that they hold or name is never run.

import { basename, dirname } from "node:path";
import { z } from "zod";
import { InputError } from "../../../util/errors.ts";
import { type Fields, fields, hashJson, text } from "../../../util/json.ts";
import { distinct } from "../../../util/lists.ts";
import { isFile, shortPath } from "../../../util/paths.ts";
import { repeats } from "../../../util/schema-values.ts";
import { clip } from "../../../util/text.ts";
import { slugify } from "../../cases.ts";
import { readDataFile } from "../../data-file.ts";
import type { Path } from "../../yaml.ts";
import type { Imported, ImportOptions } from "../imported.ts";
import { locateSkill, readDeclaredName, toRelativePath, tryReadDataFile } from "../locate.ts";
import { listPluginSkills } from "../plugin.ts";
import { Suite, slugifyDescription } from "../suite.ts";
import { anything, getChild, type SourceValue } from "../values.ts";
import { bringsSkills, buildHostsAndArms } from "./arms.ts";
import { convertTestAssertions, type TestContext } from "./assertions.ts";
import { ConfigFiles } from "./files.ts";
import { type Prompt, readPromptTemplates } from "./prompts.ts";
import { FORMAT, type PromptfooProvider, readPromptfooProviders } from "./providers.ts";
import { catchUnsupported, renderTemplate, Unsupported } from "./template.ts";
import { type PromptfooTest, readPromptfooTests, resolveTestVars } from "./tests.ts";

const USUAL_NAME = /^promptfooconfig(\.[\w-]+)*\.(ya?ml|json)$/i;
const READ = ["prompts", "providers", "targets", "tests", "defaultTest", "scenarios", "env", "evaluateOptions"];
/** These keys are notes for people, or say where promptfoo puts its results. */
const PASSED_OVER = [
  "$schema",
  "description",
  "tags",
  "metadata",
  "outputPath",
  "sharing",
  "tracing",
  "writeLatestResults",
  "assertionTemplates",
];
const schema = z.strictObject(Object.fromEntries([...READ, ...PASSED_OVER].map((key) => [key, anything])));

const options = z.strictObject({
  repeat: repeats.optional(),
  timeoutMs: z.number().min(0).optional(),
  maxConcurrency: anything,
  cache: anything,
  showProgressBar: anything,
});

const READ_OPTIONS =
  /^(prefix|suffix|transform|postprocess|provider|rubricPrompt|disableVarExpansion|disableDefaultAsserts|runSerially)$/;

export function readPromptfoo(path: string, given: ImportOptions): Imported | null {
  if (!isFile(path)) return null;
  const name = shortPath(path);
  const own = USUAL_NAME.test(basename(path)) ? null : fields(tryReadDataFile(path, name)?.value);
  if (own && !("prompts" in own && ("providers" in own || "tests" in own) && !("cases" in own))) return null;
  const suite = new Suite();
  const config = suite.parse(() => readDataFile(path, name));
  if (config) suite.read(schema, config);
  if (!config) suite.mistakes.throwIfAny();
  return config && convertConfig(path, config, given, suite);
}

function convertConfig(path: string, config: SourceValue, given: ImportOptions, suite: Suite): Imported {
  const base = dirname(path);
  const files = new ConfigFiles(base, config, suite);
  suite.withheld.add(path);
  if (/^(evals?|promptfoo)$/.test(basename(base))) suite.withheld.add(base);
  const providers = readPromptfooProviders(config, files);
  const prompts = readPromptTemplates(config, files);
  const variables = prompts.flatMap(({ template }) => template.match(/(?<=\{\{-?\s*)\w+/g) ?? []);
  const tests = readPromptfooTests(config, variables, files);

  const isBrought = providers.some(bringsSkills);
  const around = isBrought ? null : locateSkill(path, given, tests.flatMap(listAssertedSkills));
  const folders = [...providers.flatMap((one) => one.skills), ...(around ? [around] : [])];
  const inPlugins = providers.flatMap(({ plugins }) => plugins.flatMap(listPluginSkills));
  const skills = distinct([...folders.map(readDeclaredName), ...inPlugins.map(({ name }) => name)]);
  const isTransformed = providers.some((provider) => provider.isTransformed);
  for (const test of tests) {
    const chosen = prompts.filter((prompt) => isChosen(prompt, test));
    if (chosen.length === 0 && test.prompts)
      suite.lose(test.place, 'a test whose "prompts" fit the label of no prompt.');
    for (const { template } of chosen) addCase(test, template, { skills, isTransformed, files });
  }
  const evaluate = getChild(config, "evaluateOptions");
  const { repeat, timeoutMs } = (evaluate.value ? suite.read(options, evaluate) : null) ?? {};
  const { grid, places } = buildHostsAndArms(providers, files);
  const file = {
    skill: around ? toRelativePath(base, around) : undefined,
    ...grid,
    // With no skill, `every_arm` is dropped so that `importTrial` reports the missing skill.
    every_arm: around ? grid.every_arm : undefined,
    repeats: repeat,
    timeout: timeoutMs ? timeoutMs / 1000 : undefined,
    defaults: buildDefaults(providers, suite),
  };
  const placeSetting = ([key, arm]: Path): string =>
    (key === "arms" && places.get(String(arm))) ||
    config.place([key === "repeats" || key === "timeout" ? "evaluateOptions" : "providers"]);
  const result = suite.finish(FORMAT, base, file, placeSetting);
  if (suite.cases.length > 0) return result;
  const causes = result.uncarried.map(({ place, what }) => ({ place, message: `not carried over: ${what}` }));
  const message = 'has no prompt and test that can be run. Give it "prompts" and "tests" as text, YAML, JSON or CSV.';
  throw new InputError({ place: shortPath(path), message }, ...causes.slice(0, 20));
}

function listAssertedSkills({ assert }: PromptfooTest): string[] {
  const uses = assert.map(({ value }) => fields(value)).filter(({ type }) => text(type).endsWith("skill-used"));
  return uses.flatMap(({ value }) => [fields(value).name ?? value].flat().map((one) => text(one).replace(/^.*:/, "")));
}

function isChosen({ labels }: Prompt, { prompts }: PromptfooTest): boolean {
  const fits = (wanted: string): boolean =>
    labels.some(
      (label) => label === wanted || label.startsWith(wanted.endsWith("*") ? wanted.slice(0, -1) : `${wanted}:`),
    );
  return !prompts || [prompts].flat().some(fits);
}

function addCase(
  test: PromptfooTest,
  template: string,
  shared: Pick<TestContext, "skills" | "isTransformed" | "files">,
): void {
  const { files } = shared;
  const { suite } = files;
  const { description, place, options: own } = test;
  const empty: string[] = [];
  const fillPrompt = (): { vars: Fields; prompt: string } => {
    if (test.providerOutput !== undefined) throw new Unsupported('"providerOutput", which stands in for a run.');
    const vars = resolveTestVars(test, files);
    const prompt = renderTemplate(text(own.prefix) + template + text(own.suffix), vars, (name) => empty.push(name));
    if (prompt.trim()) return { vars, prompt };
    throw new Unsupported(`an empty prompt${empty[0] ? `: it gives no value to {{${empty[0]}}}` : ""}.`);
  };
  const which = description ? `the test "${clip(description, 60)}"` : "a test";
  const made = catchUnsupported(fillPrompt, (what) => suite.lose(place, `${which}, which is left out for ${what}`));
  if (!made) return;
  const id = suite.reserveId(description?.trim() ? slugifyDescription(description) : slugify(made.prompt));
  for (const name of empty) suite.lose(place, `{{${name}}}, which has no value and is left empty.`, id);
  if (test.provider ?? test.providers) suite.lose(place, "a test's own choice of providers: it runs in every arm.", id);
  for (const key of Object.keys(own).filter((one) => !READ_OPTIONS.test(one)))
    suite.lose(place, `the option "${key}".`, id);
  const { trigger, checks } = convertTestAssertions({ id, test, vars: made.vars, ...shared });
  suite.add({ id, prompt: made.prompt, ...trigger }, place, checks);
}

/** All arms must answer in the same schema, or they could not be compared, so the first provider's is used. */
function buildDefaults(providers: readonly PromptfooProvider[], suite: Suite): { output_schema: Fields } | undefined {
  const first = providers.find((one) => one.schema);
  if (!first?.schema) return undefined;
  for (const { place } of providers.filter((one) => hashJson([one.schema]) !== hashJson([first.schema])))
    suite.lose(place, "this provider's own form of answer: all are asked for the first schema.");
  return { output_schema: first.schema };
}
