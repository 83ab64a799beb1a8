// Applies text rules to an Office document or a PDF.
import { joinSections, normalizeDocumentText } from "../../documents/document.ts";
import { readDocument } from "../../documents/read.ts";
import type { Assessment } from "../../model/record.ts";
import type { FileEntry } from "../../snapshot/tree.ts";
import { parseJson } from "../../util/json.ts";
import { joinSome } from "../../util/text.ts";
import { failed, unknown } from "../kind.ts";
import type { LocateLine } from "./excerpts.ts";
import { checkText } from "./match.ts";
import type { TextRules } from "./rules.ts";
import { USE_A_COMMAND } from "./unreadable.ts";

/** `what` is the path that the check names, which may be a link to `file`. */
export function checkDocument(what: string, file: FileEntry, rules: TextRules): Assessment {
  const reading = readDocument(file);
  if ("fault" in reading) {
    // If the file is not really such a document, rules that ask for some text fail. Rules that forbid some text stay
    // unknown.
    const isWanted = rules.excludes.length === 0 && (rules.times !== 0 || rules.contains.length > 0);
    const cause = `${what} ${reading.fault}`;
    return reading.isOtherFormat && isWanted ? failed(cause) : unknown(`${cause}. ${USE_A_COMMAND}`);
  }
  const { sections, spellings, gaps } = reading;
  const causes = gaps.map(({ cause }) => cause);
  const [contains = [], excludes = []] = [rules.contains, rules.excludes].map((all) => all.map(normalizeDocumentText));
  const unread = {
    spellings,
    missing:
      gaps.length > 0 ? `${what} ${joinSome(causes, 3)}, and the answer depends on that. ${USE_A_COMMAND}` : null,
    ...(gaps.every(({ isNumeric }) => isNumeric) && { mayHold: mayBeInNumbers }),
  };
  const locate: LocateLine = () => ({ path: what, line: null });
  return checkText(what, joinSections(sections), { ...rules, contains, excludes }, parseJson, unread, locate);
}

const CELL_WORDS = "TRUE FALSE #CALC! #DIV/0! #N/A #NAME? #NULL! #NUM! #REF! #SPILL! #VALUE!";

/** Whether a text could be found once a sheet's numbers are calculated: in one of them, or across cells. */
function mayBeInNumbers(part: string): boolean {
  return /^[\d\s.,:%()/+\-eE\p{Sc}]*$|[\t\n]/u.test(part) || CELL_WORDS.includes(part);
}
