import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { allHosts } from "../../../src/hosts/registry.ts";

const yes = (value) => (value ? "yes" : "no");
const ROWS = {
  "`host`": ({ name }) => `\`${name}\``,
  "Tested version": ({ tested }) => tested,
  "Shows descriptions": ({ traits }) => yes(!traits.namesOnly),
  "Skill called by name": ({ skills }) => yes(skills.invoke),
  "`plugins`": ({ can }) => yes(can.plugins),
  ...Object.fromEntries(
    ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"].map((event) => [
      `\`${event}\` hook`,
      ({ can }) => yes(can.hooks.includes(event)),
    ]),
  ),
  "`mcp`": ({ can }) => can.mcp.join(", ") || "no",
  "`effort`": ({ can }) => yes(can.effort),
  "[Conversations](conversations.md#on-each-host)": ({ conversation }) => yes(conversation),
  "Question tool": ({ conversation }) => yes(conversation?.questionTool),
  "`home: own`": ({ ownHome }) => yes(ownHome),
  "Always reports a whole run's cost": ({ reportsCost }) => yes(reportsCost),
  "`base_url` speaks": ({ dialect }) => dialect.wire,
  "New instructions go to": ({ instructions }) => `\`${instructions.at(-1)}\``,
};

test("the table in docs/reference/hosts.md is what the adapters declare", () => {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const hosts = allHosts();
  const table = [
    line(["Host", ...hosts.map(({ title }) => title)]),
    line(Array(hosts.length + 1).fill("---")),
    ...Object.entries(ROWS).map(([name, cell]) => line([name, ...hosts.map(cell)])),
  ].join("\n");
  const page = readFileSync(new URL("../../../docs/reference/hosts.md", import.meta.url), "utf8");
  expect(/^\| Host \|.*?(?=\n\n)/ms.exec(page)?.[0]).toBe(table);
});
