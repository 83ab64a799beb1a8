// Builds scrubbing rules for the private values of this machine and this trial: folders, names, addresses and secrets.
import { homedir, hostname, tmpdir, userInfo } from "node:os";
import { basename, dirname, isAbsolute, relative, resolve } from "node:path";
import { pickVariables } from "../../hosts/login.ts";
import type { McpServer } from "../../model/mocks.ts";
import type { HostEntry, Trial } from "../../model/trial.ts";
import type { Results } from "../../results/read.ts";
import { listSecretSpellings, SHORTEST_SECRET } from "../../results/scrub.ts";
import { isFields } from "../../util/json.ts";
import { distinct } from "../../util/lists.ts";
import { findCheckout, realPath } from "../../util/paths.ts";
import { escapeRegExp } from "../../util/text.ts";
import { notAfter, PATH_END, PATH_START, type ScrubKind, type ScrubRule } from "./rules.ts";

type Env = NodeJS.ProcessEnv;

export const SECRET_NAME =
  /KEY|TOKEN(?!S)|SECRET|PASS(?:W|PHRASE|$)|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|(?:^|_)(?:PAT|DSN)$/i;
const REFERENCE = /\$\{(\w+)\}/g;

/** Account and machine names that are also everyday words. They are scrubbed only where the context marks a name. */
const ORDINARY = new Set(
  `root test tests tester testing dev developer user users admin administrator guest default home runner build builder
  agent app web www data demo node ubuntu debian fedora alpine linux mac docker vagrant jenkins git github gitlab
  vscode code codespace worker work workspace sandbox server host localhost local main master deploy service system
  laptop desktop box project skill trial tmp temp nobody none owner staff student python postgres bot api prod
  will mark bill max may pat art grant chase page frank rich drew ray sue`.split(/\s+/),
);

export function buildKnownRules(results: Results, env: Env): ScrubRule[] {
  const { trial } = results.manifest;
  const homes = distinct([env.HOME, env.USERPROFILE, homedir()]).filter(Boolean);
  const users = [env.USER, env.LOGNAME, env.USERNAME, env.SUDO_USER, env.GIT_AUTHOR_NAME, findAccountName()];
  const machines = distinct([hostname(), env.HOSTNAME, env.COMPUTERNAME]);
  return [
    ...listSecrets(trial, env).flatMap(buildSecretRules),
    ...listAddresses(trial, env).flatMap(buildAddressRules),
    ...buildFolderRules(results, homes, env),
    ...distinct([...users, ...homes.map((home) => basename(home))]).flatMap((name) => matchName("user", name)),
    ...distinct(machines.flatMap((name) => [name, name.split(".")[0]])).flatMap((name) => matchName("machine", name)),
  ];
}

function findAccountName(): string | null {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return null;
  }
}

export const matchWholeWord = (word: string, flags = ""): RegExp =>
  new RegExp(String.raw`${notAfter(String.raw`\p{L}\p{N}`)}${escapeRegExp(word)}(?![\p{L}\p{N}])`, `gu${flags}`);

function matchName(kind: "user" | "machine", name: string): ScrubRule[] {
  if (!/\p{L}/u.test(name) || name === "localhost") return [];
  const rule = (find: RegExp): ScrubRule => ({ kind, find, mark: `[${kind}]` });
  if (name.length > 2 && !ORDINARY.has(name.toLowerCase())) return [rule(matchWholeWord(name, "i"))];
  const word = `${escapeRegExp(name)}(?![\\w-])`;
  const after = (label: string): string => String.raw`(?<=\b(?:${label})\\?["']?(?:=|: ?| (?=\\?["']))\\?["']?)${word}`;
  const places =
    kind === "user"
      ? [
          after("user|username|logname|login|owner"),
          String.raw`(?<=~|\b[ug]id=\d+\(|pytest-of-)${word}`,
          // These two match a shell's prompt, and the owner and group in `ls -l`.
          String.raw`(?<![\w/.-])${word}(?=@[a-z][\w.-]*[:\]])`,
          String.raw`(?<=[r-][w-][xtT-][.@+]? {1,4}\d+ (?:\S{1,32} {1,8})?)${word}`,
        ]
      : [after("host|hostname"), String.raw`(?<=\w@)${word}(?=[:\]])`];
  return [rule(new RegExp(places.join("|"), "gi"))];
}

function buildFolderRules({ folder, manifest: { file } }: Results, homes: readonly string[], env: Env): ScrubRule[] {
  const project = file === null ? process.cwd() : dirname(resolve(folder, file));
  const named = [
    ...homes.map((home) => ["[home]", home]),
    ...[env.TMPDIR, env.TEMP, env.TMP, tmpdir()].map((temporary) => ["[tmp]", temporary]),
    ["[results]", folder],
    ...[project, findCheckout(project), process.cwd()].map((own) => ["[project]", own]),
  ];
  return named.flatMap(([mark, path]) => {
    if (!mark || !path || !isAbsolute(path)) return [];
    // The shell's spelling of the working folder keeps the links that Node has resolved.
    const typed = resolve(env.PWD ?? ".", relative(process.cwd(), path));
    const paths = distinct([resolve(path), realPath(path), realPath(typed) === realPath(path) ? typed : null]);
    return paths
      .filter((one) => dirname(one) !== one)
      .flatMap((one) => {
        // Hosts name their session folders after a path, with dashes.
        const coded = one.lastIndexOf("/") > 0 ? [encodeURIComponent(one), one.replace(/[^A-Za-z0-9]/g, "-")] : [];
        const plain = distinct([one, encodeURI(one), one.replaceAll("/", "\\/"), one.replaceAll(" ", "\\ ")]);
        const source = [
          `${PATH_START}(?:${plain.map(escapeRegExp).join("|")})${PATH_END}`,
          ...coded.map((spelling) => `${escapeRegExp(spelling)}(?![A-Za-z0-9])`),
        ];
        return { kind: "path" as ScrubKind, mark, find: new RegExp(source.join("|"), "g") };
      });
  });
}

function listHostEntries({ hosts, judge, cases }: Trial): (HostEntry | null | undefined)[] {
  return [...hosts, judge, ...cases.map(({ user }) => (typeof user?.model === "object" ? user.model : null))];
}

/** Lists the arms' MCP servers, and those whose tools a mock lists. */
function listServers({ arms, cases }: Trial): McpServer[] {
  const listed = [...arms, ...cases].flatMap(({ mocks }) => Object.values(mocks?.servers ?? {}));
  return [...arms.flatMap(({ mcp = {} }) => Object.values(mcp)), ...listed.flatMap(({ from }) => from?.server ?? [])];
}

function listAddresses(trial: Trial, env: Env): string[] {
  return distinct([
    ...listHostEntries(trial).map((entry) => entry?.base_url),
    ...listServers(trial).map((server) => ("url" in server ? server.url : null)),
    ...Object.values(pickVariables(env, /(?:BASE_URL|API_BASE|ENDPOINT|HTTPS?_PROXY)$/i)).filter((url) =>
      url.includes("://"),
    ),
  ]);
}

/** Matches the whole address, and also its host alone, which is how a failed DNS look-up names it. */
function buildAddressRules(address: string): ScrubRule[] {
  const host = URL.canParse(address) ? new URL(address).hostname : "";
  const isPrivate = host.length > 2 && !ORDINARY.has(host) && !/^(127\.|\[::1\])/.test(host);
  return [address.replace(/\/+$/, ""), ...(isPrivate ? [matchWholeWord(host, "i")] : [])]
    .filter(Boolean)
    .map((find) => ({ kind: "url", mark: "[url]", find }));
}

function listSecrets(trial: Trial, env: Env): string[] {
  const { arms } = trial;
  const servers = listServers(trial);
  const given = arms.flatMap((arm) => [
    ...Object.entries(arm.env ?? {}),
    ...listStrings(arm.settings).filter(([name]) => SECRET_NAME.test(name)),
  ]);
  given.push(...servers.flatMap((server) => Object.entries("url" in server ? server.headers : server.env)));
  const referenced = [...JSON.stringify([arms, servers]).matchAll(REFERENCE)].map(
    ([, name = ""]) => [name, env[name] ?? ""] as const,
  );
  // A plain word, as in `NODE_ENV: production`, is no secret elsewhere in the text, and folders have their own rules.
  const sensitive = [...given, ...referenced].filter(
    ([name, value]) => SECRET_NAME.test(name) || !(/^[a-z]{1,12}$/i.test(value) || /^(HOME|PWD|TMPDIR)$/.test(name)),
  );
  const values = distinct([
    ...sensitive.map(([, value]) => value).filter((value) => value.replace(REFERENCE, "") !== ""),
    ...Object.values(pickVariables(env, SECRET_NAME)),
    ...listHostEntries(trial).map((entry) => env[entry?.api_key_env ?? ""]),
  ]);
  return distinct(values.map((value) => value.trim().replace(/^(Bearer|Basic|Token) +/i, "")));
}

function listStrings(value: unknown, name = ""): [string, string][] {
  if (typeof value === "string") return [[name, value]];
  if (Array.isArray(value)) return value.flatMap((item) => listStrings(item, name));
  return isFields(value) ? Object.entries(value).flatMap(([key, item]) => listStrings(item, key)) : [];
}

function buildSecretRules(secret: string): ScrubRule[] {
  // A short secret such as `hunter2` is scrubbed only as a whole word. `true` and `4096` are settings, and are kept.
  const isShortOne = secret.length >= 5 && /\p{L}/u.test(secret) && /[^\p{L}]/u.test(secret);
  const finds =
    secret.length >= SHORTEST_SECRET
      ? distinct(listSecretSpellings(secret))
      : isShortOne
        ? [matchWholeWord(secret)]
        : [];
  return finds.map((find) => ({ kind: "secret", mark: "[secret]", find }));
}
