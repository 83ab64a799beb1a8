// Reconstructs what a file held when a command ran, from the run's first and last workspace and the writes that its
// calls show.

import { posix } from "node:path";
import { listScriptSteps } from "../../shell/index.ts";
import { type FileEntry, findTreeFile, type Tree } from "../../snapshot/tree.ts";
import type { Call } from "../../trace/trace.ts";
import { decodeText, findBinaryKind } from "../../util/encoding.ts";
import { fields, text } from "../../util/json.ts";
import { distinct, groupByValue } from "../../util/lists.ts";
import { listStrings } from "../../wire/content.ts";
import type { CallPlace } from "../calls/commands.ts";
import { type CheckContext, listCalls } from "../context.ts";

/** A point in a run: a call's position in the run, and a step's position in that call. */
export type Time = readonly [call: number, step: number];

interface Write {
  path: string;
  time: Time;
  /** The text that was written, or null if the call does not show it, as with a download. */
  text: string | null;
  /** The text is all that the file then held. */
  isWhole: boolean;
}

export interface FileContent {
  /** If `knowledge` is `certain`, the file held exactly the one text here. Otherwise it held any mix of these. */
  texts: string[];
  /** With `partial`, the file may also have held text that the evidence lacks. */
  knowledge: "certain" | "possible" | "partial";
  /** Whether the agent wrote or changed the file. */
  isByAgent: boolean;
}

export class FileHistory {
  readonly #run: CheckContext;
  readonly #writes: Map<string, Write[]>;

  constructor(run: CheckContext, getPlace: (call: Call) => CallPlace) {
    this.#run = run;
    const writes = listCalls(run.trace).flatMap(({ call }, index) => listWrites(call, index, getPlace(call).folders));
    this.#writes = groupByValue(writes, ({ path }) => this.resolve(path));
  }

  /** Makes a path absolute. A `~` in the middle comes from a `cd ~/folder` in an earlier call. */
  resolve(path: string): string {
    const { home, workspace } = this.#run.places;
    return posix.resolve(
      workspace,
      path.replace(/^(.*\/)?~(?=\/|$)/, () => home),
    );
  }

  /** Lists the files that the agent wrote before `time`, or at a time that is not known. */
  listWritten(time: Time): string[] {
    const edited = this.#run.change().edits.map(({ path }) => this.resolve(path));
    const isLater = (path: string): boolean => this.#writes.get(path)?.every((one) => !isBefore(one, time)) ?? false;
    return distinct([...this.#writes.keys(), ...edited]).filter((path) => !isLater(path));
  }

  /** Lists every file of this name in the workspace, the home or the agent's writes, outside installed packages. */
  listNamed(name: string): string[] {
    const { places, change, home } = this.#run;
    const inTree = ({ entries }: Tree, root: string): string[] =>
      entries.flatMap(({ path }) => (posix.basename(path) === name ? `${root}/${path}` : []));
    const written = [...this.#writes.keys()].filter((path) => posix.basename(path) === name);
    const paths = [...inTree(change().final, places.workspace), ...inTree(home(), places.home), ...written];
    return distinct(paths).filter((path) => !isInstalled(path));
  }

  /** Returns null if the evidence shows no such file at that time. */
  read(given: string, time: Time): FileContent | null {
    const path = this.resolve(given);
    const writes = this.#writes.get(path) ?? [];
    const earlier = writes.filter((write) => isBefore(write, time));
    const isWrittenLater = earlier.length < writes.length;
    const { first, last, isLost } = this.#readStored(path);
    const isByAgent = earlier.length > 0 || (!isWrittenLater && last !== undefined && last !== first);
    const latest = earlier.at(-1);
    if (!latest && first === undefined && (last === undefined || isWrittenLater)) return null;
    const seen = latest ? (latest.isWhole ? latest.text : null) : first;
    const ending = isWrittenLater ? undefined : last;
    // If the last known text differs from the final one, a program changed the file, and nothing shows whether that was
    // before or after the command.
    const versions = distinct([seen, ending].flatMap((one) => (typeof one === "string" ? one.trimEnd() : [])));
    if (versions.length > 0 && !isLost) {
      const isCertain = versions.length === 1 && seen !== undefined;
      return { texts: versions, knowledge: isCertain ? "certain" : "possible", isByAgent };
    }
    const texts = [first, last, ...earlier.map((write) => write.text)].flatMap((one) => one ?? []);
    const isPartial = isLost || earlier.some((write) => write.text === null);
    return { texts, knowledge: isPartial ? "partial" : "possible", isByAgent };
  }

  #readStored(path: string): { first?: string; last?: string; isLost?: boolean } {
    const { places, change, home } = this.#run;
    if (path.startsWith(`${places.workspace}/`)) {
      const { start, final, lost } = change();
      const name = path.slice(places.workspace.length + 1);
      return {
        first: readCode(findTreeFile(start, name)),
        last: readCode(findTreeFile(final, name)),
        isLost: lost.includes(name),
      };
    }
    const own = path.startsWith(`${places.home}/`) && findTreeFile(home(), path.slice(places.home.length + 1));
    if (own) return { first: readCode(own) };
    // A host may run its own copy of a plugin, whose files have the same paths inside the skill.
    const name = this.#run.paths.listPathAliases(path).at(-1);
    const isSame = (entry: { path: string }): boolean =>
      this.#run.paths.listPathAliases(`${places.home}/${entry.path}`).at(-1) === name;
    const original = name ? home().entries.find(isSame) : undefined;
    return { first: readCode(original && findTreeFile(home(), original.path)) };
  }
}

/**
 * Whether a path lies among installed packages. Their programs are trusted to do what their names say, and are not
 * searched.
 */
export function isInstalled(path: string): boolean {
  return /\/(node_modules|\.?venv|site-packages)\//.test(path);
}

function isBefore({ time: [call, step] }: Write, [otherCall, otherStep]: Time): boolean {
  return call < otherCall || (call === otherCall && step < otherStep);
}

/** Returns a file's source code, which is empty for a compiled program. */
function readCode(file: FileEntry | undefined): string | undefined {
  const bytes = file?.read();
  return bytes && (findBinaryKind(bytes) ? "" : decodeText(bytes));
}

function listWrites({ action, input, outcome }: Call, index: number, folders: readonly string[]): Write[] {
  if (outcome === "denied") return [];
  if (action.kind === "edit" && outcome !== "failed")
    return action.paths.map((path) => {
      const whole = findWholeText(input, path);
      const pieces = fields(input).changes ? null : listStrings(input).join("\n") || null;
      return { path, time: [index, 0], text: whole ?? pieces, isWhole: whole !== undefined };
    });
  if (action.kind !== "shell") return [];
  return folders.flatMap((cwd) =>
    listScriptSteps(action.command, cwd).flatMap((step, at): Write[] => {
      if (step.kind !== "write") return [];
      // If the call may have begun in several folders, a relative path may name another file.
      const isPlaced = folders.length === 1 || action.command.includes(step.path);
      return [{ path: step.path, time: [index, at], text: step.text, isWhole: !step.appends && isPlaced }];
    }),
  );
}

/** Finds the whole text of a new file in the input of a host's write tool or patch. */
function findWholeText(input: unknown, path: string): string | undefined {
  const { content, file_text, changes } = fields(input);
  const given = [content, file_text, fields(fields(changes)[path]).content].find((one) => typeof one === "string");
  if (given !== undefined) return text(given);
  const added = listStrings(input).join("\n").split(`*** Add File: ${path}\n`)[1];
  return added?.split(/^\*\*\* /m)[0]?.replace(/^\+/gm, "");
}
