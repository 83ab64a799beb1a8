// The `--adapter` flag, by which users add hosts of their own to a command.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { CommandUnknownOpts } from "commander";
import type { Host } from "../index.ts";
import { errorMessage, InputError } from "../util/errors.ts";
import { fields, list, text } from "../util/json.ts";
import { collect } from "./flags.ts";

export const ADAPTER_FLAG = [
  "--adapter <file>",
  "a module that exports a host of your own (repeatable)",
  collect,
] as const;

const isHost = (value: unknown): value is Host =>
  typeof fields(value).name === "string" && typeof fields(value).launch === "function";

/** Registers each host that the command's `--adapter` modules export. It runs before every handler. */
export async function loadAdapters(command: CommandUnknownOpts): Promise<void> {
  for (const file of list(command.opts().adapter).map(text)) {
    const { allHosts, registerHost } = await import("../hosts/registry.ts");
    const exported: object = await import(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
      throw new InputError({ place: file, message: `cannot be loaded as an adapter: ${errorMessage(error)}` });
    });
    const hosts = Object.values(exported).filter(isHost);
    if (hosts.length === 0)
      throw new InputError({ place: file, message: "exports no host. See docs/reference/hosts.md." });
    for (const host of hosts) if (!allHosts().includes(host)) registerHost(host);
  }
}
