import type { SkillTraits } from "../skill-traits.ts";
import { configFolder } from "./own-home.ts";

const SHARED = [".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"];

/** As 1.19.5 behaves. */
export const traits: SkillTraits = {
  roots: { home: [".config/opencode/skills", ".config/opencode/skill", ...SHARED], project: SHARED },
  moved: (user) => ({ ".config/opencode": configFolder(user) }),
  depth: "everywhere",
  linkedFile: true,
  parser: {
    skips: ["bom"],
    forgives: ["colon", "wrapped-colon", "tab"],
    requires: ["frontmatter", "name", "description"],
    fallback: null,
    types: { name: ["string"], description: ["string"] },
    otherEncodings: "garbled",
    hugeFiles: true,
  },
  limit: null,
  gatesOnPaths: false,
  placeholder: /\$\d+/,
  namesOnly: false,
  budget: null,
  entryCost: (name) => 2 * name.length + 130,
  overflow: "names",
  clash: { by: "name", winner: "any", tie: "first" },
  rivals: [],
  replaceable: ["customize-opencode"],
  // Its plugins are JavaScript modules.
  plugins: null,
};
