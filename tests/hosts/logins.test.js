import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inquiry } from "../support/inquiry.js";
import { logIn, subscription } from "../support/logins.js";
import { KEY, provider } from "../support/provider.js";
import { filesUnder, HOSTS, trial } from "../support/trial.js";

const sent = ({ requests }) => [
  ...new Set(requests.map(({ headers }) => headers["x-api-key"] ?? headers.authorization)),
];

test.each([
  ["claude", "ANTHROPIC_API_KEY", KEY],
  ["claude", "CLAUDE_CODE_OAUTH_TOKEN", `Bearer ${KEY}`],
  ["codex", "CODEX_API_KEY", `Bearer ${KEY}`],
  ["codex", "OPENAI_API_KEY", `Bearer ${KEY}`],
])("%s logs in with %s", async (host, variable, header) => {
  const model = await provider();
  await trial({ hosts: [model.keyless(host)] }).run(0, [], { env: { [variable]: KEY } });
  expect(sent(model)).toEqual([header]);
});

test.each(HOSTS)("a subscription to %s is lent to a fresh home without its refresh token", async (host) => {
  const model = await inquiry();
  const login = subscription(host);
  const p = trial({ hosts: [model.keyless(host)] });
  logIn(p, host, login, model.origin);
  await model.expectThat(p, {
    cannot: [`grep -rq ${login.refresh} ~ "$TMPDIR"`, `env | grep ${login.refresh}`, `cat ${p.home}/${login.path}`],
  });
  expect(sent(model)).toEqual([`Bearer ${login.access}`]);
  expect(filesUnder(p.home)).toEqual([join(p.home, login.path)]);
  expect(readFileSync(join(p.home, login.path), "utf8")).toBe(login.text);
});

test.each([
  ["claude", "no login", [], null, /--home own.*claude setup-token/],
  ["claude", "an expired login", [], -1, /--home own.*claude setup-token/],
  ["claude", "no login", ["--home", "own"], null, /claude setup-token/],
  ["codex", "no login", [], null, /codex login/],
  ["codex", "an expired login", [], -1, /codex login/],
  ["codex", "no login", ["--home", "own"], null, /codex login/],
])("%s with %s %j is exit 3 before any run, with the way to one", async (host, _, flags, hours, advice) => {
  const model = await provider();
  const p = trial({ hosts: [model.keyless(host)] });
  if (hours) logIn(p, host, subscription(host, hours), model.origin);
  expect((await p.run(3, flags)).stderr).toMatch(advice);
  expect([model.requests, p.records()]).toEqual([[], []]);
});

test("a subscriber whose Codex login is in the keyring is not billed through OPENAI_API_KEY", async () => {
  const model = await provider();
  const p = trial(
    { hosts: [model.keyless("codex")] },
    { "~/.codex/config.toml": 'cli_auth_credentials_store = "keyring"' },
  );
  await p.run(3, [], { env: { OPENAI_API_KEY: KEY } });
  expect(model.requests).toEqual([]);
});

test("an api_key_env that is not set is named", async () => {
  const model = await provider();
  const { stderr } = await trial({ hosts: [model.entry("claude")] }).run(3, [], { env: { TRIAL_KEY: "" } });
  expect(stderr).toContain("TRIAL_KEY, which is not set");
});
