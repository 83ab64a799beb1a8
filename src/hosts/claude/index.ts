// The adapter for Claude Code.
import { HOOK_EVENTS } from "../../model/trial.ts";
import { disablesModelInvocation, invokeBySlash } from "../claude-style-skills.ts";
import type { Host } from "../host.ts";
import { launch, takesSchema } from "./launch.ts";
import { installedSetUp, listed, traits } from "./listing.ts";
import { findLogin, findModelChoice, findRoute, ownHome } from "./login.ts";
import { installedPlugins } from "./plugins.ts";
import { API } from "./provider.ts";
import { condense, reader } from "./reader.ts";
import { ambient, roleHome } from "./role.ts";
import { saved } from "./sessions.ts";
import { dialect } from "./tools.ts";
import { wire } from "./wire.ts";

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  tested: "2.1.358",
  megabytes: 150,
  install: "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code",
  can: { plugins: true, hooks: [...HOOK_EVENTS], mcp: ["stdio", "http"], effort: true, retryAfter: true, images: true },
  knownAs: { promptfoo: ["anthropic:claude-agent-sdk", "anthropic:claude-code"], "plugin-eval": [] },
  // AGENTS.md comes before the last entry, because creating a CLAUDE.md would hide the workspace's AGENTS.md.
  instructions: ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "CLAUDE.md"],
  skills: {
    folder: ".claude/skills",
    builtIn: [],
    listed,
    hidden: disablesModelInvocation,
    invoke: invokeBySlash,
  },
  login: {
    find: findLogin,
    advice:
      "With a subscription, start `claude` once, to log in or to renew the login. Or pass --home own, or run " +
      "`claude setup-token` and export the token as CLAUDE_CODE_OAUTH_TOKEN. With an API key, export ANTHROPIC_API_KEY.",
    route: findRoute,
    providers: [API],
    addressSettings:
      /^env\.(ANTHROPIC_(\w*BASE_URL|UNIX_SOCKET|FOUNDRY_RESOURCE)|CLAUDE_CODE_\w*URL|AWS_ENDPOINT_URL\w*)$/,
  },
  findModelChoice,
  ownHome,
  roleHome,
  ambient,
  installedSetUp,
  installedPlugins,
  takesSchema,
  bareTools: [],
  conversation: { questionTool: true },
  launch,
  reader,
  condense,
  saved,
  reportsCost: true,
  wire,
  dialect,
  traits,
};
