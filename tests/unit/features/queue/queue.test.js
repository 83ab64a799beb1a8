import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseQueueAddress } from "../../../../src/features/queue/address.ts";
import { admitJob, admitWorkspace } from "../../../../src/features/queue/admit.ts";
import { writeReceivedEvidence } from "../../../../src/features/queue/evidence.ts";
import { InputServer } from "../../../../src/features/queue/input-server.ts";
import { guardWorkspaceLogins } from "../../../../src/features/queue/logins.ts";
import {
  CHUNK_BYTES,
  countChunks,
  downloadChunks,
  pack,
  readChunk,
  unpack,
} from "../../../../src/features/queue/pack.ts";
import { idSchema, newId } from "../../../../src/features/queue/protocol.ts";
import { listLoginNotes, resolveAllowances } from "../../../../src/features/queue/worker-options.ts";
import { buildEmptyJob } from "../../../../src/model/job.ts";
import { buildTree, makeFileEntry } from "../../../../src/snapshot/tree.ts";
import { project } from "../../../support/project.js";

const file = (path, content) =>
  makeFileEntry(path, Buffer.from(typeof content === "string" ? content : JSON.stringify(content)));
const variable = (name) => `\${${name}}`;

describe("a worker", () => {
  const env = {
    ANTHROPIC_API_KEY: "usual-made-up-key",
    COPY: "usual-made-up-key",
    TEAM: "team-made-up-key",
    OTHER: "x",
    OPENAI_API_KEY: "another-made-up-key",
  };
  const user = { home: "/home/worker", env, read: () => null };
  const allowed = {
    env: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "COPY", "TEAM"],
    settings: ["features", "env.TOKEN"],
    read: ["/data"],
    write: [],
    network: ["packages", "*.example.org", "localhost:5432"],
  };
  const base = { ...buildEmptyJob("claude"), script: null };
  const jobWith = ({ host, sandbox, ...more }) => ({
    ...base,
    ...more,
    host: { ...base.host, ...host },
    sandbox: { ...base.sandbox, ...sandbox },
  });
  const base_url = "https://gateway.test";

  test.each([
    [{ home: "own" }, "own home"],
    [{ sandbox: { read: ["~/.ssh"] } }, "--allow-read ~/.ssh"],
    [{ sandbox: { copy: ["/data/../etc"] } }, "--allow-read"],
    [{ sandbox: { write: ["/data"] } }, "--allow-write /data"],
    [{ sandbox: { network: ["packages", "open"] } }, "--allow-network open."],
    [{ sandbox: { network: ["example.org", "a.example.org:22"] } }, "--allow-network example.org,a.example.org:22."],
    [{ sandbox: { network: ["pypi.org", "*.a.example.org", "127.0.0.1:5432", "localhost"] } }, "network localhost."],
    [{ sandbox: { network: ["*"] } }, "is not a host or a preset"],
    [{ mcp: { a: { url: "http://localhost:6379/mcp", headers: {} } } }, "--allow-network localhost:6379."],
    [{ host: { api_key_env: "OTHER" } }, "--allow-env OTHER"],
    [{ env: { A: variable("OTHER:-none") }, script: [] }, "--allow-env OTHER"],
    [{ mcp: { a: { url: base_url, headers: { b: variable("OTHER") } } } }, "--allow-env OTHER"],
    [{ env: { A: variable("COPY") } }, "usual key"],
    [{ host: { base_url, api_key_env: "ANTHROPIC_API_KEY" } }, "base_url"],
    [{ host: { base_url, api_key_env: "COPY" } }, "base_url"],
    [{ env: { ANTHROPIC_BASE_URL: base_url } }, "env.ANTHROPIC_BASE_URL"],
    [{ env: { https_proxy: "gateway.test:80" } }, "env.https_proxy"],
    [{ settings: { env: { X: "1" }, featuresX: {} } }, "--allow-setting env.X,featuresX"],
    [{ env: { NEVER_HEARD_OF: "gateway" } }, "--allow-setting env.NEVER_HEARD_OF"],
    [{ env: { TOKEN: variable("OPENAI_API_KEY") }, host: { base_url, api_key_env: "TEAM" } }, "base_url"],
    [{ stubs: { "../../a": "" } }, "stubs"],
    [{ skills: [{ name: "..", input: "a", install: "home" }] }, "skills.0.name"],
    [{ plugins: [{ name: "a", input: "a", install: "home", marketplace: { name: "a", path: "../.." } }] }, "path"],
    [{ scripts: ["../a"] }, "scripts.0"],
  ])("refuses %j", (given, reason) => {
    expect(() => admitJob(jobWith(given), allowed, user)).toThrow(reason);
  });

  test.each([
    { env: { CI: "1", TOKEN: variable("TEAM") }, settings: { features: { a: 1 } }, sandbox: { copy: ["/data/m2"] } },
    { host: { base_url, api_key_env: "TEAM" }, env: { HTTPS_PROXY: base_url } },
    { host: { base_url, api_key_env: "OTHER" }, script: [] },
    { host: { base_url }, env: { DEBUG: "1" } },
  ])("admits %j", (given) => {
    expect(admitJob(jobWith(given), allowed, user)).toEqual(jobWith(given));
  });

  const link = (path, target) => ({ kind: "link", path, target });
  const guard = (host, entries, settings = [], entry = {}) =>
    guardWorkspaceLogins(buildTree(entries), jobWith({ host: { host, ...entry } }), settings, user);

  test.each([
    ["claude", "env.A_URL", file(".claude/settings.local.json", '{ "env": { "\\u0041_URL": "", "CI": "1" } }')],
    ["claude", ".claude/settings.json", file(".claude/settings.json", "{")],
    ["claude", ".claude/settings.json", link(".claude/settings.json", "/elsewhere")],
    ["claude", ".claude", link(".claude", "a")],
    ["codex", "profiles.a.b", file(".codex/config.toml", "[profiles.a]\nb = 1")],
    ["gemini", "env.A,env.B", file(".gemini/.env", "# Ours\r\nexport A=1\r\nB = 2")],
    ["gemini", "env.A,.env", file(".env", "A: 1\nsource other")],
    ["grok", "env.A", file(".claude/settings.json", { env: { A: "" } })],
    ["copilot", "a", file(".github/copilot/settings.json", { a: 1 })],
    ["opencode", "provider.a", file("opencode.jsonc", '{ "provider": { "a": [] }, /* ours */ }')],
  ])("keeps its usual login for %s from a workspace's %s, unless told", (host, names, entry) => {
    expect(() => guard(host, [entry])).toThrow(new RegExp(`${entry.path} .* --allow-setting ${names}$`));
    for (const settings of [names.split(","), [entry.path]]) expect(() => guard(host, [entry], settings)).not.toThrow();
    expect(() => guard(host, [entry], [], { api_key_env: "TEAM" })).not.toThrow();
  });

  test("takes a common workspace, but none with a repository of its own", () => {
    const own = file(".claude/settings.json", { permissions: { allow: [] }, hooks: {} });
    const others = ["config.json", ".env.example", "a/.env", ".gemini/settings.json"].map((path) => file(path, "A=1"));
    expect(() => guard("claude", [own, link(".claude/skills", "../a"), ...others])).not.toThrow();
    expect(() => admitWorkspace(base, buildTree([file(".git/config", "")]))).toThrow(".git");
  });

  test("says at its start which hosts have no login", () => {
    expect(listLoginNotes(["claude", "grok"], user)).toEqual([expect.stringMatching(/^Grok.* has no login/)]);
  });

  test("allows no variable that holds the queue's password, and no link out of an allowed folder", () => {
    const queue = "rediss://me:team-made-up-key@queue.test/2";
    const address = parseQueueAddress(queue);
    expect(address).toMatchObject({ tls: true, port: 6379, db: 2, shown: "rediss://me:***@queue.test/2" });
    expect(() => resolveAllowances({ queue, allowEnv: ["TEAM"] }, user, address)).toThrow("TEAM holds the queue's");
    const { dir, home } = project({});
    symlinkSync(home, join(dir, "out"));
    const own = resolveAllowances({ queue, allowRead: [dir] }, user, address);
    expect(() => admitJob(jobWith({ sandbox: { read: [join(dir, "out")] } }), own, user)).toThrow("--allow-read");
  });
});

test.each(["queue.test:6379", "http://queue.test", "redis://:hunter2/x@queue.test", "redis://:hunter2%@queue.test"])(
  "the address %s is refused, and not quoted",
  (given) => expect(() => parseQueueAddress(given)).toThrow(/^--queue: must be (?!.*hunter2)/),
);

describe("a pack", () => {
  const tree = buildTree([
    makeFileEntry("a/large", Buffer.alloc(CHUNK_BYTES * 2, "x"), true),
    file("a/empty", ""),
    { kind: "link", path: "b", target: "a" },
  ]);

  test("arrives whole, within its limit, or not at all", async () => {
    const [from, to] = ["from", "to"].map((name) => join(project({}).dir, name));
    pack(tree, from);
    expect(countChunks(from)).toBe(3);
    const next = async (index) => readChunk(from, index);
    await expect(downloadChunks(to, CHUNK_BYTES, next)).rejects.toThrow("larger than");
    await downloadChunks(to, Infinity, next);
    expect(unpack(to, tree.hash).entries.map(({ path }) => path)).toEqual(["a", "a/empty", "a/large", "b"]);
    writeFileSync(to, readFileSync(from).fill("y", 5000, 5001));
    expect(() => unpack(to, tree.hash)).toThrow("does not have that hash");
  });

  test.each(["../a", "/a", "a/../../b"])("may not hold %s", (path) => {
    const [to, climbing] = [join(project({}).dir, "to"), buildTree([file(path, "")])];
    pack(climbing, to);
    expect(() => unpack(to, climbing.hash)).toThrow("must stay in its folder");
  });

  test("of any size takes 64 MB of Redis, and is sent again where that lost it", async () => {
    const held = new Map();
    const redis = {
      pexpire: async (key) => held.has(key),
      set: async (key, { length }) => held.set(key, length),
      unlink: async (key) => held.delete(key),
    };
    const large = buildTree([makeFileEntry("large", Buffer.alloc(CHUNK_BYTES * 140))]);
    const supply = new InputServer([large], project({}).dir, redis, { input: (_, chunk) => chunk }, 1000);
    for (let chunk = 0; chunk < 136; chunk += 8) await supply.send(large.hash, chunk);
    expect([held.size, held.has(0), held.has(135)]).toEqual([128, false, true]);
    held.clear();
    await supply.send(large.hash, 135);
    expect(held.has(135)).toBe(true);
  });
});

describe("evidence", () => {
  const outcome = {
    ...{ host_version: "1", sandbox: "bubblewrap", places: { home: "", workspace: "", tmp: "" }, started: "" },
    ...{ seconds: 1, ending: "exit", detail: null, exit_code: 0, signal: null, silent_seconds: 0 },
  };
  const rest = (more) => file("remainder.json", { boundary: "-", items: [], modes: [], left_out: [], ...more });
  const layOut = (...entries) => {
    const folder = join(project({}).dir, "evidence");
    mkdirSync(folder);
    const tree = buildTree([
      file("attempt.json", outcome),
      file("looks.json", []),
      file("change.json", []),
      ...entries,
    ]);
    writeReceivedEvidence(tree, buildEmptyJob("claude"), folder);
    return folder;
  };

  test("is laid out with the coordinator's own job", () => {
    const folder = layOut(file("job.json", {}), file("transcripts/a.jsonl", ""));
    expect(JSON.parse(readFileSync(join(folder, "job.json"), "utf8"))).toEqual(buildEmptyJob("claude"));
    expect(existsSync(join(folder, "transcripts/a.jsonl"))).toBe(true);
  });

  test.each([
    ["is a link", { kind: "link", path: "answer.txt", target: "../a" }],
    ["attempt.json", file("attempt.json", { ...outcome, sandbox: null })],
    ["out of place", file("stream.jsonl/a", "")],
    ["looks.json", file("looks.json", "[")],
    ["0.path", file("change.json", [{ path: "../a", change: "added", content: "1" }])],
    ["0.content", file("change.json", [{ path: "a", change: "added", content: "../../a" }])],
    ["items.0", rest({ items: [{ kind: "folder", path: "../a" }] })],
    ["change/1 is missing", file("change.json", [{ path: "a", change: "added", content: "1" }])],
    ["modes.0", rest({ modes: [["../a", 0o777]] })],
  ])("is refused: %s", (reason, entry) => {
    expect(() => layOut(entry)).toThrow(reason);
  });
});

test("no id reads as a number, which BullMQ would refuse", () => {
  const ids = Array.from({ length: 1000 }, newId);
  expect(ids.filter((id) => /^\d/.test(id) || !idSchema.safeParse(id).success)).toEqual([]);
});
