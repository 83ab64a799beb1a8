// Reads promptfoo's providers. Each names a host, and the skills, plugins and instructions to give it.
import { relative, resolve } from "node:path";
import { OPEN } from "../../../attempt/network-list.ts";
import type { Host } from "../../../hosts/host.ts";
import { allHosts } from "../../../hosts/registry.ts";
import { type Fields, fields, isFields, list, text } from "../../../util/json.ts";
import { groupBy } from "../../../util/lists.ts";
import { isFolder, realPath } from "../../../util/paths.ts";
import { clip, joinSome } from "../../../util/text.ts";
import { isDataFile } from "../../data-file.ts";
import { isSkill, listFolderPaths, listHostSkillFolders, readDeclaredName } from "../locate.ts";
import { getChild, listChildren, type SourceValue, toPlainJson } from "../values.ts";
import type { ConfigFiles } from "./files.ts";
import { catchUnsupported, renderTemplate } from "./template.ts";

export const FORMAT = "promptfoo";

const CARRIED =
  /^(model|effort|model_reasoning_effort|working_dir|setting_sources|skills|plugins|output_format|output_schema|append_system_prompt|network_access_enabled)$/;
/** These keys say how promptfoo starts and watches the host, which does not affect a run here. */
const IRRELEVANT =
  /^(api_?key.*|skip_git_repo_check|enable_streaming|deep_tracing|copy_working_dir|strict_mcp_config|path_to_.*|.*_path_override)$/i;

export interface PromptfooProvider {
  label: string;
  place: string;
  host: string;
  model: string | undefined;
  effort: string | undefined;
  /** `folder`, `skills` and `plugins` are absolute paths. */
  folder: string | undefined;
  skills: string[];
  plugins: string[];
  instructions: string | undefined;
  schema: Fields | undefined;
  isTransformed: boolean;
}

interface WrittenProvider {
  id: string;
  label: string;
  config: Fields;
  part: SourceValue;
}

export function readPromptfooProviders(config: SourceValue, files: ConfigFiles): PromptfooProvider[] {
  const { suite } = files;
  const key = "targets" in fields(config.value) ? "targets" : "providers";
  const written = listChildren(getChild(config, key))
    .flatMap((part) =>
      typeof part.value === "string" && isDataFile(part.value) ? files.follow(part).flatMap(listChildren) : part,
    )
    .map(parseProvider);
  return written.flatMap((one) => {
    const place = one.part.place([]);
    const names = (host: Host): string[] => host.knownAs?.[FORMAT] ?? [];
    const calls = (name: string): boolean => one.id === name || one.id.startsWith(`${name}:`);
    const host = allHosts().find((candidate) => names(candidate).some(calls));
    if (!host) {
      suite.lose(place, `the provider "${clip(one.id, 100)}", which is none of the hosts.`);
      return [];
    }
    const model = one.id.slice((names(host).find(calls) ?? "").length + 1);
    // If one provider sets `setting_sources`, one of the same id that leaves out "project" is its baseline.
    const isOptIn = written.some(({ id, config: own }) => id === one.id && "setting_sources" in own);
    const convert = (): PromptfooProvider => convertProvider(one, host, model, isOptIn, files);
    return catchUnsupported(convert, (what) => suite.lose(place, `a provider with ${what}`)) ?? [];
  });
}

function parseProvider(part: SourceValue): WrittenProvider {
  const value = toPlainJson(part.value);
  // A provider may also be written `- ID: { config }`.
  const [key = ""] = isFields(value) && !("id" in value) ? Object.keys(value) : [];
  const own = fields(key ? fields(value)[key] : value);
  const id = key || text(own.id ?? value);
  return { id, label: text(own.label), config: fields(own.config), part: key ? getChild(part, key) : part };
}

function convertProvider(
  { label, config, part }: WrittenProvider,
  host: Host,
  model: string,
  isOptIn: boolean,
  files: ConfigFiles,
): PromptfooProvider {
  const { suite } = files;
  const at = (key: string): string => part.place(["config", key]);
  const lose = (key: string, what: string): void => suite.lose(at(key), what);
  const fillSetting = (key: string, value = config[key]): string | undefined => {
    for (const [name] of text(value).matchAll(/(?<=\{\{[^}]*\benv\.)\w+/g))
      if (!(name in files.env)) lose(key, `the variable ${name}: your environment is not read.`);
    return renderTemplate(text(value), { env: files.env }) || undefined;
  };
  const resolveFolder = (key: string, given: string): string => {
    const path = resolve(files.base, given);
    if (!isFolder(path)) suite.refuse(at(key), `${given} is not a folder (looked for ${path}). Check the path.`);
    return path;
  };
  const lost = Object.keys(config).filter((key) => !CARRIED.test(key) && !IRRELEVANT.test(key));
  if (lost[0])
    lose(
      lost[0],
      `the provider's ${joinSome(lost, 20)}: the agent has all its tools, in the sandbox, until its timeout.`,
    );
  for (const key of Object.keys(fields(part.value)).filter((one) => !/^(id|label|config)$/.test(one)))
    suite.lose(part.place([key]), `the provider's "${clip(key, 60)}".`);
  if (config.append_system_prompt)
    lose("append_system_prompt", '"append_system_prompt" as a system prompt: it goes into the instruction file.');
  if (config.network_access_enabled === true) suite.allowNetwork(OPEN, at("network_access_enabled"));
  for (const domain of list(fields(fields(config.sandbox).network).allowedDomains))
    suite.allowNetwork(text(domain), at("sandbox"));
  for (const key of ["custom_allowed_tools", "append_allowed_tools"]) suite.allowFetchedDomains(config[key], at(key));

  const given = fillSetting("working_dir");
  const folder = given && resolveFolder("working_dir", given);
  const plugins = list(config.plugins).map((one) =>
    resolveFolder("plugins", fillSetting("plugins", fields(one).path ?? one) ?? "."),
  );
  const isOff = (isOptIn && !list(config.setting_sources).includes("project")) || fields(config.tools).skill === false;
  const { skills: chosen } = config;
  if (Array.isArray(chosen) && plugins.length > 0)
    lose("skills", "the choice among a plugin's skills: all of them are installed.");
  const installed = folder && !isOff ? listInstalledSkills(folder, host.skills.folder) : [];
  const schema = fields(config.output_format).schema ?? config.output_schema;
  return {
    label,
    place: part.place([]),
    host: host.name,
    model: fillSetting("model") ?? (model || undefined),
    effort: fillSetting("effort") ?? fillSetting("model_reasoning_effort"),
    folder,
    skills: installed.filter((skill) => !Array.isArray(chosen) || chosen.includes(readDeclaredName(skill))),
    plugins,
    isTransformed: Boolean(fields(part.value).transform),
    instructions: fillSetting("append_system_prompt"),
    schema: schema ? fields(typeof schema === "string" ? files.value(schema, at("output_schema")) : schema) : undefined,
  };
}

/** Lists a project's installed skills. Of two with the same name, the one in the host's `own` folder is kept. */
function listInstalledSkills(project: string, own: string): string[] {
  const isOwn = (folder: string): number => Number(relative(project, folder) === own);
  const skills = listHostSkillFolders(project)
    .sort((a, b) => isOwn(b) - isOwn(a))
    .flatMap(listFolderPaths)
    .filter(isSkill);
  return [...groupBy(skills, readDeclaredName).values()].map(([first]) => realPath(first)).sort();
}
