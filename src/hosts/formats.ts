// Hosts' settings files. One that cannot be parsed is empty here: the host itself says what is wrong with it.
import { parse } from "smol-toml";
import { type Fields, fields, parseCommentedJson } from "../model/json.ts";

function tomlIn(source: string): unknown {
  try {
    return parse(source);
  } catch {
    return undefined;
  }
}

/** A TOML or JSON file, by its name. Nothing if it is not valid. */
export const parseSettings = (path: string, source: string): unknown =>
  path.endsWith(".toml") ? tomlIn(source) : parseCommentedJson(source);

export const parseToml = (source: string): Fields => fields(tomlIn(source));
export const parseJsonc = (source: string): Fields => fields(parseCommentedJson(source));
