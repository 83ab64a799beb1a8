// The addresses that the user has given OpenCode's providers. A key must go on being sent there, and nowhere else.
import { join } from "node:path";
import { fields, text } from "../../model/json.ts";
import { parseJsonc } from "../formats.ts";
import type { Login, Route, User } from "../host.ts";
import { providersOf } from "./login.ts";
import { CONFIG_FILES, configFolder } from "./own-home.ts";

/** The providers whose address can also be set by a variable. */
const VARIABLES: Readonly<Record<string, string>> = { anthropic: "ANTHROPIC_BASE_URL", openai: "OPENAI_BASE_URL" };

export function findRoute(user: User, login: Login | null): Route | null {
  const configs = CONFIG_FILES.map((name) => parseJsonc(user.read(join(configFolder(user), name)) ?? ""));
  const routed = providersOf(login).flatMap((name) => {
    const given = configs.map(({ provider }) => text(fields(fields(fields(provider)[name]).options).baseURL));
    const configured = given.find(Boolean)?.replace(/\{env:(\w+)\}/g, (_, variable) => user.env[variable] ?? "");
    const baseURL = configured || user.env[VARIABLES[name] ?? ""];
    return baseURL ? [{ name, baseURL }] : [];
  });
  // An entry with a `base_url` sends OPENAI_API_KEY, so only that key's address may be named there.
  const openai = routed.find(({ name }) => name === "openai");
  const main = openai ?? routed[0];
  const provider = Object.fromEntries(routed.map(({ name, baseURL }) => [name, { options: { baseURL } }]));
  return main ? { address: main.baseURL, settings: { provider }, ...(!openai && { isBaseUrl: false }) } : null;
}
