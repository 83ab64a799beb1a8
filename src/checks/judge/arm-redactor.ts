// Recognises what would tell a judge, or a person, which arm a run was in, so that it can be left out of what they see.
import { allHosts } from "../../hosts/registry.ts";
import type { Arm, Case } from "../../model/trial.ts";
import type { Inputs } from "../../snapshot/inputs.ts";
import { buildTree, decodeEntry, type FileEntry, findTreeFile, listTreeFiles, type Tree } from "../../snapshot/tree.ts";
import { fingerprintText, PieceFinder, reduceToLetters, removePieces } from "../../trace/fingerprint.ts";
import { distinct } from "../../util/lists.ts";
import { escapeRegExp } from "../../util/text.ts";

/** Makes a pattern that matches any of the words, or nothing if there are none. */
const matchAnyWord = (words: readonly string[]): string => `(?:${words.map(escapeRegExp).join("|") || "(?!)"})`;
/** Matches a line number as `cat -n`, `grep -n` and hosts' read tools put it before a line. */
const LINE_NUMBER = /^\s*(?:[^\s:]+[:-](?=\d))?L?\d+[\t:→|-]/;

/** Recognises one arm's skills, plugins, instructions and files, by their paths and by their text. */
export class ArmRedactor {
  /** The case's own workspace, which every arm has. */
  readonly shared: Tree;
  readonly #paths: RegExp;
  readonly #listed: RegExp;
  readonly #skillPaths: RegExp;
  readonly #skillNames: RegExp;
  readonly #lines: ReadonlySet<string>;
  readonly #finder: PieceFinder;

  /**
   * Names are taken from all the arms, so that a baseline's search for a skill is hidden just as another arm's reading
   * of it is.
   */
  constructor(one: Case, arm: Arm, arms: readonly Arm[], inputs: Inputs) {
    this.shared = buildTree(one.workspace.flatMap((hash) => inputs.get(hash).entries));
    const filesIn = (hashes: readonly string[]): FileEntry[] =>
      hashes.flatMap((hash) => listTreeFiles(inputs.get(hash)));
    const installed = arms.flatMap(({ skills, plugins, ambient = [] }) => [...skills, ...plugins, ...ambient]);
    const marketplaces = arms.flatMap(({ plugins }) => plugins.map(({ marketplace }) => marketplace?.name));
    const names = matchAnyWord(distinct([one.skill?.name, ...marketplaces, ...installed.map(({ name }) => name)]));
    const overlay = filesIn(arm.files);
    const added = overlay.map(({ path }) => path).filter((path) => !findTreeFile(this.shared, path));
    const hostPaths = allHosts().flatMap(({ instructions, skills }) => [...instructions, skills.folder]);
    const roots = [...hostPaths, ...added].map((path) => path.split("/")[0] ?? "");
    const foreign = distinct(roots).filter((root) => !this.shared.entries.some(({ path }) => path === root));

    const skillPath = `(?:skills?|plugins)/${names}(?![\\w-])|(?<![\\w-])${names}/SKILL\\.md`;
    const dotted = foreign.filter((root) => root.startsWith("."));
    const whole = `(?<![\\w.-])(?:${matchAnyWord([...hostPaths, ...dotted])}/?(?![\\w/-]|\\.\\w)|${matchAnyWord(added)}(?![\\w-]))`;
    this.#paths = new RegExp(`${skillPath}|${whole}|(?:~|HOME\\}?|/home)/\\.[\\w/-]{1,40}/skills?\\b`);
    this.#listed = new RegExp(`(?:^|\\s|\\./)${matchAnyWord(foreign)}/?$`);
    this.#skillPaths = new RegExp(`(?<![\\w~$./-])[\\w~$./-]{0,200}(?:${skillPath})(?:[\\w./-]*\\w)?`, "g");
    const named = `[\`"'*]{0,2}[/$]?(?:[\\w-]{1,64}:)?${names}[\`"'*]{0,2}`;
    this.#skillNames = new RegExp(`(?<![\\w-])(?:${named} skill|skill:? ${named})(?![\\w-])`, "gi");

    const equipment = filesIn(
      distinct([...arm.skills, ...arm.plugins, ...(arm.ambient ?? [])].map(({ input }) => input)),
    );
    const given = distinct([arm.prompt_prefix, arm.instructions, ...[...equipment, ...overlay].map(decodeEntry)]).join(
      "\n",
    );
    // An arm's file may differ from the one that it replaces by only a line or two. The lines that they share do not
    // reveal the arm.
    const replaced = overlay.flatMap(({ path }) => findTreeFile(this.shared, path) ?? []);
    const common = [one.prompt, ...replaced.map(decodeEntry)].join("\n");
    const [commonLines, commonPieces] = [
      new Set(common.split("\n").map(reduceToLetters)),
      fingerprintText(common).pieces,
    ];
    this.#lines = new Set([
      "",
      ...given
        .split("\n")
        .map(reduceToLetters)
        .filter((line) => !commonLines.has(line)),
    ]);
    const fingerprint = removePieces(fingerprintText(given), (piece) => commonPieces.has(piece));
    this.#finder = new PieceFinder(fingerprint && !fingerprint.short ? [fingerprint] : []);
  }

  /** Whether the text names a skill's folder, an instruction file, or a file that the arm adds. */
  mentionsArmPath(source: string): boolean {
    return this.#paths.test(source);
  }

  /**
   * As `mentionsArmPath`, for a line of output. A folder such as `docs` is also a plain word, so it counts only at the
   * end of a line, as in a listing.
   */
  listsArmPath(line: string): boolean {
    return this.mentionsArmPath(line) || this.#listed.test(line);
  }

  /**
   * Whether the path is in an installed skill. A skill in the case's own workspace does not count, since it may be what
   * the agent is to work on.
   */
  isInSkill(path: string): boolean {
    return path.search(this.#skillPaths) >= 0 && !findTreeFile(this.shared, path);
  }

  /** Whether the text holds a passage of the arm's that is too long to turn up by chance. */
  quotesArm(source: string): boolean {
    return this.#finder.find(source).size > 0;
  }

  /**
   * Whether the line is the arm's. Short lines and separators count too, so use this only in a text that is known to
   * hold the arm's.
   */
  isArmLine(line: string): boolean {
    return (
      this.quotesArm(line) || [line, line.replace(LINE_NUMBER, "")].some((one) => this.#lines.has(reduceToLetters(one)))
    );
  }

  /**
   * Replaces the paths and names of skills. The agent's other words stay, even those that it copied from a skill's
   * template, since they are the work to be judged.
   */
  maskSkillNames(words: string): string {
    return words.replace(this.#skillPaths, "[path]").replace(this.#skillNames, "[name]");
  }
}
