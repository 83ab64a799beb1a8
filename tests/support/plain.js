// Each host as a user runs it: its own flags and folders, and none of our hooks or bridges.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { getHost } from "../../src/hosts/registry.ts";
import { play } from "../../src/stand-in/play.ts";
import { startStandIn } from "../../src/stand-in/server.ts";

const KEY = "made-up";

const SET_UPS = {
  claude: (url) => ({
    args: "-p --output-format stream-json --verbose --allowedTools Bash,Read,Skill,Agent",
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  }),
  codex: (url) => ({
    args: "exec --json --skip-git-repo-check --sandbox danger-full-access",
    env: { MOCK_KEY: KEY },
    files: {
      ".codex/config.toml": `model_provider = "mock"\nanalytics.enabled = false\nfeatures.plugins = false
[model_providers.mock]\nname = "mock"\nbase_url = "${url}"\nenv_key = "MOCK_KEY"\n`,
    },
  }),
  opencode: (url) => ({
    args: "run --format json -m mock/m --title run",
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      npm_config_offline: "true",
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        provider: {
          mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: url, apiKey: KEY }, models: { m: {} } },
        },
      }),
    },
  }),
  grok: (url) => ({
    args: "--output-format streaming-json -m mock --always-approve",
    promptFlag: "-p",
    env: { GROK_DISABLE_AUTOUPDATER: "1", GROK_TELEMETRY_ENABLED: "0", GROK_TURN_SUMMARY: "0", GROK_FOLDER_TRUST: "0" },
    files: {
      ".grok/config.toml": `[model.mock]\nmodel = "m"\nbase_url = "${url}"\napi_key = "${KEY}"\ncontext_window = 200000\n`,
    },
  }),
  gemini: (url) => ({
    args: "-o stream-json -m gemini-2.5-pro --approval-mode yolo",
    promptFlag: "-p",
    env: {
      GEMINI_API_KEY: KEY,
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),
  copilot: (url) => ({
    args: "--output-format json --allow-all-tools --allow-all-paths --no-auto-update",
    promptFlag: "-p",
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: url,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "m",
    },
  }),
};

/** Runs the host once against the stand-in, and gives what it printed. */
export async function plainRun(name, { home, dir, PATH, prompt, script, more = [] }) {
  const host = getHost(name);
  const skill = (called) => join(home, host.skills.folder, called);
  const stage = { bare: false, home, workspace: dir, plugin: () => undefined, skill };
  const standIn = await startStandIn((request) => play(script, request, host.dialect, stage));
  try {
    const { args, promptFlag, env, files = {} } = SET_UPS[name](standIn.origin + host.dialect.basePath);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), content);
    }
    const words = [...args.split(" "), ...more, ...(promptFlag ? [promptFlag, prompt] : [])];
    const running = promisify(execFile)(host.program, words, {
      cwd: dir,
      env: { PATH, HOME: home, ...buildLoopbackEnv(standIn), ...env },
      timeout: 90_000,
    });
    running.child.stdin.end(promptFlag ? "" : prompt);
    return (await running).stdout;
  } finally {
    await standIn.close();
  }
}

/** Sends all else that a host asks for to the stand-in, which forwards nothing. */
export function buildLoopbackEnv({ origin }) {
  const direct = "127.0.0.1,localhost";
  return { HTTPS_PROXY: origin, https_proxy: origin, NO_PROXY: direct, no_proxy: direct };
}
