// Tells the system, which a run may read, from the rest of the machine, and finds the secrets inside the system.
// It looks at names and modes, and never opens a file.
import { accessSync, constants, existsSync, lstatSync, opendirSync, readlinkSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { isWithin, listEntries, realPath } from "../util/paths.ts";

export interface SystemLayout {
  /** The folders that are no part of the system, such as other homes and mounted drives. */
  outside: string[];
  /** The parts of the system that lie inside those folders. */
  open: string[];
  /** The files and folders that stay closed even where a folder around them is opened. */
  secrets: Secret[];
}

export interface Secret {
  path: string;
  /** `settings` is a file that any user may read, so programs do not expect it to be refused. */
  kind: "folder" | "file" | "settings";
}

/** The top-level names of the system. Every other one is hidden. */
export const getSystemNames = (platform: NodeJS.Platform): RegExp =>
  platform === "darwin"
    ? /^(usr|s?bin|opt|dev|nix|System|Library|Applications|private)$/
    : /^(usr|s?bin|lib(32|64|x32|exec)?|etc|opt|dev|proc|sys|nix|gnu|snap)$/;
/** These are hidden even if they are links, and while they are empty, since a drive may be mounted there later. */
const DATA_FOLDERS = ["home", "Users", "mnt", "media", "srv", "Volumes"];
/** What programs need of /var: package databases, certificates, fonts, and packages that are installed there. */
const IN_VAR = [
  ...["dpkg", "apt", "rpm", "pacman", "alternatives", "ca-certificates", "gems", "ghc", "texmf", "tex-common"],
  ...["aspell", "ispell", "dictionaries-common", "xml-core", "sgml-base", "snapd/snap", "sss/mc", "sss/pipes"],
]
  .map((name) => `var/lib/${name}`)
  .concat("var/cache/apt", "var/cache/fontconfig", "var/db/pkg");
/** macOS keeps too much of itself in /var for that to be hidden whole. */
const IN_PRIVATE_VAR = ["root", "log", "mail", "spool", "backups", "vm"].map((name) => `private/var/${name}`);
/** These folders belong to the system even if they are links into a hidden folder. */
const MOVABLE = ["opt", "usr/local", "nix", "snap"];
const SETTINGS_FOLDERS = ["etc", "usr/etc", "usr/local/etc", "opt/local/etc", "opt/homebrew/etc", "opt/conda/etc"];
const LINUXBREW_SETTINGS = "home/linuxbrew/.linuxbrew/etc";

/** Paths in a settings folder that usually hold a login or a private key, whatever their modes. */
const HOLDS_LOGINS = new RegExp(
  `(^|/)(${[
    "g?shadow-?|master\\.passwd|opasswd|sudoers(\\.d)?|ssh_host_\\w+_key|id_(rsa|dsa|ecdsa|ed25519)|privkey\\d*\\.pem",
    "private|\\.?secrets?|\\.?(git-)?credentials(\\.\\w+)?|[^/]*\\.(key|keytab|p12|pfx|env|secrets?)",
    "^environment(\\.d)?|auth\\.conf(\\.d)?|\\.?(npm|yarn|gem|net|pypi|conda)rc|pip\\.conf|uv\\.toml|\\.?htpasswd",
    "^(kubernetes|rancher|wireguard|openvpn|letsencrypt)|system-connections|docker/(key|config)\\.json|auth\\.json",
  ].join("|")})$`,
);
/** The keys by which packages and DNS answers are verified. */
const PUBLIC_KEYS = /^(apt|pki\/rpm-gpg)\/.*\.key$|(^|\/)(root|trusted-key)\.key$/;
/** Few programs work without these, so they stay readable even if a strict umask made them private. */
const ESSENTIAL = /^(passwd|group|hosts|resolv\.conf|nsswitch\.conf|ld\.so\.cache)$/;

export function surveySystem(root = "/", platform = process.platform): SystemLayout {
  const system = getSystemNames(platform);
  const at = (path: string): string => realPath(join(root, path));
  const top = listEntries(root).filter((entry) => !system.test(entry.name) && !entry.isSymbolicLink());
  // A folder that is empty, or that the user cannot enter, needs no mount, and each mount slows the start of a run.
  const folders = top.filter((entry) => entry.isDirectory() && isWorthHiding(join(root, entry.name)));
  const names = [...folders.map(({ name }) => name), ...DATA_FOLDERS, ...IN_PRIVATE_VAR];
  const inOpt = listEntries(at("opt")).flatMap(({ name }) => describeSecret(join(at("opt"), name), false));
  // A private folder in /opt may be a toolchain, so it is hidden in the way that lets PATH open it again.
  const installed = inOpt.flatMap(({ path, kind }) => (kind === "folder" ? path : []));
  const outside = [...names.map(at).filter(existsSync), ...installed];
  const needed = [...[...IN_VAR, ...MOVABLE].map(at), ...listLinkTarget(join(root, "etc/resolv.conf"))];
  const settings = new Set([...SETTINGS_FOLDERS, LINUXBREW_SETTINGS].map(at));
  return {
    outside: [...new Set(outside)],
    open: needed.filter((path) => outside.some((folder) => isWithin(path, folder)) && existsSync(path)),
    secrets: [
      ...top.flatMap((entry) => (entry.isFile() ? describeSecret(at(entry.name), true) : [])),
      ...inOpt.filter(({ kind }) => kind !== "folder"),
      ...[...settings].flatMap((folder) => findSecrets(folder, folder)),
    ],
  };
}

function findSecrets(folder: string, top: string): Secret[] {
  return listEntries(folder).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    const name = path.slice(top.length + 1);
    const isNamed = HOLDS_LOGINS.test(name) && !PUBLIC_KEYS.test(name);
    if (ESSENTIAL.test(name)) return [];
    if (entry.isSymbolicLink()) return isNamed ? describeSecret(realPath(path), true) : [];
    const found = describeSecret(path, isNamed);
    return found.length === 0 && entry.isDirectory() ? findSecrets(path, top) : found;
  });
}

/** A path is a secret if its name says so, or if not every user may read it. One that we cannot read is left out. */
function describeSecret(path: string, isNamed: boolean): Secret[] {
  try {
    const stats = lstatSync(path);
    const isPublic = (stats.mode & (stats.isDirectory() ? constants.S_IXOTH : constants.S_IROTH)) !== 0;
    if (isPublic && !isNamed) return [];
    if (stats.isDirectory()) return isWorthHiding(path) ? [{ path, kind: "folder" }] : [];
    // An empty file holds no secret. A socket has no size, but gives access to a service.
    const hasContent = stats.isFile() ? stats.size > 0 : stats.isSocket();
    return hasContent && mayUse(path, constants.R_OK) ? [{ path, kind: isPublic ? "settings" : "file" }] : [];
  } catch {
    return [];
  }
}

/** Lists the homes of the people in /etc/passwd. A system account's home, such as /usr/sbin, is not one. */
export function parseHomes(passwd: string): string[] {
  const system = getSystemNames(process.platform);
  return passwd.split("\n").flatMap((line) => {
    const [, , uid, , , home = ""] = line.split(":");
    const isPerson = uid === "0" || (Number(uid) >= 1000 && Number(uid) < 60_000);
    const isSystem = /^\/(dev|proc|sys)(\/|$)|^\/usr\/(local|s?bin|lib|share)\/?$/.test(home);
    return isPerson && home.startsWith("/") && !isSystem && !system.test(relative("/", home)) ? [home] : [];
  });
}

function listLinkTarget(path: string): string[] {
  try {
    return [resolve(path, "..", readlinkSync(path))];
  } catch {
    return [];
  }
}

function isWorthHiding(folder: string): boolean {
  if (!mayUse(folder, constants.X_OK)) return false;
  try {
    const listing = opendirSync(folder, { bufferSize: 1 });
    try {
      return listing.readSync() !== null;
    } finally {
      listing.closeSync();
    }
  } catch {
    // Files can be opened by name in a folder that cannot be listed.
    return true;
  }
}

function mayUse(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Whether a folder holds many homes or drives, so that being on PATH must not open it. */
export function isDataFolder(path: string): boolean {
  return [...DATA_FOLDERS, "var"].includes(basename(path));
}
