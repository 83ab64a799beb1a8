import type { Host } from "../host.ts";
import { dialect } from "./dialect.ts";
import { launch } from "./launch.ts";
import { listed } from "./listing.ts";
import { findLogin, ownHome } from "./login.ts";
import { condense, reader } from "./reader.ts";

export const claude: Host = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  tested: "2.1.358",
  install: "npm install -g @anthropic-ai/claude-code",
  skills: {
    folder: ".claude/skills",
    builtIn: [],
    listed,
    hidden: ({ frontmatter }) => String(frontmatter["disable-model-invocation"]) === "true",
    // Only a leading /name expands.
    invoke: (name, prompt) => `/${name} ${prompt}`.trim(),
  },
  login: {
    find: findLogin,
    advice:
      "With a subscription, run `claude setup-token` and export the token as CLAUDE_CODE_OAUTH_TOKEN, " +
      "or log in to `claude` and pass --home own. With an API key, export ANTHROPIC_API_KEY.",
    addressVariable: "ANTHROPIC_BASE_URL",
  },
  ownHome,
  launch,
  reader,
  condense,
  reportsCost: true,
  dialect,
};
