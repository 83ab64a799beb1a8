// The CLI only parses and prints, so that a program can do all that it does. It imports each API function from that
// function's own module, since loading all of index.ts would triple the time of a light command.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import * as api from "../../../src/index.ts";
import { ROOT } from "../../support/project.js";

const CLI = join(ROOT, "src/cli");

/** Small modules that the CLI may use freely. */
const HELPER_MODULES = ["encoding", "errors", "json", "lists", "paths", "package", "table", "text"];

/** All else that the CLI uses and the API does not export. */
const INTERNAL_NAMES = [
  // Wording that the CLI shares with reports and messages.
  ...[
    "describeAmendment",
    "formatLibraryCommand",
    "describeQuote",
    "describeSpendEstimate",
    "formatJointTitle",
    "LOCK_FILE",
    "listResultsFolders",
    "formatRunName",
  ],
  ...["formatOverview", "formatParagraphs", "formatScrubCounts", "describeUncarried", "describeNotTaken"],
  ...["describeAffected", "listReasons", "refuseUnamended"],
  // Saying that a run is not in the folder that was chosen by default, and wording a progress line.
  ...["createRunFinder", "hasSkill"],
  // Asking for consent, which a program that calls the API has given already.
  ...["dropAgreedGrants", "listGrantsToConfirm", "listProposerGrants", "saveAgreedGrants"],
  // Ending on Ctrl-C, and hiding the queue's password.
  ...["INTERRUPTED", "wasInterrupted", "parseQueueAddress", "QUEUE_VARIABLE"],
];

/** Lists the values that a file imports. A module that is taken whole has the name `*`. */
function listImports(file) {
  const found = [];
  const add = (specifier, elements) => {
    if (!specifier.text?.startsWith(".")) return;
    const names = elements?.filter((one) => !one.isTypeOnly).map((one) => (one.propertyName ?? one.name ?? one).text);
    for (const name of names ?? ["*"]) found.push({ file, name, from: join(dirname(file), specifier.text) });
  };
  const visit = (node) => {
    if (ts.isImportDeclaration(node) && !node.importClause?.isTypeOnly)
      add(node.moduleSpecifier, node.importClause?.namedBindings?.elements);
    if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) {
      // The two forms are `const { a, b } = await import(...)` and `(await import(...)).a`.
      const use = node.parent.parent;
      add(node.arguments[0], ts.isPropertyAccessExpression(use.parent) ? [use.parent.name] : use.name?.elements);
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, ts.sys.readFile(file), ts.ScriptTarget.Latest, true));
  return found;
}

const imports = readdirSync(CLI, { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .flatMap((path) => listImports(join(CLI, path)))
  .filter(({ from }) => !from.startsWith(`${CLI}/`) && !HELPER_MODULES.includes(basename(from, ".ts")));

test("the CLI uses only the public API, the helper modules and the listed names", () => {
  const internal = imports.filter(({ name }) => !(name in api)).map(({ name }) => name);
  expect(new Set(internal)).toEqual(new Set(INTERNAL_NAMES));
});

test("the CLI takes only types from index.ts", () => {
  expect(imports.filter(({ from }) => from === join(ROOT, "src/index.ts"))).toEqual([]);
});
