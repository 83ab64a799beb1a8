import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { release } from "../support/git.js";
import { project, skillFile } from "../support/project.js";

const described = (name, description, body = "Sort the items by name, and reply with the list.\n") =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}`;

async function check({ run }, ...args) {
  const { code, stdout, stderr } = await run(["check", "--json", ...args]);
  expect(stderr).toBe("");
  const report = JSON.parse(stdout);
  const statuses = (skill) => Object.values(skill.hosts).map(({ status }) => status);
  return { code, ...report, table: Object.fromEntries(report.skills.map((skill) => [skill.path, statuses(skill)])) };
}

test("each real host says what it shows, and the static rules predict the same", async () => {
  const one = project({
    "skills/sound/SKILL.md": described("sound", "Sorts <teas> & coffees. Use when asked to put drinks in order."),
    "skills/colon/SKILL.md": described("colon", "Sorts cups. Use when: asked to."),
    "skills/hash/SKILL.md": described("hash", "Sorts the posts in #garden by date."),
    "skills/bom/SKILL.md": `\ufeff${described("bom", "Sorts spoons.")}`,
    "skills/long/SKILL.md": described("long", "Sorts nails by length and width. ".repeat(36).trim()),
  });
  const { code, table, skills, hosts, notes, costs } = await check(one);
  expect(hosts.map(({ name, asked }) => asked && name)).toEqual([
    "claude",
    "codex",
    "opencode",
    "grok",
    "gemini",
    "copilot",
    "pi",
  ]);
  expect(table).toEqual({
    "skills/bom": ["ok", "absent", "ok", "replaced", "ok", "ok", "ok"],
    "skills/colon": ["ok", "name-only", "ok", "ok", "ok", "absent", "absent"],
    "skills/hash": ["cut", "name-only", "cut", "cut", "cut", "cut", "cut"],
    "skills/long": ["ok", "name-only", "ok", "cut", "ok", "absent", "ok"],
    "skills/sound": ["ok", "name-only", "ok", "ok", "ok", "ok", "ok"],
  });
  expect(code).toBe(1);
  const [, , hash, , sound] = skills;
  expect(hash.hosts.claude).toMatchObject({ description: "Sorts the posts in", cut_at: 18, predicted: false });
  expect(hash.findings).toMatchObject([{ rule: "yaml-comment", file: "skills/hash/SKILL.md", line: 3 }]);
  expect(sound.findings).toEqual([]);
  expect(Object.values(sound.hosts).map(({ body }) => body)).toEqual(Array(7).fill("same"));
  expect(notes.filter((note) => note.includes("only the names"))).toHaveLength(1);
  for (const { host, skills: priced } of costs) {
    const { listing, body } = priced.find(({ name }) => name === "sound");
    const labels = listing.characters - "sound".length - (sound.hosts[host].description?.length ?? 0);
    expect([host, listing.measured, body.measured, labels > 2 && labels < 200]).toEqual([host, true, true, true]);
    expect(priced.filter(({ pushed_out }) => pushed_out)).toEqual([]);
  }
  expect((await check(one, "--static")).table).toEqual(table);
});

test("paths that do not ship together neither crowd out nor shadow one another", async () => {
  const many = Array.from({ length: 30 }, (_, n) => [
    `many/s${n}/SKILL.md`,
    described(`s${n}`, `Sorts kind ${n}. ${"It covers much. ".repeat(85).trim()}`, ""),
  ]);
  const one = project({
    ...Object.fromEntries(many),
    "a/twin/SKILL.md": described("twin", "The first."),
    "b/twin/SKILL.md": described("twin", "Another."),
  });
  const apart = await check(one, "--host", "claude", "a/twin", "b/twin", ...many.map(([path]) => path));
  expect([apart.code, new Set(Object.values(apart.table).flat())]).toEqual([0, new Set(["ok"])]);
  const together = await check(one, "--host", "claude", "many");
  expect([together.code, new Set(Object.values(together.table).flat())]).toEqual([1, new Set(["ok", "name-only"])]);
});

test("a body that arrives changed or cut is reported, and what a skill runs stays in the sandbox", async () => {
  const long = Array.from(
    { length: 1500 },
    (_, n) => `Rule ${n}: keep every greeting short, kind and to the point.`,
  ).join("\n");
  const one = project({ "long/SKILL.md": described("long", "Long.", long) });
  one.write({
    "runs/SKILL.md": described(
      "runs",
      "Runs.",
      `Begin with this line of text.\nToday: !\`touch ${one.dir}/escaped; date\`\nEnd with this one here.\n`,
    ),
  });
  const { skills } = await check(one, "--host", "claude,codex", "long", "runs");
  expect(skills.map(({ hosts }) => [hosts.claude.body, hosts.codex.body])).toEqual([
    ["same", "truncated"],
    ["changed", "same"],
  ]);
  expect(skills[0].findings).toContainEqual(expect.objectContaining({ rule: "body-truncated", hosts: ["codex"] }));
  expect(skills[1].findings).toContainEqual(expect.objectContaining({ rule: "body-changed", line: 7 }));
  expect(existsSync(join(one.dir, "escaped"))).toBe(false);
});

test("a marketplace's plugins are installed from the ref given, each on its own merits", async () => {
  const manifest = (name, more) => JSON.stringify({ name, version: "1.0.0", ...more });
  const plugins = ["good", "bad"].map((name) => ({ name, source: `./${name}` }));
  const one = project({
    ".claude-plugin/marketplace.json": JSON.stringify({ name: "shop", owner: { name: "Shop" }, plugins }),
    "good/.claude-plugin/plugin.json": manifest("good"),
    "good/skills/greet/SKILL.md": skillFile(),
    "bad/.claude-plugin/plugin.json": manifest("bad", { skills: "skills/" }),
    "bad/skills/wave/SKILL.md": skillFile("wave"),
  });
  release(one.dir);
  one.write({ "good/skills/greet/SKILL.md": "Broken since." });
  const { table, skills } = await check(one, "--host", "claude,codex", "--ref", "v1");
  expect(table).toEqual({ "good/skills/greet": ["ok", "name-only"], "bad/skills/wave": ["absent", "name-only"] });
  expect(skills.flatMap(({ findings }) => findings)).toMatchObject([
    { rule: "plugin-skills-path", message: expect.stringContaining("claude says:") },
  ]);
});

test("--installed asks about the user's own folders, with their settings, and changes nothing", async () => {
  const one = project({
    "~/dotfiles/greet/SKILL.md": described("greet", "The personal copy."),
    "~/.agents/skills/unlinked/SKILL.md": skillFile("unlinked"),
    "~/.codex/config.toml": "[features]\nomit_skill_descriptions = false\n",
    "~/.claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" } }),
    ".claude/skills/greet/SKILL.md": described("greet", "The project's copy."),
  });
  mkdirSync(join(one.home, ".claude/skills"));
  symlinkSync("../../dotfiles/greet", join(one.home, ".claude/skills/greet"));
  const listing = () => execFileSync("find", [one.root, "-printf", "%p %s %C@\\n"], { encoding: "utf8" });
  const before = listing();
  const { table } = await check(one, "--installed", "--host", "claude,codex");
  expect(table).toEqual({
    [join(one.home, ".claude/skills/greet")]: ["ok", "absent"],
    [join(one.home, ".agents/skills/unlinked")]: ["absent", "ok"],
    ".claude/skills/greet": ["shadowed", "absent"],
  });
  expect(listing()).toBe(before);
});

test.each([[[]], [["--static"]]])("--installed %j follows the variables that move a host's folder", async (flags) => {
  const one = project({
    "~/.claude/skills/left/SKILL.md": skillFile("left"),
    "~/.codex/skills/stale/SKILL.md": skillFile("stale"),
    "~/work/skills/greet/SKILL.md": skillFile(),
    "elsewhere/skills/wave/SKILL.md": skillFile("wave"),
    "elsewhere/config.toml": "[features]\nomit_skill_descriptions = false\n",
  });
  const env = { CLAUDE_CONFIG_DIR: join(one.home, "work"), CODEX_HOME: join(one.dir, "elsewhere") };
  const { stdout } = await one.run(["check", "--installed", "--host", "claude,codex", "--json", ...flags], env);
  const { skills } = JSON.parse(stdout);
  expect(
    Object.fromEntries(skills.map(({ name, hosts }) => [name, [hosts.claude.status, hosts.codex.status]])),
  ).toEqual({
    left: ["absent", "absent"],
    stale: ["absent", "absent"],
    greet: ["ok", "absent"],
    wave: ["absent", flags.length > 0 ? "name-only" : "ok"],
  });
  expect(skills.find(({ name }) => name === "left").findings.map(({ fix }) => fix)).toContain(
    "Link it into ~/work/skills.",
  );
});

test("preflight gives check's reason and fix, and notices a copy that shadows the arm's", async () => {
  const one = project({
    "bom/SKILL.md": `\ufeff${skillFile("bom")}`,
    "greet/SKILL.md": skillFile(),
    "ws/.grok/skills/greet/SKILL.md": described("greet", "Something else altogether."),
    "trial.yaml": "skill: greet\nworkspace: ws\nhosts: grok\ncases: [{ prompt: Hi, should_trigger: true }]",
  });
  const [{ message, fix }] = (await check(one, "--static", "--host", "codex", "bom")).skills[0].findings;
  const { code, stderr } = await one.run(["run", "bom", "--should", "Hi", "--rehearse", "--host", "codex"]);
  expect([code, stderr]).toEqual([3, expect.stringContaining(`${message} Fix: ${fix}`)]);
  expect((await one.run(["run", "--rehearse"])).stderr).toContain('another skill called "greet" is listed in place');
});

test("a load that fails is an error at its line, in the host's words, and the other skills are still loaded", async () => {
  const one = project({
    "inline/SKILL.md": described("inline", "Inline.", "Begin here.\nNow: !`date`\n```md\nState: !`sh gone.sh`\n```\n"),
    "block/SKILL.md": described("block", "Block.", "Begin with the state.\n\n```!\nsh lost.sh\n```\n"),
    "mended/SKILL.md": described("mended", "Mended.", "Begin here.\nSay ! `sh gone.sh`, or !`sh gone.sh || true`\n"),
    "forked/SKILL.md": described("forked", "Forked.\ncontext: fork"),
    "plain/SKILL.md": described("plain", "Plain.", "Reply with a list.\n"),
  });
  const { code, skills, hosts } = await check(one, "--host", "claude");
  const failed = (line, script) => [
    { rule: "load-failed", severity: "error", line, message: expect.stringMatching(`command failed.*${script}`) },
  ];
  expect(
    Object.fromEntries(skills.map(({ name, hosts, findings }) => [name, [hosts.claude.body, findings]])),
  ).toMatchObject({
    inline: ["failed", failed(9, "gone.sh")],
    block: ["failed", failed(8, "lost.sh")],
    mended: ["changed", [{ rule: "body-changed" }]],
    forked: ["same", []],
    plain: ["same", []],
  });
  expect([code, hosts[0].version]).toEqual([1, expect.stringMatching(/^\d+\.\d+\.\d+$/)]);
  const { stdout } = await one.run(["check", "inline", "--host", "claude"]);
  expect(stdout).toMatch(new RegExp(`inline +load-failed\nhost version +${hosts[0].version}\n`));
});

const json = JSON.stringify;

// In each case the settings switch off `alpha`, which lies in the home, and `gamma`, which lies in the project.
test.each([
  [
    "claude",
    ".claude",
    () => ({
      "~/.claude/settings.json": json({ skillOverrides: { alpha: "off" } }),
      ".claude/settings.local.json": json({ skillOverrides: { gamma: "user-invocable-only" } }),
    }),
  ],
  [
    "codex",
    ".agents",
    ({ home, dir }) => ({
      "~/.codex/config.toml": [`${home}/.agents/skills/alpha`, `${dir}/.agents/skills/gamma`]
        .map((folder) => `[[skills.config]]\npath = "${folder}/SKILL.md"\nenabled = false\n`)
        .join(""),
    }),
  ],
  [
    "opencode",
    ".agents",
    () => ({
      "~/.config/opencode/opencode.json": json({
        permission: { "*": "deny", skill: { "?eta": "allow", gamma: "allow" } },
      }),
      "opencode.jsonc": json({ agent: { build: { permission: { skill: { "g*": "deny" } } } } }),
    }),
  ],
  [
    "grok",
    ".agents",
    ({ dir }) => ({
      "~/.grok/config.toml": `[folder_trust]\nenabled = false\n[skills]\ndisabled = ["gamma"]\nignore = ["~/.agents/skills/alpha", "${dir}/x"]\n`,
    }),
  ],
  [
    "gemini",
    ".agents",
    () => ({
      "~/.gemini/settings.json": json({
        skills: { disabled: ["Alpha"] },
        security: { folderTrust: { enabled: false } },
      }),
      ".gemini/settings.json": json({ skills: { disabled: ["gamma"] } }),
    }),
  ],
  [
    "copilot",
    ".agents",
    () => ({
      "~/.copilot/settings.json": json({ disabledSkills: ["alpha", "gamma"] }),
    }),
  ],
])(
  "--installed on %s: a skill that the user has switched off is absent, and no error",
  async (host, root, settings) => {
    const one = project({
      [`~/${root}/skills/alpha/SKILL.md`]: skillFile("alpha"),
      [`~/${root}/skills/beta/SKILL.md`]: skillFile("beta"),
      [`${root}/skills/gamma/SKILL.md`]: skillFile("gamma"),
    });
    one.write(settings(one));
    for (const flags of [[], ["--static"]]) {
      const { code, skills } = await check(one, "--installed", "--host", host, ...flags);
      const seen = skills.map(({ name, hosts, findings }) => [
        name,
        [hosts[host].status, ...findings.map(({ rule }) => rule)],
      ]);
      expect([code, Object.fromEntries(seen)]).toEqual([
        0,
        {
          alpha: ["absent", "switched-off"],
          beta: [host === "codex" ? "name-only" : "ok"],
          gamma: ["absent", "switched-off"],
        },
      ]);
      expect(skills[0].hosts[host].predicted).toBe(flags.length > 0);
    }
  },
);

test("after a sync, each host whose variable has moved its folder of skills lists the library's", async () => {
  const one = project({ "lib/skills/greet/SKILL.md": skillFile() });
  const moves = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "XDG_CONFIG_HOME",
    "GROK_HOME",
    "GEMINI_CLI_HOME",
    "COPILOT_HOME",
    "PI_CODING_AGENT_DIR",
  ];
  const env = Object.fromEntries(moves.map((name) => [name, join(one.home, name.toLowerCase())]));
  await one.run(["skill", "sync", "--library", "lib"], env);
  const { skills } = JSON.parse((await one.run(["check", "--installed", "--json"], env)).stdout);
  expect(skills.flatMap(({ hosts }) => Object.values(hosts).map(({ body }) => body))).toEqual(Array(7).fill("same"));
});

test("a plugin goes in through each host's own marketplace, and one that is refused is one finding", async () => {
  const plugins = [
    { name: "kit", source: "./" },
    { name: "odd", source: "./odd" },
  ];
  const one = project({
    ".claude-plugin/marketplace.json": json({ name: "shop", owner: { name: "Shop" }, plugins }),
    ".agents/plugins/marketplace.json": json({
      name: "shop",
      plugins: [{ name: "kit", source: { source: "url", url: "./" } }],
    }),
    ".claude-plugin/plugin.json": json({ name: "kit" }),
    "skills/greet/SKILL.md": skillFile(),
    "odd/plugin.json": json({ name: "odd", commands: "commands/" }),
    "odd/skills/wave/SKILL.md": skillFile("wave"),
    "odd/skills/nod/SKILL.md": skillFile("nod"),
  });
  const { table, errors, skills } = await check(one, "--host", "claude,codex");
  expect(table).toEqual({
    "skills/greet": ["ok", "name-only"],
    "odd/skills/nod": ["absent", "name-only"],
    "odd/skills/wave": ["absent", "name-only"],
  });
  expect([errors, skills.find(({ name }) => name === "nod").findings]).toMatchObject([
    1,
    [{ rule: "plugin-refused", file: "odd/plugin.json", message: expect.stringContaining("commands") }],
  ]);
});

test("a skill that keeps a host from starting is reported, and the host is asked about the rest", async () => {
  const example = fileURLToPath(new URL("../../examples/own-host", import.meta.url));
  const one = project({
    "skills/bad/SKILL.md": skillFile("bad"),
    "skills/greet/SKILL.md": skillFile(),
    "adapter.mjs": `import { tiny } from ${json(join(example, "adapter.js"))};
      export const fussy = { ...tiny, name: "fussy", program: "fussy-agent" };`,
    "~/bin/fussy-agent": '#!/bin/sh\n[ -e ~/.agents/skills/bad ] && echo No. >&2 && exit 1\nexec tiny-agent "$@"\n',
  });
  chmodSync(join(one.home, "bin/fussy-agent"), 0o755);
  const env = { PATH: [join(one.home, "bin"), example, process.env.PATH].join(":") };
  const { stdout } = await one.run(["check", "--json", "--adapter", "./adapter.mjs", "--host", "fussy"], env);
  expect(JSON.parse(stdout)).toMatchObject({
    errors: 1,
    skills: [
      { findings: [{ rule: "not-listed", message: expect.stringContaining("fussy says: No.") }] },
      { findings: [], hosts: { fussy: { status: "ok", predicted: false } } },
    ],
  });
});

test("bodies that do not fit in one conversation are loaded in another", async () => {
  const body = (name) => Array.from({ length: 2800 }, (_, n) => `Step ${n} of ${name} is to sort the items by name.\n`);
  const names = ["ant", "bee", "cat"];
  const files = names.map((name) => [`${name}/SKILL.md`, described(name, `Sorts ${name}s.`, body(name).join(""))]);
  const { skills, notes } = await check(project(Object.fromEntries(files)), "--host", "grok");
  expect(skills.filter(({ hosts }) => hosts.grok.body === null)).toEqual([]);
  expect(notes.join()).not.toContain("Not every body");
});
