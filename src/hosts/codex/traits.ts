import type { SkillTraits } from "../skill-traits.ts";
import { codexHome } from "./login.ts";

const ROOTS = [".agents/skills", ".codex/skills"];

/** As 0.177.3 behaves. */
export const traits: SkillTraits = {
  roots: { home: ROOTS, project: ROOTS },
  moved: (user) => ({ ".codex": codexHome(user) }),
  depth: "everywhere",
  linkedFile: false,
  parser: {
    skips: [],
    forgives: ["colon", "indicator"],
    requires: ["frontmatter", "description"],
    fallback: null,
    types: { description: ["string", "number", "boolean"] },
    names: /^.{0,64}$/su,
    otherEncodings: "dropped",
    hugeFiles: true,
  },
  limit: { most: 1024, unit: "characters", beyond: "cut" },
  hiddenBy: "policy.allow_implicit_invocation: false in agents/openai.yaml",
  gatesOnPaths: false,
  placeholder: null,
  // Its feature omit_skill_descriptions is on by default.
  namesOnly: true,
  // 2% of a context of 272,000 tokens, at four characters each.
  budget: 21_400,
  entryCost: (name) => 2 * name.length + 25,
  overflow: "dropped",
  clash: { by: "name", winner: "both", tie: "first" },
  rivals: ["imagegen", "openai-docs", "skill-creator", "skill-installer"],
  replaceable: [],
  plugins: {
    manifests: [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"],
    marketplaces: [".agents/plugins/marketplace.json", ".claude-plugin/marketplace.json"],
    needsManifest: true,
    rootSkill: false,
    followsLinks: false,
    refuses: [],
  },
};
