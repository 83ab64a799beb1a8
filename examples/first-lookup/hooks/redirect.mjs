// Refuses a raw search, and tells the model what to use.
import { readFileSync } from "node:fs";

const { tool_name, tool_input } = JSON.parse(readFileSync(0, "utf8"));
if (tool_name !== "Bash" || /(^|[\s|;&])(grep|rg|find)\s/.test(tool_input.command)) {
  const hookSpecificOutput = {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: "Use the search_code tool of the index server.",
  };
  process.stdout.write(JSON.stringify({ hookSpecificOutput }));
}
