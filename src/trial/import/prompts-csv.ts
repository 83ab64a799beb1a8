// Imports a table of prompts, each marked with whether it should trigger the skill.
import { distinct } from "../../util/lists.ts";
import { isFile, shortPath } from "../../util/paths.ts";
import { hasHeader, isTable, readTable } from "../../util/table.ts";
import { clip, parseBoolean } from "../../util/text.ts";
import { CaseList, toListName } from "./case-list.ts";
import { buildGeneralLoss, type Imported, type ImportOptions } from "./imported.ts";
import { locateSkill } from "./locate.ts";

const COLUMNS = {
  headings: {
    id: ["id", "test_id", "case_id", "name"],
    should_trigger: ["should_trigger", "trigger", "expected_trigger", "should_activate"],
    prompt: ["prompt", "query", "question", "input"],
    category: ["category", "kind", "type", "tag"],
    note: ["note", "notes", "comment", "description"],
  },
  required: ["prompt", "should_trigger"],
} as const;

/** Tells a table of prompts from a table that is an eval's input. */
export const isPromptsCsv = (path: string): boolean => hasHeader(path, COLUMNS);

export function readPromptsCsv(path: string, given: ImportOptions): Imported | null {
  if (!isTable(path) || !isFile(path)) return null;
  const name = shortPath(path);
  const rows = readTable(path, name, COLUMNS);
  const list = new CaseList(path, locateSkill(path, given));
  for (const { place, cells } of rows) {
    const { id, prompt, category } = cells;
    const should = parseBoolean(cells.should_trigger);
    const refuse = (message: string): void => list.mistakes.add({ place, message });
    if (prompt === "") refuse("has no prompt. Write one, or remove the row.");
    else if (should === null) refuse(`should_trigger must be true or false, not "${clip(cells.should_trigger, 40)}".`);
    else {
      const tags = toListName(category) ? { tags: [toListName(category)] } : {};
      list.add({ id: list.reserveId(id, prompt), prompt, should_trigger: should, ...tags }, place);
    }
  }
  // Tools disagree on what other columns mean. These cases have no checks, so ignoring one cannot cause a false pass.
  for (const column of distinct(rows.flatMap(({ others }) => Object.keys(others)))) {
    const what = `The column "${clip(column, 60)}" is not checked: only triggering is measured.`;
    list.uncarried.push(buildGeneralLoss(name, what));
  }
  return list.finish("prompts-csv", name);
}
