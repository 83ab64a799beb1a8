// Hosts' settings files. One that cannot be parsed is empty here: the host itself says what is wrong with it.
import { parse } from "smol-toml";
import { type Fields, fields, parseJson } from "../model/json.ts";

export function parseToml(source: string): Fields {
  try {
    return parse(source);
  } catch {
    return {};
  }
}

/** JSON with comments and trailing commas. */
export function parseJsonc(source: string): Fields {
  const plain = source.replace(/^\ufeff/, "").replace(/("(?:\\.|[^"\\])*")|\/\/[^\n]*|\/\*.*?\*\//gs, "$1");
  return fields(parseJson(plain.replace(/("(?:\\.|[^"\\])*")|,(?=\s*[}\]])/g, "$1")));
}
