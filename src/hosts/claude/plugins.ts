// Where Claude Code (2.1.358) keeps the plugins that the user has installed.
import { fields, text } from "../../util/json.ts";
import { realPath } from "../../util/paths.ts";
import { type InstalledPlugin, parsePluginId, type User } from "../user.ts";
import { readConfig, readProjectConfigs } from "./login.ts";

export function installedPlugins(user: User, project: string): InstalledPlugin[] {
  const own = fields(readConfig(user).enabledPlugins);
  const [shared, local] = readProjectConfigs(user, project).map(({ enabledPlugins }) => fields(enabledPlugins));
  const enabled = { ...own, ...shared, ...local };
  const marketplaces = readConfig(user, "plugins/known_marketplaces.json");
  return Object.entries(fields(readConfig(user, "plugins/installed_plugins.json").plugins)).flatMap(([id, all]) => {
    const installs = [all].flat().map(fields);
    const install =
      installs.find(({ projectPath }) => text(projectPath) && realPath(text(projectPath)) === realPath(project)) ??
      installs.find(({ projectPath }) => !projectPath);
    if (!enabled[id] || !install || !text(install.installPath)) return [];
    const { name, marketplace } = parsePluginId(id);
    const known = fields(marketplaces[marketplace]);
    const folder = text(known.installLocation);
    return {
      name,
      folder: text(install.installPath),
      ...(folder && { marketplace: { folder, isLive: fields(known.source).source === "directory" } }),
      // The host is started in another folder, and with none of a project's plugins.
      isOpened: Boolean(own[id]) && !install.projectPath,
    };
  });
}
