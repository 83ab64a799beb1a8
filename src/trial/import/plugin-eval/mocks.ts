// Converts the `mocks/` folders of `claude plugin eval`. A case's files replace the suite's, one by one.
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { CheckInput } from "../../../checks/schema.ts";
import { type Fields, fields, isFields, list, text } from "../../../util/json.ts";
import { isFile, isFolder, shortPath } from "../../../util/paths.ts";
import { toList, words } from "../../../util/schema-values.ts";
import { escapeRegExp } from "../../../util/text.ts";
import type { ToolInput } from "../../schema/mocks.ts";
import { toCheckPattern } from "../check-patterns.ts";
import { buildReviewQuestion } from "../imported.ts";
import { listFolderPaths, listVisiblePaths } from "../locate.ts";
import type { PlacedCheck, Suite } from "../suite.ts";
import { anything, omitUndefined, optionalWords, toPlainJson, unlessEmpty } from "../values.ts";
import { readPage } from "./case-files.ts";
import { expandFixtures } from "./fixtures.ts";

export type MockedTools = Record<string, ToolInput>;

const [SERVER_FILE, TOOL_LIST] = ["_server.md", "_tools.json"];
/** What `claude plugin eval init` writes in a mock that is yet to be filled in. */
const UNFILLED = "TODO: replace with the canned result";
const TYPES = ["string", "number", "boolean", "array", "object"];

const header = z.strictObject({
  type: z.enum(["fixed", "agent"]).optional(),
  expect: z.record(words, z.unknown()).optional(),
  error: z.boolean().optional(),
  abort_when: anything,
  tools: optionalWords,
});

interface Mocked {
  tools: MockedTools;
  /** Each builds a check that the mocks ask for, and records what that check cannot do. */
  guards: (() => PlacedCheck)[];
}

/** `owners` is the eval folder and then any case's folder. `id` is that case's. */
export function readMocks(owners: readonly string[], id: string | null, suite: Suite): Mocked {
  const mocked: Mocked = { tools: {}, guards: [] };
  const folders = owners.flatMap((owner) => listVisiblePaths(join(owner, "mocks")));
  for (const other of folders.filter((path) => !isFolder(path)))
    suite.lose(shortPath(other), "what lies among the mocks and is no server's folder.");
  const files = new Map(folders.flatMap(listVisiblePaths).map((path) => [path.split("/").slice(-2).join("/"), path]));
  // A server's one page comes first, so that a tool's own page replaces it.
  const pages = [...files.values()].filter((path) => path.endsWith(".md") && isFile(path));
  const byTool = new Map(
    [...pages.filter(isServerPage), ...pages.filter((path) => !isServerPage(path))].flatMap((path) => {
      const page = readPage(path, suite);
      const own = page && suite.read(header, page);
      if (own && isServerPage(path) && !own.tools)
        suite.refuse(page.place([]), 'it needs "tools": those that it answers.');
      const names = !own ? [] : isServerPage(path) ? toList(own.tools) : [basename(path, ".md")];
      return page && own
        ? names.map((name) => [`${basename(dirname(path))}.${name}`, { name, path, page, own }] as const)
        : [];
    }),
  );
  for (const [key, { name, path, page, own }] of byTool) {
    const place = page.place([]);
    suite.filesRead.add(path);
    suite.lose(
      shortPath(dirname(path)),
      "mocks as the plugin's own servers: every arm gets them, under their plain names.",
    );
    if (page.body.startsWith(UNFILLED))
      suite.refuse(place, "this mock is not filled in. Write the tool's result in it.");
    const isAnsweredByModel = own.type === "agent";
    const responses = isAnsweredByModel
      ? readRecordings(name, path, suite)
      : expandFixtures(page.body, own.error ? "error" : "text", path, suite);
    const { description, inputSchema } = findTool(name, files.get(`${basename(dirname(path))}/${TOOL_LIST}`), suite);
    mocked.tools[key] = omitUndefined({
      description: text(description),
      input: isFields(inputSchema) ? inputSchema : { type: "object" },
      responses: unlessEmpty(responses),
    });
    if (own.expect && Object.keys(own.expect).length > 0) {
      const at = page.place(["expect"]);
      const check = convertExpect(key, own.expect, at, suite);
      suite.lose(at, '"expect" as an end to the run: a call that breaks it is answered, and the run fails.');
      mocked.guards.push(() => ({ place: at, check: { name: `expect-${name}`, ...check } }));
    }
    if (!isAnsweredByModel) continue;
    const what = `a model that plays ${key}${own.abort_when ? ', with its "abort_when"' : ""}: only its recorded answers are given, and any other call is an error.`;
    suite.lose(place, what);
    if (responses.length > 0 && !own.abort_when) continue;
    mocked.guards.push(() => {
      suite.lose(place, what, id, true);
      return {
        place,
        check: { name: `mock-${name}`, any: [{ tries: { tool: key, max: 0 } }, { review: buildReviewQuestion(what) }] },
      };
    });
  }
  return mocked;
}

const isServerPage = (path: string): boolean => basename(path) === SERVER_FILE;

function readJson(path: string, suite: Suite): unknown {
  suite.filesRead.add(path);
  const read = suite.parseFile(path);
  return read && toPlainJson(read.value);
}

/** Only the tools that have a mock are offered, so the saved list gives no more than their descriptions and schemas. */
function findTool(name: string, path: string | undefined, suite: Suite): Fields {
  const saved = path ? readJson(path, suite) : null;
  const { tools } = fields(fields(saved).result ?? saved);
  if (path && saved && !Array.isArray(tools))
    suite.refuse(
      `${shortPath(path)}:1`,
      'it must be a saved tools/list result, such as { "tools": [{ "name": ... }] }.',
    );
  return fields(list(tools).find((tool) => fields(tool).name === name));
}

/** A recording answers a call with the same arguments. Here a call may have more, so those with the most come first. */
function readRecordings(tool: string, page: string, suite: Suite): NonNullable<ToolInput["responses"]> {
  const folder = join(dirname(dirname(page)), ".replay", basename(dirname(page)));
  const isOwn = (path: string): boolean => RegExp(`^${escapeRegExp(tool)}-[0-9a-f]+\\.json$`).test(basename(path));
  return listFolderPaths(folder)
    .filter(isOwn)
    .map((path) => fields(readJson(path, suite)))
    .filter(({ verdict }) => verdict === "ok" || verdict === "tool_error")
    .map(({ input, output, verdict }) => ({ when: fields(input), [verdict === "ok" ? "text" : "error"]: text(output) }))
    .sort((a, b) => JSON.stringify(b.when).length - JSON.stringify(a.when).length);
}

/** Builds a check that no call of the tool lacks one of the arguments, or has a value that is not allowed. */
function convertExpect(tool: string, expect: Fields, place: string, suite: Suite): CheckInput {
  const breaches = Object.entries(expect).flatMap(([path, rule]): CheckInput[] => {
    const nest = (last: Fields, wrap: (key: string, inner: Fields) => Fields): Fields =>
      path.split(".").reduceRight((inner, key) => wrap(key, inner), last);
    const isType = TYPES.includes(text(rule));
    const schema = nest(isType ? { type: rule } : {}, (key, inner) => ({
      type: "object",
      required: [key],
      properties: { [key]: inner },
    }));
    const lacking = { tries: { tool, input: { schema: { not: schema } } } };
    if (isType) return [lacking];
    const [, written, flags] = /^\/(.+)\/([is]*)$/s.exec(text(rule)) ?? [];
    if ([rule].flat().some((one) => typeof one === "object" && one !== null))
      suite.refuse(
        place,
        `"${path}" must be a type, a /regex/, a value or a list of values. For a part of it, write "${path}.NAME".`,
      );
    // Values are compared as text, so 7 and "7" are the same.
    const source =
      written ??
      `^(?:${[rule]
        .flat()
        .map((one) => escapeRegExp(String(one)))
        .join("|")})$`;
    const matches = toCheckPattern(String.raw`^(?![\s\S]*?(?:${source}))`, flags);
    return [lacking, { tries: { tool, with: nest({ matches }, (key, inner) => ({ [key]: inner })) } }];
  });
  return { not: breaches };
}
