import { join } from "node:path";
import { type Fields, fields } from "../../model/json.ts";
import { isWithin, realPath } from "../../model/paths.ts";
import { parseToml } from "../formats.ts";
import type { User } from "../host.ts";
import { type SkillTraits, YAML_FAULTS } from "../skill-traits.ts";
import { grokHome } from "./login.ts";

const ROOTS = [".grok/skills", ".agents/skills", ".claude/skills", ".cursor/skills"];

/** As 1.0.41 behaves. */
export const traits: SkillTraits = {
  roots: { home: ROOTS, project: ROOTS },
  moved: (user) => ({ ".grok": grokHome(user) }),
  trusts,
  depth: "everywhere",
  linkedFile: true,
  parser: {
    skips: ["blank-lines"],
    forgives: [...YAML_FAULTS],
    firstLineOnly: true,
    requires: [],
    fallback: "paragraph",
    types: {},
    names: /^.{0,64}$/su,
    otherEncodings: "dropped",
    hugeFiles: true,
  },
  limit: { most: 400, unit: "bytes", beyond: "cut" },
  gatesOnPaths: true,
  placeholder: /\$\d(?!\d)/,
  namesOnly: false,
  // Two bytes for each token of a context of 200,000.
  budget: 400_000,
  entryCost: (name) => 2 * name.length + 60,
  overflow: "shortened",
  clash: { by: "name", winner: "project", tie: "renamed" },
  rivals: [],
  replaceable: [],
  plugins: {
    manifests: [".grok-plugin/plugin.json", ".claude-plugin/plugin.json"],
    marketplaces: [],
    needsManifest: false,
    rootSkill: false,
    followsLinks: true,
    refuses: ["author-text"],
  },
};

function trusts(user: User, project: string): boolean {
  const read = (name: string): Fields => parseToml(user.read(join(grokHome(user), name)) ?? "");
  const asks = user.env.GROK_FOLDER_TRUST ?? String(fields(read("config.toml").folder_trust).enabled);
  if (asks === "0" || asks === "false") return true;
  const [nearest] = Object.entries(fields(read("trusted_folders.toml").folders))
    .filter(([folder]) => isWithin(realPath(project), realPath(folder)))
    .sort(([a], [b]) => b.length - a.length);
  return fields(nearest?.[1]).trusted === true;
}
