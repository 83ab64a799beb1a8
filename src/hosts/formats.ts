// Parses hosts' settings files. One that is not valid counts as empty, since the host itself says what is wrong with it.
import { getNodeValue, type ParseError, parseTree } from "jsonc-parser";
import { parse } from "smol-toml";
import { type Fields, fields } from "../model/json.ts";

/** Parses TOML, or JSON with comments and trailing commas, by the file's name. Returns undefined if it is not valid. */
export function parseSettings(path: string, source: string): unknown {
  try {
    if (path.endsWith(".toml")) return parse(source);
    const errors: ParseError[] = [];
    const tree = parseTree(source.replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
    // The library's own `parse` would hide a key named `__proto__`. The clone turns its bare objects into ordinary ones.
    return tree && errors.length === 0 ? structuredClone(getNodeValue(tree)) : undefined;
  } catch {
    return undefined;
  }
}

export const parseToml = (source: string): Fields => fields(parseSettings(".toml", source));
export const parseJsonc = (source: string): Fields => fields(parseSettings(".jsonc", source));
