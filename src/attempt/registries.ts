import { join } from "node:path";
import type { User } from "../hosts/host.ts";
import { withoutLogins } from "../snapshot/url-logins.ts";

/** Of the user's settings, what a package manager needs to find its registry. */
export interface Registries {
  env: Record<string, string>;
  /** Certificates that `env` names. */
  read: string[];
  /** Variables that were left out, since they hold a login. */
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

/** The files that hold these hold tokens too, so only the one line is taken. */
const IN_FILES = [
  ["npm_config_registry", [".npmrc"], /^\s*registry\s*=\s*"?([^\s"]+)/m],
  ["PIP_INDEX_URL", [".config/pip/pip.conf", ".pip/pip.conf"], /^\s*index[-_]url\s*[=:]\s*(\S+)/m],
] as const;

export function registriesOf({ env, home, read }: User): Registries {
  const given = Object.entries(env).filter(([name]) => ADDRESS.test(name) || CERTIFICATE.test(name));
  for (const [name, files, line] of IN_FILES) {
    if (given.some(([other]) => other.toLowerCase() === name.toLowerCase())) continue;
    given.push([name, files.map((file) => line.exec(read(join(home, file)) ?? "")?.[1]).find(Boolean)]);
  }
  const found: Registries = { env: {}, read: [], withheld: [] };
  for (const [name, value] of given) {
    if (!value) continue;
    if (CERTIFICATE.test(name) && read(value) !== null) found.read.push(value);
    // A proxy may be written with no scheme.
    if (ADDRESS.test(name) && (value.includes("@") || withoutLogins(value) !== value)) found.withheld.push(name);
    else found.env[name] = value;
  }
  return found;
}
