// A trial file as people read it: settings, then cases, each under its comments.

import type { CaseInput } from "../../trial/schema/case.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { clip, printable } from "../../util/text.ts";
import { yaml } from "../../util/yaml.ts";

export interface Commented<T> {
  comments?: string[];
  value?: T;
}

export interface Outlined {
  /** One paragraph each. */
  settings: Commented<Partial<TrialFile>>[];
  cases: Commented<CaseInput>[];
}

const LONGEST_COMMENT = 600;

/** `schema` is where an editor finds the JSON Schema. */
export function trialText({ settings, cases }: Outlined, schema: string | null): string {
  const items = cases.flatMap(({ comments, value }) => linesOf({ comments, value: value && [ordered(value)] }));
  const paragraphs = [
    schema ? [`# yaml-language-server: $schema=${schema}`] : [],
    ...settings.map(linesOf),
    ["cases:", ...items.map((line) => line && `  ${line}`)],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n` : [])).join("\n");
}

const ordered = ({ id, prompt, should_trigger, ...rest }: CaseInput): CaseInput => ({
  id,
  prompt,
  should_trigger,
  ...rest,
});

function linesOf({ comments = [], value }: Commented<object>): string[] {
  const isEmpty = !value || Object.values(value).every((item) => item === undefined);
  const yaml = isEmpty ? "" : yamlOf(value);
  const commented = (comment: string): string =>
    `# ${/^ */.exec(comment)?.[0]}${printable(clip(comment, LONGEST_COMMENT))}`;
  return [...comments.map(commented), ...yaml.split("\n").slice(0, -1)];
}

function yamlOf(value: object): string {
  // `no` and `on` are quoted, for the editors that still read them as booleans.
  const { Document, isScalar, visit } = yaml();
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every((item) => isScalar(item) && /^[\w-]+$/.test(String(item.value)));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
