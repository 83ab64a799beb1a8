import { checkSkills } from "../check/index.ts";
import { sarifOf } from "../check/sarif.ts";
import { onInterrupt, unlessInterrupted } from "./interrupt.ts";
import { answer, EXIT, hasColour, json } from "./output.ts";

interface CheckFlags {
  ref?: string;
  installed?: boolean;
  static?: boolean;
  strict?: boolean;
  fix?: boolean;
  host?: string[];
  format: "terminal" | "json" | "sarif";
  sarif?: boolean;
  json?: boolean;
  out?: string;
}

export async function check(paths: string[], flags: CheckFlags): Promise<void> {
  const { ref, installed, fix, host: hosts, strict, out } = flags;
  // Static rules start nothing, and would not see a signal until they had ended.
  const { signal } = flags.static ? new AbortController() : onInterrupt();
  const checking = checkSkills(paths, { ref, installed, fix, hosts, static: flags.static, signal }).then((report) => {
    signal.throwIfAborted();
    return report;
  });
  const report = await unlessInterrupted(checking, signal, flags);
  if (!report) return;
  const format = flags.json ? "json" : flags.sarif ? "sarif" : flags.format;
  if (format === "terminal") {
    const { renderCheck } = await import("../check/terminal.ts");
    answer(renderCheck(report, { colour: !out && hasColour(process.stdout) }), out);
  } else answer(json(format === "json" ? report : sarifOf(report)), out);
  process.exitCode = report.errors + (strict ? report.warnings : 0) > 0 ? EXIT.failed : EXIT.ok;
}
