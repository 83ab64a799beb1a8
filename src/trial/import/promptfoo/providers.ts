// A provider is a host, and a way to equip it.
import { existsSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { Host } from "../../../hosts/host.ts";
import { allHosts } from "../../../hosts/registry.ts";
import { type Fields, fields, isFields, list, text } from "../../../util/json.ts";
import { groupBy } from "../../../util/lists.ts";
import { isFolder, realPath } from "../../../util/paths.ts";
import { clip, some } from "../../../util/text.ts";
import { isData } from "../../data-file.ts";
import { isSkill, nameOf, pathsIn } from "../locate.ts";
import { type Part, partOf, partsOf } from "../suite.ts";
import { type Files, plain } from "./files.ts";
import { carried, render } from "./template.ts";

export const FORMAT = "promptfoo";

const CARRIED =
  /^(model|effort|model_reasoning_effort|working_dir|setting_sources|skills|plugins|output_format|output_schema|append_system_prompt)$/;
/** How their tool starts and watches the host, which has no bearing on a run here. */
const PLUMBING =
  /^(api_?key.*|skip_git_repo_check|enable_streaming|deep_tracing|copy_working_dir|strict_mcp_config|path_to_.*|.*_path_override)$/i;

export interface Provider {
  label: string;
  place: string;
  host: string;
  model: string | undefined;
  effort: string | undefined;
  /** Absolute paths. */
  folder: string | undefined;
  skills: string[];
  plugins: string[];
  instructions: string | undefined;
  schema: Fields | undefined;
  isTransformed: boolean;
}

interface Written {
  id: string;
  label: string;
  config: Fields;
  part: Part;
}

export function providersOf(config: Part, files: Files): Provider[] {
  const { suite } = files;
  const key = "targets" in fields(config.value) ? "targets" : "providers";
  const written = partsOf(partOf(config, key))
    .flatMap((part) =>
      typeof part.value === "string" && isData(part.value) ? files.follow(part).flatMap(partsOf) : part,
    )
    .map(writtenIn);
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
    // Where one provider turns the project's settings on, one that does not is its baseline.
    const isOptIn = written.some(({ id, config: own }) => id === one.id && "setting_sources" in own);
    return (
      carried(
        () => providerOf(one, host, model, isOptIn, files),
        (what) => suite.lose(place, `a provider with ${what}`),
      ) ?? []
    );
  });
}

function writtenIn(part: Part): Written {
  const value = plain(part.value);
  // `- ID: { config }` is a form too.
  const [key = ""] = isFields(value) && !("id" in value) ? Object.keys(value) : [];
  const own = fields(key ? fields(value)[key] : value);
  const id = key || text(own.id ?? value);
  return { id, label: text(own.label), config: fields(own.config), part: key ? partOf(part, key) : part };
}

function providerOf(
  { label, config, part }: Written,
  host: Host,
  model: string,
  isOptIn: boolean,
  files: Files,
): Provider {
  const { suite } = files;
  const at = (key: string): string => part.place(["config", key]);
  const filled = (key: string, value = config[key]): string | undefined => {
    for (const [name] of text(value).matchAll(/(?<=\{\{[^}]*\benv\.)\w+/g))
      if (!(name in files.env)) suite.lose(at(key), `the variable ${name}: your environment is not read.`);
    return render(text(value), { env: files.env }) || undefined;
  };
  const folderAt = (key: string, given: string): string => {
    const path = resolve(files.base, given);
    if (!isFolder(path)) suite.refuse(at(key), `${given} is not a folder (looked for ${path}). Check the path.`);
    return path;
  };
  const lost = Object.keys(config).filter((key) => !CARRIED.test(key) && !PLUMBING.test(key));
  if (lost[0])
    suite.lose(
      at(lost[0]),
      `the provider's ${some(lost, 20)}: the agent has all its tools, in the sandbox, until its timeout.`,
    );
  for (const key of Object.keys(fields(part.value)).filter((one) => !/^(id|label|config)$/.test(one)))
    suite.lose(part.place([key]), `the provider's "${clip(key, 60)}".`);
  if (config.append_system_prompt)
    suite.lose(
      at("append_system_prompt"),
      '"append_system_prompt" as a system prompt: it goes into the instruction file.',
    );

  const given = filled("working_dir");
  const folder = given && folderAt("working_dir", given);
  const plugins = list(config.plugins).map((one) =>
    folderAt("plugins", filled("plugins", fields(one).path ?? one) ?? "."),
  );
  const isOff = (isOptIn && !list(config.setting_sources).includes("project")) || fields(config.tools).skill === false;
  const { skills: chosen } = config;
  if (Array.isArray(chosen) && plugins.length > 0)
    suite.lose(at("skills"), "the choice among a plugin's skills: all of them are installed.");
  const installed = folder && !isOff ? installedIn(folder, host.skills.folder) : [];
  const schema = fields(config.output_format).schema ?? config.output_schema;
  return {
    label,
    place: part.place([]),
    host: host.name,
    model: filled("model") ?? (model || undefined),
    effort: filled("effort") ?? filled("model_reasoning_effort"),
    folder,
    skills: installed.filter((skill) => !Array.isArray(chosen) || chosen.includes(nameOf(skill))),
    plugins,
    isTransformed: Boolean(fields(part.value).transform),
    instructions: filled("append_system_prompt"),
    schema: schema ? fields(typeof schema === "string" ? files.value(schema, at("output_schema")) : schema) : undefined,
  };
}

/** The folders in which any host looks for a project's skills. */
export function skillFoldersIn(project: string): string[] {
  const hidden = pathsIn(project).filter((path) => basename(path).startsWith("."));
  return hidden.map((path) => join(path, "skills")).filter((path) => existsSync(path));
}

/** Of two that have one name, the one in the host's own folder. */
function installedIn(project: string, own: string): string[] {
  const isOwn = (folder: string): number => Number(relative(project, folder) === own);
  const skills = skillFoldersIn(project)
    .sort((a, b) => isOwn(b) - isOwn(a))
    .flatMap(pathsIn)
    .filter(isSkill);
  return [...groupBy(skills, nameOf).values()].map(([first]) => realPath(first)).sort();
}
