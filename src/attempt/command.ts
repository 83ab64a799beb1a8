import type { Launch } from "../hosts/host.ts";
import { shellWord } from "../model/text.ts";

/** The host's command line. Its set-up steps come first, and one that fails ends the run with the host's own words. */
export function commandOf(program: string, { setup = [], nodeFlags, args }: Launch): string[] {
  const start = nodeFlags && /\.[cm]?js$/.test(program) ? ["/usr/bin/env", "node", ...nodeFlags, program] : [program];
  if (setup.length === 0) return [...start, ...args];
  const steps = setup.map((step) => `"$0" ${step.map(shellWord).join(" ")} </dev/null >&2`);
  return ["/bin/sh", "-c", [...steps, 'exec "$@"'].join(" && "), program, ...start, ...args];
}
