// Reads a case's `history_file`. A host cannot be handed another's transcript, so only the user's side of it is kept.
import { resolve } from "node:path";
import { contentText, fields, list } from "../../../util/json.ts";
import { isFile } from "../../../util/paths.ts";
import type { Suite } from "../suite.ts";
import type { CaseFiles } from "./case-files.ts";

/** Claude Code writes these into the user's side of a transcript. */
const NOT_SAID = /^(<(local-command-|system-reminder|task-notification|bash-)|\[Request interrupted)/;

/** Returns what the user said before the case's prompt. */
export function readHistory({ id, folder, settings, place }: CaseFiles, suite: Suite): string[] {
  const { history_file: given } = settings;
  if (!given) return [];
  const [path, at] = [resolve(folder, given), place("history_file")];
  if (!isFile(path)) return suite.refuse(at, `${given} is not a file (looked for ${path}). Check the path.`) ?? [];
  suite.withheld.add(path);
  suite.filesRead.add(path);
  const lines = suite.parseFile(path);
  const said = list(lines?.value).flatMap((line) => {
    const { type, message = line, isMeta, isSidechain, isCompactSummary } = fields(line);
    const { role = type, content } = fields(message);
    const words = role === "user" && !isMeta && !isSidechain && !isCompactSummary ? contentText(content).trim() : "";
    const [, command] = /<command-name>(.*?)<\/command-name>/s.exec(words) ?? [];
    if (command) return `${command} ${/<command-args>(.*?)<\/command-args>/s.exec(words)?.[1] ?? ""}`.trim();
    return words === "" || NOT_SAID.test(words) ? [] : words;
  });
  const differs = `the agent's side of ${given}. The user's messages are said again, with the prompt last, and the agent answers each anew. So the prompt may not fit what it said, and checks see the whole conversation.`;
  if (said.length > 0) suite.lose(at, differs, id);
  else
    suite.lose(
      at,
      `the earlier turns in ${given}, which has no message of the user's: the run starts without.`,
      id,
      true,
    );
  return said;
}
