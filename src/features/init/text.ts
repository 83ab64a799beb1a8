// Formats a trial file for people to read: the settings, then the cases, each under its comments.
import type { CaseInput } from "../../trial/schema/case.ts";
import type { TrialFile } from "../../trial/schema/trial.ts";
import { clip, escapeControls } from "../../util/text.ts";
import { loadYaml } from "../../util/yaml.ts";

export interface Commented<T> {
  comments?: string[];
  value?: T;
}

export interface TrialOutline {
  /** Each item becomes one paragraph. */
  settings: Commented<Partial<TrialFile>>[];
  cases: Commented<CaseInput>[];
}

const LONGEST_COMMENT = 600;

/** `schema` is where an editor finds the JSON Schema. */
export function formatTrialFile({ settings, cases }: TrialOutline, schema: string | null): string {
  const reorder = ({ id, prompt, should_trigger, ...rest }: CaseInput) => ({ id, prompt, should_trigger, ...rest });
  const items = cases.flatMap(({ comments, value }) => formatLines({ comments, value: value && [reorder(value)] }));
  const paragraphs = [
    schema ? [`# yaml-language-server: $schema=${schema}`] : [],
    ...settings.map(formatLines),
    ["cases:", ...items.map((line) => line && `  ${line}`)],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n` : [])).join("\n");
}

function formatLines({ comments = [], value }: Commented<object>): string[] {
  const isEmpty = !value || Object.values(value).every((item) => item === undefined);
  const yaml = isEmpty ? "" : formatYaml(value);
  const commented = (comment: string): string =>
    `# ${/^ */.exec(comment)?.[0]}${escapeControls(clip(comment, LONGEST_COMMENT))}`.trimEnd();
  return [...comments.map(commented), ...yaml.split("\n").slice(0, -1)];
}

function formatYaml(value: object): string {
  // `no` and `on` are quoted, for the editors that still read them as booleans.
  const { Document, isScalar, visit } = loadYaml();
  const document = new Document(value, { aliasDuplicateObjects: false, compat: "yaml-1.1" });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every((item) => isScalar(item) && /^[\w-]+$/.test(String(item.value)));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
