// Renders the rules of `skilltrial check` from their tables, as blocks of Markdown.
import { HOST_RULES } from "../../src/features/lint/findings.ts";
import { allHosts } from "../../src/hosts/registry.ts";
import { RULES } from "../../src/listing/index.ts";
import { code, escapeText, formatTable } from "./markdown.js";

const formatHosts = (hosts) => (hosts.length === allHosts().length ? "all" : hosts.toSorted().join(", ") || "none");

export function renderRules() {
  return [
    "## Rules that read the files",
    formatTable(
      ["Rule", "Severity", "Hosts", "Fault"],
      RULES.map(({ id, severity, hosts, summary }) => [
        code(id),
        severity,
        formatHosts(hosts),
        `${escapeText(summary)}.`,
      ]),
    ),
    "## Rules that need a real host",
    formatTable(
      ["Rule", "Fault"],
      Object.entries(HOST_RULES).map(([id, summary]) => [code(id), escapeText(summary)]),
    ),
  ];
}
