// Hosts' settings files. One that cannot be parsed is empty here: the host itself says what is wrong with it.
import { parse } from "smol-toml";
import { type Fields, fields, parseCommentedJson } from "../model/json.ts";

export function parseToml(source: string): Fields {
  try {
    return parse(source);
  } catch {
    return {};
  }
}

export const parseJsonc = (source: string): Fields => fields(parseCommentedJson(source));
