import type { Command } from "commander";
import { repeated } from "../flags.ts";

export function addAdapterFlag(command: Command): void {
  command.option("--adapter <file>", "a module that exports a host of your own (repeatable)", repeated);
  command.hook("preAction", async () => {
    const { adapter } = command.opts();
    if (adapter) await (await import("../adapters.ts")).loadAdapters(adapter);
  });
}
