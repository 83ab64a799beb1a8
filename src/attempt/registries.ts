// What the `packages` preset stands for: the public package registries, and the mirrors that the user has configured.
// A run is told of the mirrors, but never of one whose address holds a login.

import { dirname, join } from "node:path";
import type { User } from "../hosts/host.ts";
import { type Fields, fields, list, mapValues, text } from "../util/json.ts";
import { loadOnDemand } from "../util/on-demand.ts";
import { listEntries } from "../util/paths.ts";
import { stripLogins } from "../util/url-logins.ts";

export const PUBLIC_REGISTRIES: readonly string[] = Object.values({
  npm: "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io",
  python: "pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com",
  java: "repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org",
  rust: "crates.io index.crates.io static.crates.io static.rust-lang.org",
  // The module proxy redirects to Google's storage for large modules.
  go: "proxy.golang.org sum.golang.org storage.googleapis.com",
  ruby: "rubygems.org index.rubygems.org",
  dotnet: "api.nuget.org globalcdn.nuget.org",
  others: "repo.packagist.org repo.hex.pm builds.hex.pm pub.dev",
  debian: "deb.debian.org security.debian.org archive.ubuntu.com security.ubuntu.com ports.ubuntu.com",
  alpine: "dl-cdn.alpinelinux.org",
}).flatMap((names) => names.split(" "));

export interface Mirrors {
  /** The address of every mirror. */
  urls: string[];
  env: Record<string, string>;
  /** Settings files by their path under the home, for what a package manager reads from no variable. */
  files: Record<string, string>;
  /** The `<mirror>` elements of Maven's settings. */
  maven: string[];
  /** The names of the settings that were left out because they hold a login. */
  withheld: string[];
}

const VARIABLES = [
  "npm_config_registry",
  "yarn_(registry|npm_registry_server)",
  "(corepack_npm|bun_config)_registry",
  "(pip|uv)_(index_url|extra_index_url|trusted_host|default_index|index)",
  "go(proxy|sumdb|nosumdb|noproxy|private)",
  "cargo_registries_\\w+_index",
  "rustup_(dist_server|update_root)",
];
const VARIABLE = new RegExp(`^(${VARIABLES.join("|")})$`, "i");
export const MAVEN_SETTINGS = ".m2/settings.xml";
const loadToml = loadOnDemand<typeof import("smol-toml")>("smol-toml");

/** The user's settings files hold tokens too, so only the addresses are taken from them. */
export function findMirrors(user: User): Mirrors {
  const found: Mirrors = { urls: [], env: {}, files: {}, maven: [], withheld: [] };
  /** Notes the addresses in a setting, and returns whether a run may be told of it. */
  const admit = (name: string, value: string): boolean => {
    if (holdsLogin(value)) found.withheld.push(name);
    // A trial may open the user's own settings file, and the run then has the login too.
    found.urls.push(...listUrls(value));
    return !holdsLogin(value);
  };
  const given = Object.entries(user.env).filter(([name, value]) => value && VARIABLE.test(name));
  const isGiven = (name: string): boolean => given.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const npmrc = readNpmSettings(user);
  const inFiles = { npm_config_registry: npmrc.get("registry"), ...readPip(user), ...readUv(user), ...readGo(user) };
  for (const [name, value] of [...given, ...Object.entries(inFiles).filter(([name]) => !isGiven(name))])
    if (value && admit(name, value)) found.env[name] = value;

  const scopes = [...npmrc].filter(([key, url]) => /^@[^:]+:registry$/.test(key) && admit(`${key} of ~/.npmrc`, url));
  if (scopes.length > 0) found.files[".npmrc"] = scopes.map(([key, url]) => `${key}=${url}\n`).join("");
  const cargo = buildCargoSettings(user, admit);
  if (cargo) found.files[".cargo/config.toml"] = cargo;
  const mirrors = parseMavenMirrors(user.read(join(user.home, MAVEN_SETTINGS)) ?? "");
  found.maven = formatMavenMirrors(mirrors.filter(({ url }) => admit(`a mirror of ~/${MAVEN_SETTINGS}`, url)));
  // apt reads its sources from /etc, as it does outside a run.
  found.urls.push(...listAptSources(user));
  return { ...found, withheld: [...new Set(found.withheld)] };
}

/** An address may be written with no scheme, so any @ counts. */
function holdsLogin(address: string): boolean {
  return address.includes("@") || stripLogins(address) !== address;
}

function listUrls(value: string): string[] {
  const words = value.split(/\s+|[,|](?=https?:)/).map(stripLogins);
  return words.flatMap((word) => /https?:\/\/[^,|"'<>]+/i.exec(word)?.[0] ?? []);
}

function getConfigFolder({ env, home }: User): string {
  return env.XDG_CONFIG_HOME || join(home, ".config");
}

/** Reads the settings of an INI file, whatever their section. An indented line goes on with the value before it. */
function parseIni(source: string | null): Map<string, string> {
  const lines = (source ?? "").replace(/\r?\n[ \t]+(?=https?:\/\/)/g, " ").split(/\r?\n/);
  return new Map(
    lines.flatMap((line) => {
      const [, key, value = ""] = /^\s*(@[^\s:]+:registry|[\w-]+)\s*[=:]\s*(.*?)(?:\s+[#;].*)?\s*$/.exec(line) ?? [];
      return key ? [[key, value.replace(/^(["'])(.*)\1$/, "$2")] as const] : [];
    }),
  );
}

function readToml({ read }: User, paths: readonly string[]): Fields {
  const source = paths.map(read).find((content) => content !== null);
  try {
    return source ? loadToml().parse(source) : {};
  } catch {
    // The package manager cannot use such a file either.
    return {};
  }
}

function readNpmSettings({ env, home, read }: User): Map<string, string> {
  // The sandbox empties the system's files, since they may hold tokens. Each file overrides those before it.
  const system = ["/etc/npmrc", join(dirname(process.execPath), "../etc/npmrc")];
  const files = [...system, env.npm_config_userconfig || env.NPM_CONFIG_USERCONFIG || join(home, ".npmrc")];
  return new Map(files.flatMap((file) => [...parseIni(read(file))]));
}

function readPip(user: User): Record<string, string | undefined> {
  const { env, home, read } = user;
  const own = [join(home, ".pip"), join(getConfigFolder(user), "pip"), join(home, "Library/Application Support/pip")];
  // Each file overrides those before it.
  const files = [...["/etc/xdg/pip", "/etc", ...own].map((folder) => join(folder, "pip.conf")), env.PIP_CONFIG_FILE];
  const settings = files.flatMap((file) => [...parseIni(file ? read(file) : null)]);
  const named = settings.map(([key, value]) => [`PIP_${key.toUpperCase().replaceAll("-", "_")}`, value] as const);
  return Object.fromEntries(named.filter(([name]) => VARIABLE.test(name)));
}

function readUv(user: User): Record<string, string> {
  const settings = readToml(user, [user.env.UV_CONFIG_FILE || join(getConfigFolder(user), "uv/uv.toml")]);
  // An explicit index serves only the packages that are pinned to it, which no variable can say.
  const indexes = list(settings.index)
    .map(fields)
    .filter(({ explicit }) => !explicit);
  const others = indexes.filter((index) => !index.default).map(({ url }) => url);
  return {
    UV_DEFAULT_INDEX: text(indexes.find((index) => index.default)?.url ?? settings["index-url"]),
    UV_INDEX: [...others, ...list(settings["extra-index-url"])].map(text).join(" "),
  };
}

function readGo(user: User): Record<string, string> {
  const folder = process.platform === "darwin" ? join(user.home, "Library/Application Support") : getConfigFolder(user);
  const settings = parseIni(user.read(user.env.GOENV || join(folder, "go/env")));
  return Object.fromEntries([...settings].filter(([name]) => VARIABLE.test(name)));
}

/** Keeps the registries and the sources that replace others, without their tokens. Returns null if there are none. */
function buildCargoSettings(user: User, admit: (name: string, value: string) => boolean): string | null {
  const folder = user.env.CARGO_HOME || join(user.home, ".cargo");
  const settings = readToml(user, [join(folder, "config"), join(folder, "config.toml")]);
  const keep = (table: string, key: string): Record<string, Fields> =>
    Object.fromEntries(
      Object.entries(fields(settings[table])).flatMap(([name, entry]) => {
        const address = text(fields(entry)[key]);
        return address && admit(`${table}.${name} of cargo's settings`, address) ? [[name, { [key]: address }]] : [];
      }),
    );
  const [registries, sources] = [keep("registries", "index"), keep("source", "registry")];
  const replacements = mapValues(fields(settings.source), (entry) => text(fields(entry)["replace-with"]));
  for (const [name, other] of Object.entries(replacements))
    if (Object.hasOwn(registries, other) || Object.hasOwn(sources, other))
      sources[name] = { ...sources[name], "replace-with": other };
  const isEmpty = Object.keys({ ...registries, ...sources }).length === 0;
  return isEmpty ? null : `${loadToml().stringify({ registries, source: sources })}\n`;
}

function listAptSources({ read }: User): string[] {
  const folder = "/etc/apt/sources.list.d";
  const files = ["/etc/apt/sources.list", ...listEntries(folder).map(({ name }) => join(folder, name))];
  const sources = files.filter((file) => /\.(list|sources)$/.test(file)).map((file) => read(file) ?? "");
  const lines = sources.flatMap((source) => source.match(/^\s*(deb|deb-src|URIs:)\s[^#\n]*/gim) ?? []);
  // A source may name a file that lists its mirrors, as on Debian's cloud images.
  const lists = lines.flatMap((line) => /mirror\+file:(\S+)/.exec(line)?.[1] ?? []).map((file) => read(file) ?? "");
  return listUrls([...lines, ...lists].join("\n").replace(/#.*/g, ""));
}

/** Both fields are XML text, exactly as the user's settings spell them. */
interface MavenMirror {
  url: string;
  mirrorOf: string;
}

function parseMavenMirrors(settings: string): MavenMirror[] {
  const mirrors = settings.replace(/<!--.*?-->/gs, "").match(/<mirror>.*?<\/mirror>/gs) ?? [];
  return mirrors.flatMap((mirror) => {
    const [url, mirrorOf] = ["url", "mirrorOf"].map((tag) => new RegExp(`<${tag}>([^<]+)<`).exec(mirror)?.[1]?.trim());
    return url && mirrorOf && !/<blocked>\s*true/.test(mirror) ? [{ url, mirrorOf }] : [];
  });
}

/**
 * Maven records the id of the repository that each download came from, and uses it only where that id is known. A run
 * without `packages` has no mirrors, so the mirror that stands for Maven Central takes the id `central`.
 */
function formatMavenMirrors(mirrors: readonly MavenMirror[]): string[] {
  const central =
    mirrors.find(({ mirrorOf }) => mirrorOf === "central") ??
    mirrors.find(({ mirrorOf }) => /(^|,)\s*(central|\*|external:\*)\s*(,|$)/.test(mirrorOf));
  return mirrors.map((mirror, index) => {
    const id = mirror === central ? "central" : `mirror-${index + 1}`;
    return `<mirror><id>${id}</id><url>${mirror.url}</url><mirrorOf>${mirror.mirrorOf}</mirrorOf></mirror>`;
  });
}
