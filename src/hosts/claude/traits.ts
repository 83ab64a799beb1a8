import { join } from "node:path";
import type { SkillTraits } from "../skill-traits.ts";
import { folder } from "./login.ts";

/** As 2.1.358 behaves. */
export const traits: SkillTraits = {
  roots: { home: [".claude/skills"], project: [".claude/skills"] },
  moved: (user) => ({ ".claude": folder(user) }),
  depth: "flat",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    forgives: ["colon", "indicator", "asterisk", "duplicate-key", "tab"],
    requires: [],
    fallback: "line",
    types: {},
    otherEncodings: "garbled",
    hugeFiles: false,
  },
  limit: { most: 1536, unit: "characters", beyond: "cut" },
  addition: "when_to_use",
  gatesOnPaths: true,
  // It leaves $1.50 and awk's '{print $1}' alone.
  placeholder: /\$\d+(?![\w}]|[.,]\d)/,
  namesOnly: false,
  // 30,000 with the default model, of which its own skills take 6,500.
  budget: 23_500,
  entryCost: (name) => name.length + 5,
  overflow: "names",
  clash: { by: "folder", winner: "home", tie: "first" },
  rivals: [],
  replaceable: [
    "claude-api",
    "code-review",
    "dataviz",
    "fewer-permission-prompts",
    "init",
    "keybindings-help",
    "loop",
    "plugin-authoring",
    "run",
    "security-review",
    "simplify",
    "update-config",
    "workflow-authoring",
  ],
  plugins: {
    manifests: [".claude-plugin/plugin.json"],
    marketplaces: [".claude-plugin/marketplace.json"],
    mistakenFolders: [".claude-plugin/skills"],
    needsManifest: false,
    rootSkill: true,
    followsLinks: true,
    refuses: ["undotted-path"],
    inRoots: true,
    cache: (user, { marketplace, name, version }) => join(folder(user), "plugins/cache", marketplace, name, version),
  },
};
