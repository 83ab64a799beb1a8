import type { Command } from "commander";
import { repeated } from "../flags.ts";

const WITH_HOSTS = ["run", "plan", "report", "show", "rescore", "worker"];

export function addAdapterFlag(root: Command): void {
  for (const command of root.commands.filter((one) => WITH_HOSTS.includes(one.name()))) {
    command.option("--adapter <file>", "a module that exports a host of your own (repeatable)", repeated);
    command.hook("preAction", async () => {
      const { adapter } = command.opts();
      if (adapter) await (await import("../adapters.ts")).loadAdapters(adapter);
    });
  }
}
