// Tells a run's programs how to reach the gateway: the proxy, the certificates to trust and the package mirrors.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import type { User } from "../hosts/host.ts";
import type { McpServer, Mocks } from "../model/mocks.ts";
import type { PathRule } from "../sandbox/policy.ts";
import { findProgram } from "../sandbox/toolchains.ts";
import { cachedFor, distinct } from "../util/lists.ts";
import { isWithin, realPath } from "../util/paths.ts";
import { shellQuote } from "../util/text.ts";
import type { Machine } from "./machine.ts";
import { writeMockClients } from "./mock-clients.ts";
import { MAVEN_SETTINGS, type Mirrors } from "./registries.ts";
import { FIXED_PATHS, type RunDirs, writeHomeFiles } from "./run-dirs.ts";

export interface NetworkFacts {
  /** The gateway as the run reaches it, with the session's token as its login if it needs one. */
  proxy: URL;
  /** Whether the run may reach any address besides its model's. */
  reachesOthers: boolean;
  /** Null unless the run may install packages. */
  mirrors: Mirrors | null;
  /** The gateway's CA certificate and the variables that must name it, if the run's host has to trust it. */
  ca: { certificate: string; variables: readonly string[] } | null;
  /** The run's mocks, and the address at which it reaches their tools and commands. */
  mocked?: { mocks: Mocks; address: string } | undefined;
}

export interface NetworkSettings {
  /** What the sandbox must let the run read. */
  rules: PathRule[];
  /** The mocked MCP servers. */
  servers: Record<string, McpServer>;
  /**
   * Returns `env` with the network's variables added. A mirror that `env` sets is kept, and a proxy that it sets is
   * replaced.
   */
  addVariables(env: Readonly<Record<string, string>>): Record<string, string>;
}

const LOOPBACK = ["localhost", "127.0.0.1", "::1", "0.0.0.0"];
/**
 * The proxy variables of single tools. Yarn ignores the usual ones. Without these, npm and cargo would prefer a proxy
 * in their settings files, which a run cannot reach.
 */
const OWN_PROXY_VARIABLES = [
  "YARN_HTTP_PROXY",
  "YARN_HTTPS_PROXY",
  "npm_config_proxy",
  "npm_config_https_proxy",
  "CARGO_HTTP_PROXY",
];

/** These tools check for updates or send telemetry, which would be reported as blocked although no task needs it. */
const NO_SIDE_TRAFFIC = {
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  YARN_ENABLE_TELEMETRY: "0",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_TELEMETRY: "false",
};

/** Writes the files that the settings need into the run's folders. */
export function prepareNetworkSettings(facts: NetworkFacts, dirs: RunDirs, machine: Machine): NetworkSettings {
  const { proxy, reachesOthers, mirrors, mocked } = facts;
  const real = join(dirs.folder, "network");
  const seen = machine.sandbox?.remapsPaths ? join(dirname(FIXED_PATHS.home), "network") : real;
  mkdirSync(real, { recursive: true });
  const write = (name: string, content: string): string => {
    writeFileSync(join(real, name), content);
    return join(seen, name);
  };
  const address = proxy.href.replace(/\/$/, "");
  const defaults: Record<string, string> = { ...NO_SIDE_TRAFFIC, ...mirrors?.env };
  if (reachesOthers) {
    const { SSL_CERT_DIR } = machine.user.env;
    // A folder of certificates is passed on by its name, so a run can use it unless it is hidden.
    if (SSL_CERT_DIR) defaults.SSL_CERT_DIR = SSL_CERT_DIR;
    if (existsSync("/etc/apt")) defaults.APT_CONFIG = write("apt.conf", formatAptSettings(address));
    const maven = formatMavenSettings(proxy, mirrors?.maven ?? []);
    // Maven merges its global settings with the user's, so ours take that place if the trial opens the user's own.
    const forMaven = isFreeInHome(MAVEN_SETTINGS, dirs)
      ? { [MAVEN_SETTINGS]: maven }
      : { ".mavenrc": `set -- --global-settings ${shellQuote(write("maven.xml", maven))} "$@"\n` };
    const files = Object.entries({ ...mirrors?.files, ...forMaven });
    writeHomeFiles(dirs, Object.fromEntries(files.filter(([path]) => isFreeInHome(path, dirs))));
  }
  const proxies = { HTTP_PROXY: address, HTTPS_PROXY: address, NO_PROXY: LOOPBACK.join(",") };
  const fixed: Record<string, string> = {
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value])),
    NODE_USE_ENV_PROXY: "1",
    ...(mirrors && Object.fromEntries(OWN_PROXY_VARIABLES.map((name) => [name, address]))),
    ...writeCertificates(facts, machine.user, write),
  };
  // wget reads no variable for certificates.
  const bundle = mocked && fixed.SSL_CERT_FILE;
  if (bundle) defaults.WGETRC = write("wgetrc", `ca_certificate = ${bundle}\n`);
  const java = listJavaOptions(proxy).join(" ");
  const clients = mocked && writeMockClients(mocked.mocks, mocked.address, dirs, write);
  const forMocks = Object.entries(clients?.homeFiles ?? {}).filter(([path]) => isFreeInHome(path, dirs));
  writeHomeFiles(dirs, Object.fromEntries(forMocks));
  const node = [warnsOfProxy(machine) && QUIET_NODE, clients?.nodeOptions].filter(Boolean).join(" ");
  const options = { MAVEN_OPTS: java, GRADLE_OPTS: java, ...(node && { NODE_OPTIONS: node }) };
  return {
    rules: [{ path: seen, source: real, access: "read" }],
    servers: clients?.servers ?? {},
    addVariables(env) {
      const extended = Object.entries(options).map(([name, more]) => [name, env[name] ? `${env[name]} ${more}` : more]);
      return { ...defaults, ...env, ...fixed, ...Object.fromEntries(extended) };
    },
  };
}

/** A folder that `sandbox` opens is a link to the user's own, so no file may be written there. */
function isFreeInHome(path: string, { real: { home } }: RunDirs): boolean {
  return !existsSync(join(home, path)) && isWithin(realPath(join(home, dirname(path))), home);
}

/** Each of these variables names a file that takes the place of the system's certificates. */
const BUNDLES = [
  "ssl_cert_file",
  "(requests|curl|aws)_ca_bundle",
  "pip_cert",
  "npm_config_cafile",
  "(git_ssl|cargo_http)_cainfo",
];
const BUNDLE_VARIABLE = new RegExp(`^(${BUNDLES.join("|")})$`, "i");
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
const EXTRA_VARIABLE = "NODE_EXTRA_CA_CERTS";

/**
 * Copies the certificates that the user's variables name, which tunnelled traffic may need, and adds the gateway's CA
 * where the host looks for it. Only certificates are copied, since such a file may hold a private key too.
 */
function writeCertificates(
  { ca, reachesOthers }: NetworkFacts,
  { env, read }: User,
  write: (name: string, content: string) => string,
): Record<string, string> {
  const readCertificates = (path: string | undefined): string[] =>
    (path && read(path)?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)) || [];
  const readSystem = (): readonly string[] =>
    SYSTEM_BUNDLES.map(readCertificates).find(({ length }) => length > 0) ?? rootCertificates;
  const trusting = ca ? [EXTRA_VARIABLE, ...ca.variables] : [];
  const given = Object.keys(env).filter((name) => name === EXTRA_VARIABLE || BUNDLE_VARIABLE.test(name));
  const files = new Map<string, string>();
  const variables: Record<string, string> = {};
  for (const name of distinct([...trusting, ...given])) {
    // Programs parse every certificate as they start, so a run that reaches only its model gets only the gateway's.
    const certificates = reachesOthers ? readCertificates(env[name]) : [];
    if (ca && trusting.includes(name)) {
      if (reachesOthers && BUNDLE_VARIABLE.test(name) && certificates.length === 0) certificates.push(...readSystem());
      certificates.push(...(reachesOthers ? readCertificates(env[EXTRA_VARIABLE]) : []), ca.certificate.trim());
    }
    if (certificates.length === 0) continue;
    const content = `${distinct(certificates).join("\n")}\n`;
    const path = files.get(content) ?? write(`certificates-${files.size + 1}.pem`, content);
    files.set(content, path);
    variables[name] = path;
  }
  return variables;
}

/** Java reads no proxy variable. JAVA_TOOL_OPTIONS would reach every Java program, but each would print a line about it. */
function listJavaOptions({ hostname, port, username, password }: URL): string[] {
  const login = password ? { proxyUser: username, proxyPassword: password } : {};
  const properties = Object.entries({ proxyHost: hostname, proxyPort: port, ...login });
  return [
    ...["http", "https"].flatMap((scheme) => properties.map(([name, value]) => `-D${scheme}.${name}=${value}`)),
    // A run that may reach nothing has no settings.xml. With this, Maven 3.9 still tells the gateway what it wanted.
    "-Daether.connector.http.useSystemProperties=true",
    ...(password ? ["-Djdk.http.auth.tunneling.disabledSchemes="] : []),
    // Seatbelt's "localhost" does not match the IPv6 form in which Java otherwise calls 127.0.0.1.
    ...(process.platform === "darwin" ? ["-Djava.net.preferIPv4Stack=true"] : []),
  ];
}

function formatMavenSettings({ hostname, port, username, password }: URL, mirrors: readonly string[]): string {
  const login = password ? `<username>${username}</username><password>${password}</password>` : "";
  const address = `<host>${hostname}</host><port>${port}</port>${login}`;
  const direct = `<nonProxyHosts>${LOOPBACK.join("|")}</nonProxyHosts>`;
  const proxies = ["http", "https"].map(
    (scheme) => `<proxy><id>${scheme}</id><protocol>${scheme}</protocol>${address}${direct}</proxy>`,
  );
  return `<settings><mirrors>${mirrors.join("")}</mirrors><proxies>${proxies.join("")}</proxies></settings>\n`;
}

/** A proxy in /etc/apt overrides the variables, and is overridden in turn by a setting for one program. */
function formatAptSettings(proxy: string): string {
  const proxies = ["apt", "apt-get"].flatMap((program) =>
    ["http", "https"].map((scheme) => `Binary::${program}::Acquire::${scheme}::Proxy "${proxy}";\n`),
  );
  // Run as root, apt changes to another user to download, and the sandbox has no other.
  return `${proxies.join("")}APT::Sandbox::User "root";\n`;
}

const QUIET_NODE = "--disable-warning=UNDICI-EHPA";
const nodeVersions = new WeakMap<Machine, string>();

/** With NODE_USE_ENV_PROXY, Node 22 prints a warning at every start. Older versions refuse the flag that stops it. */
function warnsOfProxy(machine: Machine): boolean {
  const version = cachedFor(nodeVersions, machine, () => {
    const program = findProgram("node", machine.user.env);
    const isOurs = program === null || realPath(program) === realPath(process.execPath);
    const options = { env: machine.user.env, cwd: "/", encoding: "utf8", timeout: 10_000 } as const;
    return isOurs ? process.version : (spawnSync(program, ["--version"], options).stdout ?? "");
  });
  return version.startsWith("v22.");
}
