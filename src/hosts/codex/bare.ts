import { join } from "node:path";
import { type Fields, fields, mapValues } from "../../model/json.ts";
import { parseToml } from "../formats.ts";
import { DENY_ALL, hooksJson } from "../hooks.ts";
import type { User } from "../host.ts";
import { codexHome } from "./login.ts";

/** Each brings tools or instructions. */
const FEATURES = [
  ...["apps", "browser_use", "computer_use", "goals", "image_generation", "memories", "multi_agent", "multi_agent_v2"],
  ...["plugins", "shell_tool", "sleep_tool", "tool_suggest", "unified_exec", "view_image"],
];

/** No one switch takes the tools away (0.177.3), and some come with the model. A hook refuses those that are left. */
export function bareSettings(user: User | null): Fields {
  const theirs = parseToml(user?.read(join(codexHome(user), "config.toml")) ?? "");
  return {
    ...Object.fromEntries(FEATURES.map((name) => [`features.${name}`, false])),
    "features.hooks": true,
    hooks: hooksJson([DENY_ALL]),
    web_search: "disabled",
    "agents.enabled": false,
    "tools.update_plan.enabled": false,
    "tools.experimental_request_user_input.enabled": false,
    "skills.include_instructions": false,
    "skills.bundled.enabled": false,
    project_doc_max_bytes: 0,
    developer_instructions: "",
    mcp_servers: mapValues(fields(theirs.mcp_servers), () => ({ enabled: false })),
  };
}
