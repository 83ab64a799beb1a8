// How pi (1.11.0) finds and lists skills.
import { isWithin, realPath } from "../../util/paths.ts";
import { unescapeXml } from "../../util/text.ts";
import type { Listed } from "../host.ts";
import type { SkillTraits } from "../listing-rules.ts";
import type { User } from "../user.ts";
import { FOLDER, findFolder, readConfig } from "./login.ts";

export const traits: SkillTraits = {
  roots: { home: [`${FOLDER}/skills`, ".agents/skills"], project: [".pi/skills", ".agents/skills"] },
  moved: (user) => ({ [FOLDER]: findFolder(user) }),
  trusts,
  depth: "categories",
  linkedFile: true,
  anyFileName: true,
  parser: {
    skips: ["bom"],
    forgives: [],
    requires: ["frontmatter", "description"],
    fallback: null,
    types: { description: ["string"] },
    otherEncodings: "garbled",
    hugeFiles: true,
  },
  limit: null,
  gatesOnPaths: false,
  placeholder: null,
  namesOnly: false,
  budget: null,
  entryCost: (name) => 2 * name.length + 130,
  overflow: "names",
  clash: { by: "name", winner: "project", tie: "first-folder" },
  rivals: [],
  replaceable: [],
  // pi's own packages have no manifest in common with other hosts' plugins.
  plugins: null,
};

/** The decision that is saved for the nearest folder counts. */
export function trusts(user: User, project: string): boolean {
  const [nearest] = Object.entries(readConfig(user, "trust.json"))
    .filter(([folder, decision]) => typeof decision === "boolean" && isWithin(realPath(project), folder))
    .sort(([a], [b]) => b.length - a.length);
  if (nearest) return nearest[1] === true;
  return readConfig(user, "settings.json").defaultProjectTrust === "always";
}

const ITEM = /^ {2}<skill>\n {4}<name>([^<]*)<\/name>\n {4}<description>([^<]*)<\/description>/gm;

export function listed(request: string): Listed[] {
  // The listing follows the instruction files, which might quote one.
  const system = request.split("\f").find((part) => part.includes("\n<skills>\n")) ?? "";
  const start = system.lastIndexOf("\n<skills>\n");
  const items = start < 0 ? [] : [...system.slice(start).matchAll(ITEM)];
  return items.map(([, name = "", description = ""]) => ({
    name: unescapeXml(name),
    description: unescapeXml(description),
  }));
}
