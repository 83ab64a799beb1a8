import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Host } from "../hosts/host.ts";
import { allHosts, registerHost } from "../hosts/registry.ts";
import { errorMessage, InputError } from "../model/errors.ts";
import { fields } from "../model/json.ts";

const isHost = (value: unknown): value is Host =>
  typeof fields(value).name === "string" && typeof fields(value).launch === "function";

/** Registers each host that these modules export. */
export async function loadAdapters(files: readonly string[]): Promise<void> {
  for (const file of files) {
    const exported: object = await import(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
      throw new InputError({ place: file, message: `cannot be loaded as an adapter: ${errorMessage(error)}` });
    });
    const hosts = Object.values(exported).filter(isHost);
    if (hosts.length === 0) throw new InputError({ place: file, message: "exports no host. See docs/hosts.md." });
    for (const host of hosts) if (!allHosts().includes(host)) registerHost(host);
  }
}
