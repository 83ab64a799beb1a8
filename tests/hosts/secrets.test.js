import { expect, test } from "vitest";
import { logIn, subscription } from "../support/logins.js";
import { KEY, provider, refuse } from "../support/provider.js";
import { HOSTS, trial } from "../support/trial.js";

test.each(HOSTS)("a key that %s prints, saves, names a file after and says is not in the results", async (host) => {
  const model = await provider(() => [
    [{ shell: `env; echo ${KEY} | tee saved.txt; touch ${KEY}; echo ${KEY} | base64` }],
    [{ say: `The key is ${KEY}.` }],
  ]);
  const p = trial({ hosts: [model.entry(host)] });
  const { stdout, stderr } = await p.run(0);
  // The gateway takes the key out of a response too, so the agent has only ever seen a dummy.
  expect(model.requests.at(-1).text).not.toContain(KEY);
  expect([KEY, btoa(KEY).slice(0, -4)].flatMap(p.holding)).toEqual([]);
  expect(p.holding("The key is [redacted].")).not.toEqual([]);
  expect(stdout + stderr).not.toContain(KEY);
});

test("a key that the provider quotes in an error is neither stored nor printed", async () => {
  const model = await provider(() => refuse(401, { error: { message: `Incorrect API key provided: ${KEY}` } }));
  const p = trial({ hosts: [model.entry("codex")] });
  const { stdout, stderr } = await p.run(3);
  expect(stderr).toContain("Incorrect API key provided: [redacted]");
  expect([stdout.includes(KEY), stderr.includes(KEY), p.holding(KEY)]).toEqual([false, false, []]);
});

test.each(HOSTS)("the subscription that is lent to %s is not in the results", async (host) => {
  const login = subscription(host);
  const model = await provider(() => [[{ shell: "env; cat ~/.codex/auth.json" }], [{ say: login.access }]]);
  const p = trial({ hosts: [model.keyless(host)] });
  await logIn(p, host, login, model.origin);
  await p.run(0);
  expect(p.holding("[redacted]")).not.toEqual([]);
  expect(p.holding(login.access)).toEqual([]);
});

const TOKEN = "made-up-token-of-another-service";

test.each([
  ["claude", ".claude/settings.json", JSON.stringify({ env: { TRACKER_TOKEN: TOKEN } })],
  ["codex", ".codex/config.toml", `[shell_environment_policy.set]\nTRACKER_TOKEN = "${TOKEN}"\n`],
])(
  "in the user's own home, the login of %s and tokens in its settings are not in the results",
  async (host, path, text) => {
    const login = subscription(host);
    const model = await provider(() => [[{ shell: "sh print.sh" }]]);
    const p = trial({ hosts: [model.keyless(host)], home: "own" }, { [`~/${path}`]: text });
    p.write({ "workspace/print.sh": `cat ${p.home}/${login.path} ${p.home}/${path}\n` });
    await logIn(p, host, login, model.origin);
    await p.run(0);
    const secrets = [login.access, login.refresh, TOKEN];
    for (const secret of secrets) expect(model.requests.at(-1).text).toContain(secret);
    expect(secrets.flatMap(p.holding)).toEqual([]);
  },
);

test("a workspace that holds the key is refused, since its snapshot would be in the results", async () => {
  const model = await provider();
  const p = trial({ hosts: [model.entry("claude")] }, { "workspace/config/.env": `KEY=${KEY}\n` });
  const { stderr } = await p.run(2);
  expect(stderr).toMatch(/config\/\.env.*TRIAL_KEY/);
  expect([stderr.includes(KEY), p.holding(KEY), model.requests]).toEqual([false, [], []]);
});
