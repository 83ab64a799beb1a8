import { join } from "node:path";
import { type Fields, fields, list, text } from "../../model/json.ts";
import { expandHome, realPath } from "../../model/paths.ts";
import { parseToml } from "../formats.ts";
import type { Host } from "../host.ts";
import { codexHome } from "./login.ts";

export const installedSetUp: Host["installedSetUp"] = (user) => {
  const { skills, plugins, marketplaces, model, features } = parseToml(
    user.read(join(codexHome(user), "config.toml")) ?? "",
  );
  const { omit_skill_descriptions } = fields(features);
  const given = (values: Fields): Fields =>
    Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
  return {
    read: [join(codexHome(user), "plugins")],
    settings: given({
      skills,
      plugins,
      marketplaces,
      model,
      features: given({ omit_skill_descriptions, plugins: plugins && true }),
    }),
    findSwitch({ name, folder }) {
      if (fields(skills).include_instructions === false) return { setting: "skills.include_instructions" };
      const file = realPath(join(folder, "SKILL.md"));
      const rule = list(fields(skills).config)
        .map(fields)
        .findLast(
          (one) => one.name === name || (text(one.path) && realPath(expandHome(text(one.path), user.home)) === file),
        );
      return rule?.enabled === false ? { setting: "skills.config" } : null;
    },
  };
};
