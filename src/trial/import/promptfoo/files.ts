// Reads the files that a promptfoo configuration names with `file://`. A script is never run.
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { type Fields, fields } from "../../../util/json.ts";
import { isFile, isFolder } from "../../../util/paths.ts";
import { clip } from "../../../util/text.ts";
import { isDataFile } from "../../data-file.ts";
import type { Suite } from "../suite.ts";
import { getChild, type SourceValue, toPlainJson } from "../values.ts";
import { Unsupported } from "./template.ts";

const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|go)(:[\w.]+)?$/i;
const NOT_TEXT = /\.(png|jpe?g|gif|webp|pdf|mp[34]|wav|xlsx?)(#.*)?$/i;

export const isReference = (value: unknown): value is string => typeof value === "string" && /^file:\/\//.test(value);

export class ConfigFiles {
  readonly base: string;
  readonly suite: Suite;
  /** The configuration's own `env`. The user's is not read, since a key in a prompt would reach the results. */
  readonly env: Fields;
  readonly #config: SourceValue;

  constructor(base: string, config: SourceValue, suite: Suite) {
    this.base = base;
    this.suite = suite;
    this.env = fields(toPlainJson(fields(config.value).env));
    this.#config = config;
  }

  /** Lists the files that a path or a glob names. Throws an Unsupported for what would have to be run or fetched. */
  paths(reference: string, place: string, from = this.base): string[] {
    const given = reference.replace(/^file:\/\//, "");
    if (SCRIPT.test(given) || NOT_TEXT.test(given) || /^(\w+:\/\/|exec:|package:)/.test(given))
      throw new Unsupported(`${clip(reference, 200)}, which is not a file of plain text or data.`);
    const exact = [from, this.base].map((folder) => resolve(folder, given)).find(isFile);
    if (exact) return [exact];
    const { base, glob } = picomatch.scan(given);
    const folder = resolve(from, base);
    const names = glob && isFolder(folder) ? readdirSync(folder, { recursive: /\*\*|\//.test(glob) }).map(String) : [];
    const found = names.filter((name) => picomatch.isMatch(name, glob) && isFile(join(folder, name)));
    if (found.length === 0)
      this.suite.refuse(place, `${given} ${glob ? "matches no file" : "is not a file"} in ${from}. Check the path.`);
    return found.sort().map((name) => join(folder, name));
  }

  text(path: string): string {
    this.suite.filesRead.add(path);
    return this.suite.readText(path) ?? "";
  }

  data(path: string): SourceValue | null {
    this.suite.filesRead.add(path);
    return this.suite.parseFile(path);
  }

  /** Reads the value of a variable or an assertion. A glob that matches several files gives a list. */
  value(reference: string, place: string, from?: string): unknown {
    const values = this.paths(reference, place, from).map((path) =>
      isDataFile(path) ? toPlainJson(this.data(path)?.value) : this.text(path).trim(),
    );
    return values.length > 1 ? values : values[0];
  }

  /** Resolves a part that is a `$ref` into the configuration, or the path of a data file, which is then withheld. */
  follow(part: SourceValue, from?: string): SourceValue[] {
    const { value, place } = part;
    const { $ref: pointer } = fields(value);
    if (typeof pointer === "string") {
      const target = pointer.split("/").slice(1).reduce(getChild, this.#config);
      if (pointer.startsWith("#/") && target.value !== undefined) return [target];
      throw new Unsupported(`"$ref: ${clip(pointer, 200)}", which is not a place in this file.`);
    }
    if (typeof value !== "string" || !(isReference(value) || isDataFile(value))) return [part];
    const paths = this.paths(value, place([]), from);
    for (const path of paths) this.suite.withheld.add(path);
    return paths.flatMap((path) => this.data(path) ?? []);
  }

  /** Withholds an assertion's file, which holds the answers even if it is a script that is not run. */
  withhold(reference: string): void {
    const path = resolve(this.base, reference.replace(/^file:\/\/|:[\w.]+$/g, ""));
    if (isFile(path)) this.suite.withheld.add(path);
  }
}
