import { InputError } from "../model/errors.ts";
import { readUsage } from "../usage/index.ts";
import { renderUsage } from "../usage/terminal.ts";
import { answer, hasColour, json } from "./output.ts";

interface UsageFlags {
  since?: string;
  project?: string;
  host?: string[];
  asCase?: boolean;
  json?: boolean;
}

export async function usage(paths: string[], flags: UsageFlags): Promise<void> {
  const { since, project, host: hosts } = flags;
  if (!flags.asCase) {
    const report = readUsage(paths, { since, project, hosts });
    return answer(flags.json ? json(report) : renderUsage(report, { colour: hasColour(process.stdout) }));
  }
  if (since || project || hosts)
    throw new InputError({
      place: "--as-case",
      message: "takes one session, so leave out --since, --project and --host.",
    });
  const { caseFromSession, renderCase } = await import("../usage/as-case.ts");
  const draft = caseFromSession(paths);
  answer(flags.json ? json(draft) : renderCase(draft));
}
