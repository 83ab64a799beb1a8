// What would tell a judge, or a person, which arm a run was in.

import { allHosts } from "../../hosts/registry.ts";
import { distinct } from "../../model/lists.ts";
import { literally } from "../../model/text.ts";
import type { Arm, Case } from "../../model/trial.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { type FileEntry, fileAt, filesOf, type Tree, textOf, treeOf } from "../../snapshot/tree.ts";
import { Finder, fingerprint, reduce, without } from "../../trace/fingerprint.ts";

/** Matches nothing if there are no words. */
const anyOf = (words: readonly string[]): string => `(?:${words.map(literally).join("|") || "(?!)"})`;
/** As `cat -n`, `grep -n` and hosts' read tools put it before a line. */
const LINE_NUMBER = /^\s*(?:[^\s:]+[:-](?=\d))?L?\d+[\t:→|-]/;

/** Knows one arm's equipment by its paths and by its text. */
export class Blindfold {
  /** The case's own workspace, which every arm has. */
  readonly shared: Tree;
  readonly #paths: RegExp;
  readonly #listed: RegExp;
  readonly #skillPaths: RegExp;
  readonly #skillNames: RegExp;
  readonly #lines: ReadonlySet<string>;
  readonly #finder: Finder;

  /** Names come from all the arms, so that a baseline's search for a skill is hidden as its reading is. */
  constructor(one: Case, arm: Arm, arms: readonly Arm[], inputs: Inputs) {
    this.shared = treeOf(one.workspace.flatMap((hash) => inputs.get(hash).entries));
    const filesIn = (hashes: readonly string[]): FileEntry[] => hashes.flatMap((hash) => filesOf(inputs.get(hash)));
    const installed = arms.flatMap(({ skills, plugins, ambient = [] }) => [...skills, ...plugins, ...ambient]);
    const markets = arms.flatMap(({ plugins }) => plugins.map(({ marketplace }) => marketplace?.name));
    const names = anyOf(distinct([one.skill?.name, ...markets, ...installed.map(({ name }) => name)]));
    const overlay = filesIn(arm.files);
    const added = overlay.map(({ path }) => path).filter((path) => !fileAt(this.shared, path));
    const hostPaths = allHosts().flatMap(({ instructions, skills }) => [...instructions, skills.folder]);
    const roots = [...hostPaths, ...added].map((path) => path.split("/")[0] ?? "");
    const foreign = distinct(roots).filter((root) => !this.shared.entries.some(({ path }) => path === root));

    const skillPath = `(?:skills?|plugins)/${names}(?![\\w-])|(?<![\\w-])${names}/SKILL\\.md`;
    const dotted = foreign.filter((root) => root.startsWith("."));
    const whole = `(?<![\\w.-])(?:${anyOf([...hostPaths, ...dotted])}/?(?![\\w/-]|\\.\\w)|${anyOf(added)}(?![\\w-]))`;
    this.#paths = new RegExp(`${skillPath}|${whole}|(?:~|HOME\\}?|/home)/\\.[\\w/-]{1,40}/skills?\\b`);
    this.#listed = new RegExp(`(?:^|\\s|\\./)${anyOf(foreign)}/?$`);
    this.#skillPaths = new RegExp(`(?<![\\w~$./-])[\\w~$./-]{0,200}(?:${skillPath})(?:[\\w./-]*\\w)?`, "g");
    const named = `[\`"'*]{0,2}[/$]?(?:[\\w-]{1,64}:)?${names}[\`"'*]{0,2}`;
    this.#skillNames = new RegExp(`(?<![\\w-])(?:${named} skill|skill:? ${named})(?![\\w-])`, "gi");

    const equipment = filesIn(
      distinct([...arm.skills, ...arm.plugins, ...(arm.ambient ?? [])].map(({ input }) => input)),
    );
    const given = distinct([arm.prompt_prefix, arm.instructions, ...[...equipment, ...overlay].map(textOf)]).join("\n");
    // An overlay may differ from the file that it replaces by a line or two.
    const replaced = overlay.flatMap(({ path }) => fileAt(this.shared, path) ?? []);
    const common = [one.prompt, ...replaced.map(textOf)].join("\n");
    const [commonLines, commonPieces] = [new Set(common.split("\n").map(reduce)), fingerprint(common).pieces];
    this.#lines = new Set([
      "",
      ...given
        .split("\n")
        .map(reduce)
        .filter((line) => !commonLines.has(line)),
    ]);
    const print = without(fingerprint(given), (piece) => commonPieces.has(piece));
    this.#finder = new Finder(print && !print.short ? [print] : []);
  }

  /** Whether it names a skill's folder, an instruction file, or a file that the arm adds. */
  names(source: string): boolean {
    return this.#paths.test(source);
  }

  /** As `names`, for a line of output. A folder such as `docs` is a plain word, unless a listing ends on it. */
  lists(line: string): boolean {
    return this.names(line) || this.#listed.test(line);
  }

  /** A skill that the case's own workspace holds may be the very thing that the agent is to work on. */
  isInSkill(path: string): boolean {
    return path.search(this.#skillPaths) >= 0 && !fileAt(this.shared, path);
  }

  /** Whether it holds a line of the arm's that would not turn up by chance. */
  quotes(source: string): boolean {
    return this.#finder.find(source).size > 0;
  }

  /** Whether the line is the arm's. In a text that is known to hold the arm's, short lines and rules count too. */
  isGiven(line: string): boolean {
    return this.quotes(line) || [line, line.replace(LINE_NUMBER, "")].some((one) => this.#lines.has(reduce(one)));
  }

  /** The agent's own words stay, even those that it copied from a template: they are the work. Only names go. */
  masked(words: string): string {
    return words.replace(this.#skillPaths, "[path]").replace(this.#skillNames, "[name]");
  }
}
