import type { SkillTraits } from "../skill-traits.ts";
import { copilotHome } from "./login.ts";

/** As 1.0.102 behaves. */
export const traits: SkillTraits = {
  roots: {
    home: [".copilot/skills", ".agents/skills"],
    project: [".github/skills", ".agents/skills", ".claude/skills"],
  },
  moved: (user) => ({ ".copilot": copilotHome(user), ...(user.env.COPILOT_HOME && { ".agents": null }) }),
  depth: "categories",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    forgives: [],
    requires: ["frontmatter"],
    fallback: "paragraph",
    types: {
      name: ["string"],
      description: ["string"],
      "argument-hint": ["string"],
      "allowed-tools": ["string", "list"],
      "disable-model-invocation": ["boolean"],
    },
    names: /^[A-Za-z0-9][\w.: -]{0,63}$/,
    otherEncodings: "garbled",
    hugeFiles: false,
  },
  limit: { most: 1024, unit: "characters", beyond: "refused" },
  gatesOnPaths: false,
  placeholder: null,
  namesOnly: false,
  budget: 14_000,
  entryCost: (name) => name.length + 90,
  overflow: "names",
  clash: { by: "name", winner: "project", tie: "first" },
  rivals: [],
  replaceable: ["customize-cloud-agent", "github-pr-media"],
  plugins: {
    manifests: [".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json"],
    marketplaces: [".github/plugin/marketplace.json", ".claude-plugin/marketplace.json"],
    needsManifest: true,
    rootSkill: true,
    followsLinks: true,
    refuses: [],
  },
};
