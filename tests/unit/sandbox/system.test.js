import { chmodSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { parseHomes, surveySystem } from "../../../src/sandbox/system.ts";
import { findToolchains } from "../../../src/sandbox/toolchains.ts";
import { folder } from "../../support/folders.js";

const madeUp = (paths, links = {}) => folder({ ...Object.fromEntries(paths.map((path) => [path, "x"])), ...links });
const under = (root, paths) => paths.map((path) => relative(root, path)).sort();

test("every top-level folder that is not the system's is hidden, and the system's parts in one are opened", () => {
  const system = ["usr/bin/sh", "nix/store/a", "var/lib/dpkg/status", "var/opt/tool/a", "mnt/wsl/resolv.conf"];
  const others = ["data/a", "anything/a", "mnt/c/a", "var/home/ann/a", "var/lib/postgresql/a"];
  const links = {
    bin: "-> usr/bin",
    home: "-> var/home",
    opt: "-> var/opt",
    "etc/resolv.conf": "-> ../mnt/wsl/resolv.conf",
  };
  const root = madeUp([...system, ...others], links);
  const { outside, open } = surveySystem(root, "linux");
  expect(under(root, outside)).toEqual(["anything", "data", "mnt", "var", "var/home"]);
  expect(under(root, open)).toEqual(["mnt/wsl/resolv.conf", "var/lib/dpkg", "var/opt"]);
});

test("on a Mac, the homes, the drives and the logs are hidden", () => {
  const system = ["System/a", "Library/a", "Applications/a", "opt/homebrew/a", "private/var/db/a", "private/etc/hosts"];
  const links = { etc: "-> private/etc", var: "-> private/var" };
  const root = madeUp([...system, "Users/ann/a", "Volumes/Disk/a", "private/var/log/a"], links);
  expect(under(root, surveySystem(root, "darwin").outside)).toEqual(["Users", "Volumes", "private/var/log"]);
});

test("a secret is what not everyone may read, or what usually holds a login", () => {
  const named = ["etc/apt/auth.conf", "etc/environment", "etc/ssh/ssh_host_rsa_key", "usr/local/etc/npmrc", "notes"];
  const strict = ["etc/app/db.ini", "etc/hosts", "etc/vpn"];
  const plain = ["etc/ssh/ssh_host_rsa_key.pub", "etc/apt/keyrings/vendor.key", "etc/app/environment", "etc/passwd"];
  const inFolders = ["etc/ssl/private/a", "etc/vpn/a", "usr/share/pip.ini"];
  const root = madeUp([...named, ...strict.slice(0, 2), ...plain, ...inFolders], {
    "etc/pip.conf": "-> ../usr/share/pip.ini",
  });
  for (const path of strict) chmodSync(join(root, path), 0o750);
  const found = surveySystem(root).secrets.map(({ path, kind }) => [relative(root, path), kind]);
  expect(Object.fromEntries(found)).toEqual({
    ...Object.fromEntries([...named, "usr/share/pip.ini"].map((path) => [path, "settings"])),
    "etc/app/db.ini": "file",
    "etc/ssl/private": "folder",
    "etc/vpn": "folder",
  });
});

test("people's homes are found wherever they are, and no folder of the system counts as one", () => {
  const accounts = { 0: "/root", 1: "/usr/sbin", 1000: "/opt/ann", 1001: "/usr/local", 1002: "/opt", 65534: "/none" };
  const passwd = Object.entries(accounts).map(([uid, home]) => `name:x:${uid}:0::${home}:/bin/sh\n`);
  expect(parseHomes(passwd.join(""))).toEqual(["/root", "/opt/ann"]);
});

test("a hidden top-level folder may itself be a toolchain's prefix, but a home or a drive may not", () => {
  const root = madeUp(["venv/bin/a", "venv/lib/a", "venv/notes", "tools/a", "home/bin/a", "home/lib/a", "mnt/a"]);
  const at = (...paths) => paths.map((path) => join(root, path));
  const hidden = { all: at("venv", "tools", "home", "mnt"), sealed: at("home", "mnt") };
  const { paths } = findToolchains(at("venv/bin", "tools", "home/bin", "mnt"), hidden, {});
  expect(under(root, paths)).toEqual(["home/bin", "tools", "venv/bin", "venv/lib"]);
});
