// Finds the user's package registries and proxies, without their logins, so that a `setup` command can install
// packages.
import { join } from "node:path";
import type { User } from "../hosts/host.ts";
import { stripLogins } from "../util/url-logins.ts";

export interface Registries {
  env: Record<string, string>;
  /** The certificate files that `env` names, which the sandbox must let the command read. */
  read: string[];
  /** Settings files by their path under the home, for a package manager that reads no variable. */
  files: Record<string, string>;
  /** The names of the settings that were left out because they hold a login. */
  withheld: string[];
}

const ADDRESSES = [
  "(https?|all|no)_proxy",
  "npm_config_(registry|proxy|https_proxy|noproxy)",
  "yarn_(registry|npm_registry_server)",
  "(corepack_npm|bun_config)_registry",
  "(pip|uv)_(index_url|extra_index_url|trusted_host|default_index|index)",
  "go(proxy|sumdb|nosumdb|noproxy|private)",
];
const ADDRESS = new RegExp(`^(${ADDRESSES.join("|")})$`, "i");
const CERTIFICATE = /^(ssl_cert_(file|dir)|node_extra_ca_certs|(requests|curl)_ca_bundle|pip_cert|npm_config_cafile)$/i;

/** Settings that may be in a file instead of a variable. Such files hold tokens too, so only one line is taken. */
const IN_FILES = [
  ["npm_config_registry", [".npmrc"], /^\s*registry\s*=\s*"?([^\s"]+)/m],
  ["PIP_INDEX_URL", [".config/pip/pip.conf", ".pip/pip.conf"], /^\s*index[-_]url\s*[=:]\s*(\S+)/m],
] as const;
const MAVEN_SETTINGS = ".m2/settings.xml";

export function findRegistries({ env, home, read }: User): Registries {
  const given = Object.entries(env).filter(([name]) => ADDRESS.test(name) || CERTIFICATE.test(name));
  for (const [name, files, line] of IN_FILES) {
    if (given.some(([other]) => other.toLowerCase() === name.toLowerCase())) continue;
    given.push([name, files.map((file) => line.exec(read(join(home, file)) ?? "")?.[1]).find(Boolean)]);
  }
  const found: Registries = { env: {}, read: [], files: {}, withheld: [] };
  for (const [name, value] of given) {
    if (!value) continue;
    if (CERTIFICATE.test(name) && read(value) !== null) found.read.push(value);
    if (ADDRESS.test(name) && holdsLogin(value)) found.withheld.push(name);
    else found.env[name] = value;
  }
  const mirrors = parseMavenMirrors(read(join(home, MAVEN_SETTINGS)) ?? "");
  const open = mirrors.filter(({ url }) => !holdsLogin(url));
  if (open.length < mirrors.length) found.withheld.push(`a mirror of ~/${MAVEN_SETTINGS}`);
  if (open.length > 0) found.files[MAVEN_SETTINGS] = formatMavenSettings(open);
  return found;
}

/** A proxy may be written with no scheme, so any @ counts. */
function holdsLogin(address: string): boolean {
  return address.includes("@") || stripLogins(address) !== address;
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
 * Maven records the id of the repository that each download came from, and uses it only where that id is known. Runs
 * and checks have no mirrors, so the mirror that stands for Maven Central takes the id `central`.
 */
function formatMavenSettings(mirrors: readonly MavenMirror[]): string {
  const central =
    mirrors.find(({ mirrorOf }) => mirrorOf === "central") ??
    mirrors.find(({ mirrorOf }) => /(^|,)\s*(central|\*|external:\*)\s*(,|$)/.test(mirrorOf));
  const elements = mirrors.map((mirror, index) => {
    const id = mirror === central ? "central" : `mirror-${index + 1}`;
    return `<mirror><id>${id}</id><url>${mirror.url}</url><mirrorOf>${mirror.mirrorOf}</mirrorOf></mirror>`;
  });
  return `<settings><mirrors>${elements.join("")}</mirrors></settings>\n`;
}
