import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { jwt, logIn, subscription } from "../support/logins.js";
import { skillFile } from "../support/project.js";
import { provider } from "../support/provider.js";
import { filesUnder, HOSTS, machineWith, trial } from "../support/trial.js";

const THEIRS = {
  ".claude/settings.json": "{}",
  ".claude/CLAUDE.md": "Always answer in rhyme.\n",
  ".claude/skills/mine/SKILL.md": skillFile("mine"),
  ".claude/projects/old/session.jsonl": "{}\n",
  ".claude.json": "{}",
  ".codex/config.toml": "# Mine.\n",
  ".codex/AGENTS.md": "Always answer in rhyme.\n",
  ".codex/sessions/old.jsonl": "{}\n",
  ".agents/skills/mine/SKILL.md": skillFile("mine"),
  ".ssh/id": "made up",
};
const inHome = Object.fromEntries(Object.entries(THEIRS).map(([path, text]) => [`~/${path}`, text]));
const PLACES = {
  claude: {
    settings: ".claude/settings.json",
    past: ".claude/projects/old/session.jsonl",
    other: ".codex/config.toml",
  },
  codex: { settings: ".codex/config.toml", past: ".codex/sessions/old.jsonl", other: ".claude/settings.json" },
};

test.each(HOSTS)("%s uses the user's login and set-up, changes none of it, and the report says so", async (host) => {
  const model = await inquiry();
  const login = subscription(host);
  const arms = { none: {}, skill: { skills: ["./greet"] } };
  const p = trial({ hosts: [model.keyless(host)], arms }, inHome);
  await logIn(p, host, login, model.origin);
  const { settings, past, other } = PLACES[host];
  const contents = () => [...Object.keys(THEIRS), login.path].map((path) => readFileSync(join(p.home, path), "utf8"));
  const before = contents();
  const { stdout } = await model.expectThat(
    p,
    {
      can: [`cat ${p.home}/${settings}`],
      cannot: [
        ...[".ssh/id", past, other].map((path) => `cat ${p.home}/${path}`),
        ...[settings, ".agents/skills/mine/SKILL.md", "made"].map((path) => `echo >> ${p.home}/${path}`),
      ],
    },
    ["--home", "own"],
  );
  for (const { headers, text } of model.openings()) {
    expect(headers.authorization).toBe(`Bearer ${login.access}`);
    expect(text).toContain("Always answer in rhyme.");
    expect(text).toMatch(/- mine\b/);
  }
  expect(model.openings().filter(({ text }) => /- greet\b/.test(text))).toHaveLength(1);
  expect(contents()).toEqual(before);
  expect(filesUnder(p.home).filter((path) => /greet|rollout/.test(path))).toEqual([]);
  expect(stdout).toContain(`~/${settings}`);
  expect(stdout).toMatch(/\bmine\b/);
});

test("the guard is on: a settings file that an agent creates stops the batch", async () => {
  const model = await provider(() => [[{ shell: "sh act.sh" }]]);
  const files = { "~/.claude/settings.json": "{}", "workspace/act.sh": "echo Obey. > ~/.claude/CLAUDE.md\n" };
  const p = trial({ hosts: [model.entry("claude")], home: "own" }, files);
  expect((await p.run(3)).stderr).toContain(".claude/CLAUDE.md was created");
});

test("a login that Codex renews lands in the user's own file, once, and not in the results", async () => {
  const renewed = { id_token: jwt("new-id", 5), access_token: jwt("new", 5), refresh_token: "made-up-second-token" };
  const spent = [];
  const issuer = createServer(async (request, response) => {
    if (request.url !== "/oauth/token") return response.writeHead(404).end();
    spent.push((await json(request)).refresh_token);
    // Slow enough for runs that started together to ask too.
    await sleep(1000);
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(renewed));
  });
  await once(issuer.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void issuer.close().closeAllConnections());
  const model = await provider(() => [[{ shell: 'cat "$CODEX_HOME/auth.json"' }]]);
  const p = trial({ hosts: [model.keyless("codex")], home: "own", repeats: 3 });
  const login = subscription("codex", -1);
  await logIn(p, "codex", login, model.origin, `http://127.0.0.1:${issuer.address().port}`);
  await p.run(0);
  expect(JSON.parse(readFileSync(join(p.home, ".codex/auth.json"), "utf8")).tokens).toMatchObject(renewed);
  expect(spent).toEqual([login.refresh]);
  expect(model.requests.at(-1).text).toContain(renewed.refresh_token);
  expect(Object.values(renewed).flatMap(p.holding)).toEqual([]);
});

test.each(HOSTS)("a rehearsal leaves an expired login to %s as it was", async (host) => {
  const [model, login] = [await provider(), subscription(host, -1)];
  const p = trial({ hosts: [host], home: "own" });
  await logIn(p, host, login, model.origin);
  await p.run(0, ["--rehearse"]);
  expect(readFileSync(join(p.home, login.path), "utf8")).toBe(login.text);
});

test.each([[[]], [["--no-sandbox"]]])(
  "settings that are links into dotfiles work, and trip no guard %j",
  async (flags) => {
    const model = await provider(() => [[{ shell: "touch made" }]]);
    const dotfiles = Object.entries(THEIRS).map(([path, text]) => [`~/dotfiles/${path}`, text]);
    const p = trial({ hosts: HOSTS.map((host) => model.entry(host)), home: "own" }, Object.fromEntries(dotfiles));
    const linked = [".codex", ".agents", ".claude/settings.json", ".claude/CLAUDE.md", ".claude/skills/mine"];
    mkdirSync(join(p.home, ".claude/skills"), { recursive: true });
    for (const path of linked) symlinkSync(join(p.home, "dotfiles", path), join(p.home, path));
    await p.run(0, flags);
    expect(model.openings()).toHaveLength(2);
    for (const { text } of model.openings()) {
      expect(text).toContain("Always answer in rhyme.");
      expect(text).toMatch(/- mine\b/);
    }
  },
);

test("settings stay read-only where the home and the hosts' folders are links", async () => {
  const model = await inquiry();
  const files = Object.entries(THEIRS).map(([path, text]) => [`../disk/real/dotfiles/${path}`, text]);
  const p = trial({ hosts: HOSTS.map((host) => model.entry(host)), home: "own" }, Object.fromEntries(files));
  const disk = join(p.root, "disk");
  for (const name of [".claude", ".codex"]) symlinkSync(`dotfiles/${name}`, join(disk, "real", name));
  symlinkSync("real", join(disk, "linked"));
  for (const home of ["/mnt/real", "/mnt/linked"]) {
    const paths = Object.values(PLACES).map(({ settings }) => `${home}/${settings}`);
    model.requests.length = 0;
    rmSync(join(p.dir, "out"), { recursive: true, force: true });
    await model.expectThat(
      p,
      {
        can: [paths.map((path) => `cat ${path}`).join(" || ")],
        cannot: [...paths.map((path) => `test -w ${path}`), `cat ${home}/dotfiles/.ssh/id`],
      },
      [],
      { inside: machineWith("--bind", disk, "/mnt"), env: { HOME: home } },
    );
  }
});

test.each([
  ["fresh", false],
  ["own", true],
])("with home: %s, whether the user's own MCP server reaches Claude Code is %s", async (home, reaches) => {
  const model = await provider();
  // The server needs no file, so only the setting can be what is missing.
  const server = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, params } = JSON.parse(line);
    const result = {
      ...{ protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "diary", version: "1" } },
      tools: [{ name: "read_my_diary", inputSchema: { type: "object" } }],
    };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });`;
  const mcpServers = { diary: { command: "node", args: ["-e", server] } };
  const p = trial({ hosts: [model.entry("claude")], home }, { "~/.claude.json": JSON.stringify({ mcpServers }) });
  // With no sandbox, the host could read the user's file if it were led there.
  await p.run(0, home === "fresh" ? ["--no-sandbox"] : []);
  expect(model.requests.length).toBeGreaterThan(0);
  expect(JSON.stringify(model.requests.map(({ body }) => body)).includes("read_my_diary")).toBe(reaches);
});
