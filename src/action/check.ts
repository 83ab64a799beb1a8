// The action's `command: check`, which checks the skills and annotates each finding on its line.
import { relative, resolve } from "node:path";
import { listDistinctFindings } from "../features/lint/findings.ts";
import { formatFinding } from "../features/lint/sarif.ts";
import { allHosts, checkSkills, renderCheck } from "../index.ts";
import { escapeMarkdown } from "../report/markdown.ts";
import { findCheckout, isWithin } from "../util/paths.ts";
import { plural } from "../util/text.ts";
import { annotate, log, setOutput } from "./github.ts";
import type { ActionInputs } from "./inputs.ts";
import { installHosts } from "./install.ts";
import type { Outcome } from "./outcome.ts";

export async function checkAndAnnotate(inputs: ActionInputs, signal: AbortSignal): Promise<Outcome> {
  const { paths, hosts, strict } = inputs;
  if (inputs.install) installHosts(hosts ?? [allHosts()[0]?.name ?? ""]);
  const report = await checkSkills(paths, { hosts, signal });
  if (signal.aborted) return { result: "interrupted", summary: [] };
  const text = renderCheck(report, { colour: false });
  log(text);

  const root = findCheckout(process.cwd()) ?? process.cwd();
  for (const finding of listDistinctFindings(report.skills)) {
    const file = resolve(finding.file);
    const place = isWithin(file, root) ? { file: relative(root, file), line: Math.max(1, finding.line) } : {};
    const level = finding.severity === "info" ? "notice" : finding.severity;
    annotate(level, formatFinding(finding), { title: `skilltrial: ${finding.rule}`, ...place });
  }
  const { errors, warnings } = report;
  setOutput("errors", errors);
  setOutput("warnings", warnings);
  const counts = [plural(report.skills.length, "skill"), plural(errors, "error"), plural(warnings, "warning")];
  return {
    result: errors + (strict ? warnings : 0) > 0 ? "failed" : "passed",
    // The code block is indented, since a skill's own text could close a fenced one.
    summary: [`## skilltrial check: ${escapeMarkdown(counts.join(", "))}`, text.trimEnd().replace(/^/gm, "    ")],
  };
}
