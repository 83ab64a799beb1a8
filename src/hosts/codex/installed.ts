import { join } from "node:path";
import { type Fields, fields } from "../../model/json.ts";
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
  };
};
